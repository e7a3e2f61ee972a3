"""Made-up inputs that, between them, reach every kernel of the levels 1 to 9. A test checks that."""

import gzip
import io
import random
import struct
import tarfile
import zlib
from collections.abc import Iterator
from typing import Any, Final, NamedTuple

from nmlzip import api
from nmlzip.comparing import corpora
from nmlzip.errors import NMLZipError
from nmlzip.mix.levels import LEVELS

_SIDE: Final = 96  # of a picture


class Exercise(NamedTuple):
    data: bytes
    options: dict[str, Any]

    def run(self) -> None:
        packed = api.compress(self.data, threads=1, **self.options)
        if api.decompress(packed, threads=1, given=self.options.get("given")) != self.data:
            raise NMLZipError("a kernel that was compiled here computes wrongly; please report this")


def exercises() -> Iterator[Exercise]:
    """Neighbours mostly need different kernels, so that they compile side by side."""
    chance = random.Random(0)
    samples = {path.name: path.read_bytes() for path in sorted(corpora.folder(corpora.SAMPLES).iterdir())}
    prose, noise = samples["prose.txt"], chance.randbytes(1 << 16)
    yield Exercise(prose, {"level": 9})
    yield Exercise(gzip.compress(prose), {})
    yield from (Exercise(data, {}) for data in samples.values())
    yield Exercise(_png(), {})
    yield Exercise(_machine_code(chance), {})
    yield Exercise(_tar([*samples.values(), noise, noise]), {})
    yield Exercise(noise + prose + noise, {"block_size": len(noise), "window": 1 << 20})
    yield Exercise(prose[-300:] + b"!", {"given": prose})
    for symbols in b"01", b"abc", bytes(range(40)):  # with nothing to learn but their shares, an exact code wins
        yield Exercise(bytes(chance.choices(symbols, range(1, len(symbols) + 1), k=1 << 14)), {})
    words = b" ".join(chance.choices(prose.split(), k=1 << 18))
    for number, level in LEVELS.items():
        if not level.mixing.selectors:  # deep networks share one kernel, and shallow ones have one for each size
            yield Exercise(words, {"level": number})
            yield Exercise(words[: 1 << 17], {"level": number})


def _tar(members: list[bytes]) -> bytes:
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for number, member in enumerate(members):
            entry = tarfile.TarInfo(str(number))
            entry.size = len(member)
            archive.addfile(entry, io.BytesIO(member))
    return file.getvalue()


def _png() -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = b"".join(b"\1" + bytes(x * y % 5 for x in range(_SIDE)) for y in range(_SIDE))
    header = struct.pack(">4sII5B", b"IHDR", _SIDE, _SIDE, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (header, b"IDAT" + zlib.compress(rows), b"IEND")))


def _machine_code(chance: random.Random) -> bytes:
    """x86-64 functions that each call the first."""
    code = bytearray()
    instructions = [bytes.fromhex(each) for each in ("4889e5", "488b45f8", "4885c0", "b801000000", "55", "c3")]
    while len(code) < 1 << 15:
        code += b"".join(chance.choices(instructions, k=4))
        code += struct.pack("<Bi", 0xE8, -len(code) - 5)
    return bytes(code)
