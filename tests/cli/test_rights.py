"""Nobody who could not read the source can read the output."""

import os
import stat
import struct

import pytest

from tests.cli.shell import SILENT, TEXT, failing, packed, put, run

pytestmark = pytest.mark.usefixtures("scratch")
ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
TAGS = {"u": 1, "u+": 2, "g": 4, "g+": 8, "m": 16, "o": 32}


def set_acl(path, entries, name=ACCESS):
    """Entries are written as for setfacl, with the rights in octal."""
    rows = []
    for kind, number, rights in (entry.split(":") for entry in entries.split()):
        rows.append((TAGS[kind + "+" * bool(number)], int(rights), int(number or 0xFFFFFFFF)))
    try:
        os.setxattr(path, name, struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *row) for row in sorted(rows)))
    except (AttributeError, OSError):
        pytest.skip("there are no ACLs here")


def mode(name):
    assert ACCESS not in os.listxattr(name)
    return stat.S_IMODE(os.stat(name).st_mode)


@pytest.mark.parametrize(
    ("acl", "expected"),
    [
        ("u::6 u:4001:4 g::0 m::4 o::0", 0o600),
        ("u::6 u:4001:6 g::4 m::6 o::4", 0o644),
        ("u::6 u:4001:0 g::4 m::4 o::4", 0o600),
        ("u::6 g::4 g:4001:0 m::4 o::4", 0o640),
        ("u::6 u:4001:4 g::4 m::0 o::4", 0o600),
    ],
)
def test_an_acl_is_narrowed_to_what_everyone_had(acl, expected):
    set_acl(put("a"), acl), set_acl(put("b.nml", packed()), acl)
    assert run("a") == run("-d", "b.nml") == SILENT
    assert mode("a.nml") == mode("b") == expected


def test_the_folders_acl_lets_nobody_new_in():
    os.chmod(put("f"), 0o640)
    set_acl(".", "u::7 u:4001:7 g::0 m::7 o::0", DEFAULT)
    assert run("f") == run("-o", "stuck", "f", prelude=failing("removexattr", "EPERM")) == SILENT
    assert mode("f.nml") == 0o640
    assert stat.S_IMODE(os.stat("stuck").st_mode) == 0o600


def test_output_from_a_pipe_is_as_private_as_the_folder_asks():
    set_acl(".", "u::7 g::5 o::0", DEFAULT)
    assert run("-o", "out", data=TEXT, umask=0o022) == SILENT
    assert mode("out") == 0o640


@pytest.mark.parametrize(("source", "expected"), [(0o674, 0o644), (0o604, 0o600)])
def test_if_the_group_cannot_be_kept_it_and_the_others_get_what_both_had(source, expected):
    os.chmod(put("f"), source)
    assert run("f", prelude=failing("fchown", "EPERM")) == SILENT
    assert mode("f.nml") == expected
