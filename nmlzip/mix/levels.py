"""What each level means. No other module looks at a level's number."""

from enum import Enum, auto
from typing import Final, NamedTuple

K: Final = 1 << 10
M: Final = 1 << 20


class Planning(NamedTuple):
    """How closely the planner looks, in bytes."""

    long_repeat: int  # a shorter one is left to the mixer, which codes it in fewer bits, though more slowly
    shortest_far: int  # of a copy from an earlier block
    smallest_window: int  # for telling kinds apart
    smallest_member: int  # of an archive, to be looked at by itself
    smallest_guess: int  # for samples that have no header
    unpacks: bool  # deflate, base64 and UTF-16 are opened
    smallest_table: int  # to be coded as records
    tries_numbers: bool  # binary data gets a trial of the network for wide numbers


class Mixing(NamedTuple):
    """The part of a preset that the mixer runs."""

    contexts: int
    selectors: int  # none for a shallow network
    table_bits: int  # at most
    has_words: bool = True  # a long text gets a vocabulary
    has_cursors: bool = True  # a shallow network takes turns through long data


class Sampling(Enum):
    """How much the model for samples spends; `sample_recipes.py` has the numbers."""

    QUICK = auto()
    USUAL = auto()
    BEST = auto()


class Seeding(NamedTuple):
    """How hard the DNA model looks for matches. The fields are those of its recipe."""

    seed_length: int
    step_bits: int
    seed_bits: int
    way_bits: int
    most_matches: int
    tolerance: int


class Level(NamedTuple):
    block_size: int
    window: int
    planning: Planning
    mixing: Mixing
    small_below: int  # less data than this is soon done anyway, so it gets a larger network
    small_mixing: Mixing
    sampling: Sampling
    seeding: Seeding
    may_add: bool = False  # the additive coder takes what gets no vocabulary
    compares_with_kt: bool = False


_NEVER: Final = 1 << 62
_BRISK: Final = Planning(1 * K, 64, 64 * K, 64 * K, 256 * K, False, _NEVER, False)
_CAREFUL: Final = Planning(8 * K, 64, 16 * K, 16 * K, 64 * K, True, 16 * K, True)
_CLOSE: Final = Planning(32 * K, 128, 8 * K, 8 * K, 16 * K, True, 16 * K, True)
_SMALL: Final = Mixing(6, 0, 19)
_WIDE: Final = Mixing(8, 0, 19)
_DEEP: Final = Mixing(32, 8, 22, False)
_Q, _U, _B = Sampling

LEVELS: Final = {
    1: Level(16 * M, 128 * M, _BRISK, Mixing(2, 0, 17), 64 * K, _SMALL, _Q, Seeding(14, 3, 20, 0, 1, 8), True),
    2: Level(16 * M, 128 * M, _BRISK, Mixing(3, 0, 18), 64 * K, _SMALL, _Q, Seeding(13, 2, 21, 0, 1, 8)),
    3: Level(16 * M, 128 * M, _BRISK, Mixing(4, 0, 18), 64 * K, _SMALL, _Q, Seeding(13, 2, 21, 1, 2, 8)),
    4: Level(16 * M, 128 * M, _CAREFUL, Mixing(4, 0, 19), 64 * K, _SMALL, _U, Seeding(12, 2, 21, 2, 4, 8)),
    5: Level(16 * M, 128 * M, _CAREFUL, Mixing(5, 0, 19), 256 * K, _SMALL, _U, Seeding(13, 1, 22, 1, 4, 8)),
    6: Level(16 * M, 128 * M, _CAREFUL, Mixing(6, 0, 20), 1 * M, _WIDE, _U, Seeding(11, 1, 22, 2, 8, 7), False, True),
    7: Level(32 * M, 1024 * M, _CLOSE, Mixing(8, 3, 21), 1 * M, _DEEP, _B, Seeding(11, 0, 23, 2, 8, 7), False, True),
    8: Level(32 * M, 1024 * M, _CLOSE, Mixing(12, 5, 22), 1 * M, _DEEP, _B, Seeding(11, 0, 24, 3, 16, 7), False, True),
    9: Level(32 * M, 1024 * M, _CLOSE, Mixing(18, 6, 23), 1 * M, _DEEP, _B, Seeding(10, 0, 25, 4, 24, 7), False, True),
}


def shallow(level: Level) -> Level:
    """For trials and for tables of numbers, on which a deep network would only spend time."""
    return LEVELS[6] if level.mixing.selectors else level
