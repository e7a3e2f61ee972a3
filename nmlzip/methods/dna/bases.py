"""The model for a sequence of bases, coded two at a step: its recipe, its memory and its starting state."""

from functools import cache
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import coder
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import Pointer, State, Struct, aligned_zeros
from nmlzip.methods.base import Bytes

PAIRS: Final = 16  # a step's symbol: the first base, plus 4 times the second; A, C, G, T are 0 to 3
FRAMES: Final = 7  # three codon phases on this strand, three on the other, and no gene
FRAME_ORDER: Final = 3
FRAME_CONTEXTS: Final = 4**FRAME_ORDER
MAX_MATCHES: Final = 32
MARGIN: Final = 64  # bases of padding at each end of the two strands
MOST_MISSES: Final = 20  # in the last 32 bases, before a match is dropped
# How many classes the rows for matches tell apart.
RECENT_MISSES: Final = 4
RIVALRIES: Final = 5
VOTES: Final = 5
AGES: Final = 9
VOTE_ROWS: Final = (MOST_MISSES + 1) * RECENT_MISSES * RIVALRIES * VOTES
MATCH_ROWS: Final = VOTE_ROWS + (MOST_MISSES // 2 + 1) * AGES * FRAMES


class Recipe(NamedTuple):
    has_frames: int
    order: int
    rate: int  # of the context rows, in 256ths
    seed_length: int
    step_bits: int  # one seed is kept out of 2**step_bits steps
    seed_bits: int
    way_bits: int
    most_matches: int
    tolerance: int  # the most misses that a new match may have

    @classmethod
    def read(cls, body: Reader) -> "Recipe":
        return cls(*body.bounded(_LOWEST, _HIGHEST, "the DNA model"))

    @property
    def context_rows(self) -> int:
        return (FRAMES if self.has_frames else 1) << 2 * self.order

    def memory(self, count: int) -> int:
        return 2 * _MODEL.size + 4 * PAIRS * self.context_rows + (4 << self.seed_bits) + 3 * count


_LOWEST: Final = Recipe(0, 0, 0, 8, 0, 8, 0, 1, 0)
_HIGHEST: Final = Recipe(1, 8, 255, 24, 6, 26, 5, MAX_MATCHES, MOST_MISSES)

_MODEL: Final = Struct(
    **dict.fromkeys(Recipe._fields, "i8"),
    pairs=Pointer("u1"),
    strands=Pointer("u1"),  # four bases a byte; the reverse complement grows from the far end
    seeds=Pointer("u4"),
    context_rows=Pointer("f4"),
    step="i8",
    recent="i8",  # the last 32 bases, the newest in the top bits
    reverse="i8",  # their complements, the newest in the bottom bits
    best_key="i8",
    best_seed="i8",
    waiting_key="i8",
    waiting_seed="i8",
    matches="i8",
    frame="i8",  # the likeliest
    # For each match:
    pointers=("i8", MAX_MATCHES),
    misses=("i8", MAX_MATCHES),  # bit 62 is the last base, bit 60 the one before, and so on
    miss_counts=("i8", MAX_MATCHES),
    ages=("i8", MAX_MATCHES),
    guesses=("i8", MAX_MATCHES),
    # For each pair that is guessed:
    votes=("i8", PAIRS),
    leaders=("i8", PAIRS),
    vote_row=("i8", PAIRS),
    age_row=("i8", PAIRS),
    beliefs=("f4", FRAMES),
    scratch=("f4", PAIRS),
    bounds=("i4", 1 + PAIRS),
    symbols=("i4", PAIRS),
    frame_rows=("f4", FRAMES * FRAME_CONTEXTS * PAIRS),
    frame_counts=("f4", FRAMES * FRAME_CONTEXTS),
    match_rows=("f4", MATCH_ROWS * PAIRS),
    match_counts=("f4", MATCH_ROWS),
)
_KERNEL: Final = Kernel("nmlzip.methods.dna.bases_kernel", "code_bases")


@cache
def _first_frame_rows() -> NDArray[np.float32]:
    """Uniform, except that a gene holds no stop codon. That is enough for the frames to tell themselves apart."""
    stops = [(3, 0, 0), (3, 0, 2), (3, 2, 0)]
    rows = np.full((FRAMES, 4, 4, 4, 4, 4), 1 / PAIRS, np.float32)  # the context from its newest base; second; first
    for x, y, z in stops:
        rows[1, x, :, :, z, y] = rows[2, y, x, :, :, z] = 1 / 256
        rows[4, 3 - z, :, :, 3 - x, 3 - y] = rows[5, 3 - y, 3 - z, :, :, 3 - x] = 1 / 256
    return rows.ravel()


@cache
def _first_match_rows() -> NDArray[np.float32]:
    """A match starts out trusted in proportion to its record."""
    trust = np.maximum(12 - np.arange(MOST_MISSES + 1), 0) / 4
    wrong = np.array([bool(difference & 3) + bool(difference >> 2) for difference in range(PAIRS)])
    rows = np.zeros((MATCH_ROWS, PAIRS), np.float32)
    rows[:VOTE_ROWS] = np.outer(trust, 1 - wrong).repeat(VOTE_ROWS // len(trust), axis=0)
    return rows.ravel()


def _start(recipe: Recipe, pairs: Bytes) -> State:
    return State(
        _MODEL,
        **recipe._asdict(),
        pairs=pairs,
        strands=np.zeros(len(pairs) + MARGIN // 2, np.uint8),
        seeds=aligned_zeros(1 << recipe.seed_bits, np.uint32),
        context_rows=aligned_zeros(PAIRS * recipe.context_rows, np.float32),
        beliefs=1 / 8,
        symbols=np.arange(PAIRS),
        frame_rows=_first_frame_rows(),
        match_rows=_first_match_rows(),
    )


def encode_bases(bases: Bytes, recipe: Recipe, meter: Meter | None) -> bytes:
    """An odd last base is paired with an A. The meter has one cost for each base, half that of its pair."""
    wide = np.append(bases, np.zeros(len(bases) % 2, np.uint8)).view("<u2")
    wide |= wide >> 6
    pairs = wide.astype(np.uint8)
    payload = coder.encode(_KERNEL, len(pairs), _start(recipe, pairs), meter=meter)
    if meter is not None and meter.costs is not None:
        meter.costs[1::2] = meter.costs[:-1:2] = meter.costs[:-1:2] / 2
    return payload


def decode_bases(payload: memoryview, recipe: Recipe, count: int) -> Bytes:
    pairs = np.zeros((count + 1) // 2, np.uint8)
    coder.decode(payload, _KERNEL, len(pairs), _start(recipe, pairs))
    wide = pairs.astype("<u2")
    wide |= wide << 6
    wide &= 0x303
    return wide.view(np.uint8)[:count]
