"""The bodies in the files of release 1.0, for the decoders that no encoder of today feeds."""

from nmlzip.coding.fields import Reader
from nmlzip.methods import registry
from nmlzip.methods.shared.bundle import Transform
from tests.frozen.freeze import FOLDERS
from tests.safety.forging import split


def _within(method, size, body):
    yield method, size, body
    if isinstance(transform := registry.method(method), Transform):
        for entry in transform.bundle(Reader(body), size).entries:
            yield from _within(entry.method, entry.size, entry.body)


def released_body(name, wanted):
    """The size and body of the file's largest block or part of this method, and what it decodes to."""
    header, body = split((FOLDERS[1] / f"{name}.nml").read_bytes())[0]
    size, body = max(each[1:] for each in _within(header.method, header.size, body) if each[0] == wanted)
    return size, body, registry.method(wanted).decode(Reader(body), size).tobytes()
