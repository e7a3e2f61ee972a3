"""The state and constants that the mixer's kernel and its Python half share."""

from typing import Final

from nmlzip.kernels.state import Pointer, Struct
from nmlzip.methods.shared.features import MAX_FIELDS, Feature
from nmlzip.methods.shared.tree import MAX_NODES, SYMBOL_ROW
from nmlzip.methods.shared.turns import TURN_TAKER, TURNS

MAX_CONTEXTS: Final = 24
MAX_SELECTORS: Final = 8
EXTRA_INPUTS: Final = 4  # of the upper layers, besides one for each context

NO_SYMBOL: Final = 16  # one past the last child
NO_GUESS: Final = 256

STATES: Final = 256  # of a slot: 16 times a summary of its past (0 is "never seen"), plus its last symbol
GRADES: Final = 8  # of trust in the match: 0 for no match, REFUTED, and then rising
REFUTED: Final = 1
SITUATIONS: Final = 2 * GRADES  # a grade, at the tree's root or below it
FINER_CURVES: Final = 4  # the curves' selector has this many more bits than the others
RECORD_CELLS: Final = 1024  # the part of the trust table that is indexed by a match's length and misses


CURSOR: Final = Struct(
    **TURN_TAKER,
    recent="i8",  # the last eight bytes, the newest lowest
    node="i8",
    guess="i8",
    expected="i8",  # the guess as a child of this node
    trust="f4",  # the logit of the guess being right
    grade="i8",
    cells=("i4", 3),
    match="i8",  # where the guess comes from; 0 for none
    length="i8",
    misses="i8",  # a bit a byte, the newest lowest
    bucket="i8",
    check="i8",
    candidate="i8",
    recent_match="i8",
    recent_length="i8",
    recent_expected="i8",
    word="i8",
    line="i8",
    line_above="i8",
    line_start="i8",
    key="i8",
    key_above="i8",
    is_key_over="i8",
    brackets="i8",
    punctuation="i8",
    shape="i8",
    column="i8",
    field="i8",
    field_above="i8",
    is_quoted="i8",
    stage="i8",
    opcode="i8",
    earlier_opcodes="i8",
    features=("i8", len(Feature)),
    keys=("i8", MAX_CONTEXTS),  # slot number * 256 + tag
    field_starts=("i4", MAX_FIELDS),
)

MIXER: Final = Struct(
    **TURNS,
    # The recipe.
    contexts="i8",
    selectors="i8",
    parsers="i8",
    period="i8",  # the record length or the field separator
    key_shift="i8",
    bucket_shift="i8",
    cell_shift="i8",
    selector_bits="i8",
    position_bits="i8",
    near_mask="i8",
    far_mask="i8",
    match_length="i8",
    recent_mask="i8",
    patience="i8",
    count_limit="i8",
    sure="f4",
    rate="f4",
    boost="f4",
    decay="f4",
    row_rate="f4",
    match_rate="f4",
    bias_rate="f4",
    count_offset="f4",
    record_rate="f4",
    cell_rate="f4",
    upper_rate="f4",
    final_rate="f4",
    sharing="f4",
    curve_rate="f4",
    masks=("i8", MAX_CONTEXTS + MAX_SELECTORS),  # the contexts, then the selectors
    first=("u1", MAX_CONTEXTS + MAX_SELECTORS),
    second=("u1", MAX_CONTEXTS + MAX_SELECTORS),
    children=("u2", MAX_NODES * 16),
    symbols=("u1", MAX_NODES * SYMBOL_ROW),  # by node and byte: the child that leads there
    # Constants.
    multipliers=("i8", MAX_CONTEXTS + MAX_SELECTORS),
    bits=("f4", 256),
    path=("f4", 256),
    signs=("f4", 272),
    successors=("u1", 4096),
    length_classes=("u1", 256),
    letters=("u1", 256),
    # Progress.
    steps="i8",
    present_rate="f4",
    # What one step remembers between predicting and learning.
    situation="i8",
    trusted="f4",
    rows=("i4", MAX_CONTEXTS),
    slots=("i4", MAX_CONTEXTS),
    tags=("u1", MAX_CONTEXTS),
    selected=("i8", MAX_SELECTORS),
    counters=("i4", MAX_CONTEXTS * 16),
    inputs=("f4", (MAX_CONTEXTS + EXTRA_INPUTS) * 16),
    outputs=("f4", MAX_SELECTORS * 16),
    p_zero=("i4", 16),
    # What is learned.
    by_match=("f4", SITUATIONS * 3 * 16),
    final=("f4", SITUATIONS * MAX_SELECTORS * 16),
    after_1=("u2", 256),
    by_history=Pointer("f4"),
    by_state=Pointer("f4"),
    by_selector=Pointer("f4"),
    upper=Pointer("f4"),
    curves=Pointer("f4"),
    trust=Pointer("f4"),
    after_2=Pointer("u2"),
    table=Pointer("u2"),
    buckets=Pointer("u4"),
)
