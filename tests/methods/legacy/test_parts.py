import io
from contextlib import suppress

import numpy as np
import pytest

import nmlzip
from nmlzip.api import inspect
from nmlzip.coding.fields import Reader, varint
from nmlzip.errors import DamagedError, LimitError, NMLZipError, UnsupportedError
from nmlzip.methods import registry
from nmlzip.methods.legacy.parts import METHOD
from nmlzip.methods.registry import MethodId
from nmlzip.methods.shared.varints import pack_numbers, unpack_numbers
from tests.frozen.freeze import FOLDERS
from tests.frozen.released import released_body


def body(table, *parts, method=MethodId.STORED):
    """Written from the format's description, with stored parts."""
    contents = [b"".join(map(varint, table)), *parts]
    directory = b"".join(bytes([method]) + varint(len(content)) for content in contents)
    return varint(1) + varint(len(contents)) + directory + b"".join(contents)


def decode(data, size):
    return METHOD.decode(Reader(data), size).tobytes()


GOOD = [4, 1, 0, 2, 1, 2, 5, 3, 1, 2]  # four pieces; their sources; their lengths; one distance


def test_a_known_body():
    assert decode(body(GOOD, b"abc", b"XYZ"), 11) == b"abababaXYZc"


@pytest.mark.parametrize(
    "table",
    [
        [],
        [0],
        [*GOOD[:-1], 0],
        [*GOOD[:-1], 3],  # from before the start
        GOOD[:-1],
        [*GOOD, 1],
        [5, *GOOD[1:]],
        [4, 1, 0, 3, 1, 2, 5, 3, 1, 2],  # no such part
        [4, 1, 0, 2, 2, 2, 5, 3, 1, 2],  # more than the part holds
        [4, 1, 0, 2, 1, 2, 6, 3, 1, 2],  # more than the block holds
        [4, 1, 0, 2, 1, 2, 1 << 30, 3, 1, 2],
    ],
)
def test_pieces_that_do_not_fit(table):
    with pytest.raises(DamagedError):
        decode(body(table, b"abc", b"XYZ"), 11)


def test_sections_that_may_not_be_there():
    with pytest.raises(DamagedError, match="may not"):
        decode(body(GOOD, b"abc", b"XYZ", method=MethodId.PARTS), 11)
    with pytest.raises(UnsupportedError):
        decode(body(GOOD, b"abc", b"XYZ", method=200), 11)
    with pytest.raises(DamagedError, match="fill"):
        decode(body(GOOD, b"abc", b"XYZ") + b"!", 11)


def test_any_damage_is_refused_or_gives_the_stated_size():
    size, good, _ = released_body("long-repeat", MethodId.PARTS)
    for at in range(24):
        for bad in good[:at], *(good[:at] + bytes([value]) + good[at + 1 :] for value in (0, 1, 0x7F, 0xFF)):
            with suppress(NMLZipError):
                assert len(decode(bad, size)) == size


def test_numbers_are_packed_as_varints():
    numbers = np.array([0, 1, 127, 128, 16383, 16384, 2**21 - 1, 2**21, 2**28 - 1])
    packed = pack_numbers(numbers)
    assert packed.tobytes() == b"".join(map(varint, numbers.tolist()))
    assert unpack_numbers(packed, len(numbers)).tolist() == numbers.tolist()
    for bad, most in (packed, len(numbers) - 1), (packed[:-1], 100):
        with pytest.raises(DamagedError):
            unpack_numbers(bad, most)


def test_declared_memory_is_a_forecast_and_only_the_limit_refuses(monkeypatch):
    archive = (FOLDERS[1] / "tar.nml").read_bytes()
    original, stated = nmlzip.decompress(archive), inspect(io.BytesIO(archive)).memory
    assert nmlzip.decompress(archive, memlimit=stated) == original
    samples = registry.method(registry.MethodId.SAMPLES)
    monkeypatch.setattr(samples, "memory", lambda *fields, real=samples.memory: real(*fields) + (100 << 20))
    assert nmlzip.decompress(archive) == original
    with pytest.raises(LimitError):
        nmlzip.decompress(archive, memlimit=stated)
