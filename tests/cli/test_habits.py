"""What users of gzip and xz type."""

import pytest

from nmlzip.cli import dispatch
from tests.cli.shell import SILENT, TEXT, files, packed, put, run

pytestmark = pytest.mark.usefixtures("scratch")

# From the help of gzip 1.12 and xz 5.4.
THEIR_OTHER_FLAGS = """
    -a --ascii -L --license -N --name --block-list --synchronous -e -9e --extreme -F --format=xz -C --check=crc32
    --ignore-check --single-stream --no-sparse --files --files0 --block-list=1M --flush-timeout=9 --no-adjust
    --memlimit-compress=1G --memlimit-decompress=1G --memlimit-mt-decompress=1G --lzma1 --lzma2=dict=1M --x86 --arm
    --armthumb --arm64 --powerpc --ia64 --sparc --delta -Q --no-warn --robot --info-memory
"""


@pytest.mark.parametrize(
    "flags", ["-zcn -M0", "-d --compress --to-stdout --no-name --memlimit=50%", "-9c -6 -M 1GiB --memlimit max"]
)
def test_their_spellings_compress(flags):
    assert run(*flags.split(), data=TEXT) == (0, packed(), "")


def test_their_spellings_decompress():
    assert run("-z", "--uncompress", data=packed()) == (0, TEXT, "")
    assert run("-d", "-M64K", data=packed()).complains(1, "limit is 0.062 MiB")


@pytest.mark.parametrize("flag", THEIR_OTHER_FLAGS.split())
def test_their_other_flags_are_refused_with_what_to_do(flag, capfd):
    put("f")
    assert dispatch.run([flag, "f"]) == 1
    message = capfd.readouterr().err
    assert " use " in message or "leave it out" in message
    assert files() == {"f": TEXT}


def test_another_suffix():
    put("d/a"), put("d/b.nml", packed()), put("d/c.z", packed())
    assert run("-r", "--rm", "-S", ".z", "d") == SILENT
    assert files() == dict.fromkeys(["d/a.z", "d/b.nml", "d/c.z"], packed())
    assert run("-S.z", "d/a.z").complains(2, "already ends in .z")
    assert run("-d", "--rm", "-S.z", "d/a") == run("-dr", "--rm", "--suffix=.z", "d") == SILENT
    assert files() == dict.fromkeys(["d/a", "d/b", "d/c"], TEXT)
    for suffix in "", "/x":
        assert run("-f", "-S", suffix, "d/a").complains(1, "-S")


def test_a_missing_name_is_tried_with_the_suffix():
    put("b.nml", packed())
    assert run("b").complains(1, "b: No such file")
    assert run("-d", "c").complains(1, "c: No such file")
    assert run("-dc", "b") == (0, TEXT, "")
    assert run("-t", "b") == run("-d", "b") == SILENT
    assert run("-d", "--rm", "b").complains(2, "skipped")
    assert files() == {"b.nml": packed(), "b": TEXT}
