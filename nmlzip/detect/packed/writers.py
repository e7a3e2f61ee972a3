"""The ways in which well-known writers of deflate look for matches. Nothing here binds a decoder."""

from typing import Final

from nmlzip.methods.packed.deflate.state import CHROMIUM, DEEPEST, GO, LIBDEFLATE, LONGEST, WINDOW, ZLIB_NG, Matcher

Changes = dict[str, int]


def _lazy(good: int, lazy: int, nice: int, depth: int, foresight: int = 0) -> Changes:
    return {"good": good, "lazy": lazy, "nice": nice, "depth": depth, "inserts": 0, "tail": 0, "foresight": foresight}


def _greedy(inserts: int, nice: int, depth: int, tail: int = 0) -> Changes:
    return _lazy(8, 16, nice, depth) | {"inserts": inserts, "tail": tail}


def _dialect(kind: int, bits: int, shortest: int, too_far: int = WINDOW, reach: int = Matcher().reach) -> Changes:
    first = int(reach == Matcher().reach)
    return {
        "hash_kind": kind,
        "hash_bits": bits,
        "shortest": shortest,
        "too_far": too_far,
        "reach": reach,
        "first": first,
    }


# zlib's levels, which its forks and Go share. The first four are in the order of the hints.
LEVEL_6, LEVEL_9 = _lazy(8, 16, 128, 128), _lazy(32, LONGEST, LONGEST, DEEPEST)
EFFORTS: Final = (
    LEVEL_6,
    LEVEL_9,
    _lazy(8, 16, 32, 32),
    _greedy(4, 8, 4),
    _lazy(LONGEST, LONGEST, LONGEST, DEEPEST, foresight=1),  # zopfli, 7-Zip, and libdeflate from level 10
    _lazy(LONGEST, LONGEST, 128, 128, foresight=1),  # zlib-ng 6
    _lazy(LONGEST, LONGEST, 65, 35),  # libdeflate 6
    _lazy(4, 4, 16, 16),
    _lazy(8, 32, 128, 256),
    _lazy(32, 128, LONGEST, 1024),
    _greedy(5, 16, 8),
    _greedy(6, 32, 32),
    _greedy(1, LONGEST, 1),  # zlib-ng 1
    _greedy(1, LONGEST, 1, tail=1),  # Go 1
    _greedy(4, 8, 4, tail=1),  # zlib-ng 2
    _lazy(LONGEST, LONGEST, 32, 24),  # zlib-ng 4 and 5, libdeflate 5
    _lazy(LONGEST, LONGEST, LONGEST, 600, foresight=1),  # libdeflate 9
    _lazy(8, 0, 32, 2),  # libdeflate 1
    _lazy(8, 0, 16, 6),  # zlib-ng 3, libdeflate 2
    _lazy(8, 0, 30, 16),  # libdeflate 3 and 4
    _lazy(8, 0, 32, 32),  # 7-Zip 1
    _lazy(8, 0, LONGEST, 1),
)
NO_MATCHES: Final = {"depth": 0}
ONLY_RUNS: Final = _lazy(8, 0, LONGEST, 1) | {"hash_kind": 0, "shortest": 3, "reach": 1, "first": 0}

ZLIB: Final = _dialect(0, 15, 3, 4096)
FILTERED: Final = _dialect(0, 15, 6)  # zlib's strategy for images
WITH_SHORT_MATCHES: Final = (ZLIB, _dialect(0, 15, 3), _dialect(0, 16, 3, reach=WINDOW + 1))
WITHOUT_SHORT_MATCHES: Final = (
    _dialect(CHROMIUM, 15, 4),
    _dialect(ZLIB_NG, 16, 4),
    _dialect(GO, 17, 4, 4096, WINDOW + 1),
    _dialect(LIBDEFLATE, 16, 4, reach=WINDOW),
    _dialect(LIBDEFLATE, 14, 4, reach=WINDOW + 1),  # Go 1
)
