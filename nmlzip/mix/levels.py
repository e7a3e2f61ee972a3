"""What each level means. No other module looks at a level's number."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Final, NamedTuple

from nmlzip.methods.mixer.network import Network
from nmlzip.methods.mixer.presets import DEEP, SHALLOW
from nmlzip.mix.quick_networks import QUICK

K: Final = 1 << 10
M: Final = 1 << 20


class Planning(NamedTuple):
    """How closely the planner looks, in bytes."""

    long_repeat: int  # a shorter one is left to the mixer, which codes it in fewer bits, though more slowly
    smallest_window: int  # for telling kinds apart
    smallest_member: int  # of a tar archive, to be looked at by itself
    smallest_guess: int  # for samples that have no header


@dataclass(frozen=True, eq=False)
class Mixing:
    networks: tuple[Network, ...]  # by kind
    table_bits: int  # at most
    contexts: int | None = None  # keep only the first few, which matter most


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
    planning: Planning
    mixing: Mixing
    small_below: int  # less data than this is soon done anyway, so it gets a whole preset, with its starting weights
    small_mixing: Mixing
    sampling: Sampling
    seeding: Seeding
    may_add: bool = False  # the additive coder takes the mixer's place
    compares_with_kt: bool = False


_BRISK: Final = Planning(1 * K, 64 * K, 64 * K, 256 * K)
_CAREFUL: Final = Planning(8 * K, 16 * K, 16 * K, 64 * K)
_CLOSE: Final = Planning(32 * K, 8 * K, 8 * K, 16 * K)
_WHOLE: Final = Mixing(SHALLOW, 19)
_DEEPEST: Final = Mixing(DEEP, 24)
_Q, _U, _B = Sampling

LEVELS: Final = {
    1: Level(16 * M, _BRISK, Mixing(QUICK, 18), 64 * K, _WHOLE, _Q, Seeding(14, 3, 20, 0, 1, 8), may_add=True),
    2: Level(16 * M, _BRISK, Mixing(QUICK, 18), 64 * K, _WHOLE, _Q, Seeding(13, 2, 21, 0, 1, 8)),
    3: Level(16 * M, _BRISK, Mixing(SHALLOW, 19, 3), 64 * K, _WHOLE, _Q, Seeding(13, 2, 21, 1, 2, 8)),
    4: Level(16 * M, _CAREFUL, Mixing(SHALLOW, 19, 3), 64 * K, _WHOLE, _U, Seeding(12, 2, 21, 2, 4, 8)),
    5: Level(16 * M, _CAREFUL, Mixing(SHALLOW, 21, 4), M, _WHOLE, _U, Seeding(13, 1, 22, 1, 4, 8)),
    6: Level(16 * M, _CAREFUL, Mixing(SHALLOW, 21, 4), M, _WHOLE, _U, Seeding(11, 1, 22, 2, 8, 7), False, True),
    7: Level(32 * M, _CLOSE, Mixing(DEEP, 22, 7), M, _DEEPEST, _B, Seeding(11, 0, 23, 2, 8, 7), False, True),
    8: Level(32 * M, _CLOSE, Mixing(DEEP, 23, 11), M, _DEEPEST, _B, Seeding(11, 0, 24, 3, 16, 7), False, True),
    9: Level(32 * M, _CLOSE, _DEEPEST, M, _DEEPEST, _B, Seeding(10, 0, 25, 4, 24, 7), False, True),
}
HIGHEST_TRIAL: Final = LEVELS[6]  # a trial on a sample is never run at a slower level


def for_trials(level: Level) -> Level:
    return HIGHEST_TRIAL if level.sampling is Sampling.BEST else level
