"""Other compressors that Python can call. Each is imported only in the process that times it."""

from collections.abc import Callable
from functools import partial
from typing import Final, NamedTuple, TypeAlias

Transform: TypeAlias = Callable[[bytes], bytes]
Pair: TypeAlias = tuple[Transform, Transform]  # compress, decompress

PPMD_MEMORY: Final = 256 << 20


class Library(NamedTuple):
    load: Callable[[int], Pair]
    module: str
    levels: range
    default_level: int
    options: str = "level {}"


def _gzip(level: int) -> Pair:
    import gzip

    return partial(gzip.compress, compresslevel=level, mtime=0), gzip.decompress


def _bzip2(level: int) -> Pair:
    import bz2

    return partial(bz2.compress, compresslevel=level), bz2.decompress


def _xz(level: int) -> Pair:
    import lzma

    return partial(lzma.compress, preset=level), lzma.decompress


def _zstd(level: int) -> Pair:
    import zstandard

    return partial(zstandard.compress, level=level), zstandard.decompress


def _brotli(level: int) -> Pair:
    import brotli

    return partial(brotli.compress, quality=level), brotli.decompress


def _ppmd(order: int) -> Pair:
    import pyppmd

    settings = {"max_order": order, "mem_size": PPMD_MEMORY}
    return partial(pyppmd.compress, **settings), partial(pyppmd.decompress, **settings)


LIBRARIES: Final = {
    "gzip": Library(_gzip, "zlib", range(1, 10), 9),
    "bzip2": Library(_bzip2, "bz2", range(1, 10), 9),
    "xz": Library(_xz, "lzma", range(10), 9),
    "zstd": Library(_zstd, "zstandard", range(1, 23), 19),
    "brotli": Library(_brotli, "brotli", range(12), 11),
    "ppmd": Library(_ppmd, "pyppmd", range(2, 17), 8, f"variant I, order {{}}, {PPMD_MEMORY >> 20} MiB"),
}
