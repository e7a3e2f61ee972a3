"""The state and constants that the additive coder's kernel and its Python half share."""

from typing import Final

from nmlzip.kernels.state import Pointer, Struct
from nmlzip.methods.shared.tree import MAX_NODES, SYMBOL_ROW
from nmlzip.methods.shared.turns import TURN_TAKER, TURNS

WAYS: Final = 32  # of a step; a row has a lane for each of its 31 decisions, from lane 1 on
PRECISION: Final = 15  # of a probability
CERTAIN: Final = 1 << PRECISION
HISTORIES: Final = 8
STATES: Final = HISTORIES * WAYS  # of a slot: a summary of its past (0 is "never seen"), and its last symbol
GRADES: Final = 9  # of trust in the guess: 0 once it is refuted, and then rising
CELL_BITS: Final = 16
LENGTH_CLASSES: Final = 4
LONG_MATCH: Final = 20  # lengths are counted up to this

CURSOR: Final = Struct(
    **TURN_TAKER,
    recent="i8",  # the last eight bytes, the newest lowest
    word="i8",
    node="i8",
    guess="i8",
    trust="i8",  # the chance of the guess being right, out of 2**16
    cell="i8",  # where that came from
    grade="i8",
    match="i8",  # where the guess comes from
    length="i8",
    bucket="i8",  # of the match context at the last search
    candidate="i8",  # the start of eight bytes that may equal the last eight
    short_row="i8",
    key="i8",  # slot number * 256 + tag
)

ADDER: Final = Struct(
    **TURNS,
    # The recipe.
    short_mask="i8",
    word_mask="i8",
    long_mask="i8",
    match_mask="i8",
    trust_mask="i8",
    firm_length="i8",
    trust_shift="i8",
    tenure="i8",
    short_shift="i8",
    key_shift="i8",
    bucket_shift="i8",
    sure="i8",
    short_rate="i8",
    shared_rate="i8",
    slot_rates=("i2", HISTORIES),
    children=("u2", MAX_NODES * WAYS),
    symbols=("u1", MAX_NODES * SYMBOL_ROW),
    # Constants.
    targets=("i2", WAYS * WAYS),  # by symbol: the chances that would have made it certain
    path=("i2", WAYS * WAYS),  # by symbol: all ones in the lanes of its five decisions
    successors=("u1", STATES * WAYS),  # by state and symbol
    length_classes=("u1", LONG_MATCH + 1),
    letters=("u1", 256),
    # Progress.
    present_short_rate="i2",
    present_shared_rate="i2",
    edges=("u2", WAYS + 1),  # of the symbols' shares of CERTAIN
    # What is learned.
    by_match=("i2", GRADES * 2 * (WAYS + 1) * WAYS),
    by_state=("i2", 2 * STATES * WAYS),
    trust=("u2", LENGTH_CLASSES << CELL_BITS),
    by_short=Pointer("i2"),
    table=Pointer("i2"),
    buckets=Pointer("u4"),
)
