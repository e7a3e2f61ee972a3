"""What the kernel shares with Python."""

from typing import Final

from nmlzip.kernels.state import Pointer, Struct
from nmlzip.methods.records.columns import DEEPEST, MOST_PATTERNS, NAMES, PARTS, PATTERN_ROOM

WAYS: Final = 32
NO_SYMBOL: Final = WAYS
MOST_KEYS: Final = 8  # of one step
OVERRUN: Final = 1 << 10  # a cell is printed, and a literal copied, before anyone asks whether it fits

# A set of weights: for each context and each state of its slot a pair, then the guess's in each situation.
STATES: Final = 8
VOTES: Final = 2 * STATES * MOST_KEYS
SITUATIONS: Final = 31
USES: Final = VOTES + 2 * SITUATIONS
WEIGHTS: Final = USES + 2
# Each column has a set for each stage: the first, second and later steps of a cell, and of a byte.
TEXT_STAGE: Final = 3
STAGES: Final = 5

RUNS: Final = 8  # how well a guess has done: 0 for none, up to 6 for a run of hits, and 7 for a miss after one
TRUSTS: Final = 64  # for each column: 32 for its guesses, by run and its last two, and 32 for its matches
CERTAIN: Final = 1 << 22  # of a trust, which keeps its count below that
LINK_BITS: Final = 14

# What `printing.py` needs of a state.
PRINTER: Final[dict[str, str | tuple[str, int] | Pointer]] = {
    "columns": Pointer("i8"),
    "patterns": ("u1", MOST_PATTERNS * PATTERN_ROOM),
    "names": ("u1", len(NAMES)),
    "powers": ("i8", 19),
    "parts": ("i8", PARTS),
    "digits": ("u1", 192),
    "text": Pointer("u1"),
}

MODEL: Final = Struct(
    **PRINTER,
    size="i8",
    written="i8",
    cells=Pointer("i8"),  # only an encoder has them
    cell_count="i8",
    cells_done="i8",
    is_broken="i8",
    notes_columns="i8",  # a meter is told the column, and not the position
    place="i8",  # what the meter is told
    start="i8",  # the interval that waits to be narrowed further
    width="i8",
    # The strings that are being printed.
    depth="i8",
    piece="i8",
    returns=("i8", DEEPEST + 1),
    first_piece="i8",  # of the outermost
    # Every string so far. A piece is a literal, and then a link or, for 0, the string's end.
    heap=Pointer("u1"),
    heap_used="i8",
    heap_size="i8",
    starts=Pointer("i4"),
    links=Pointer("u2"),
    pieces_used="i8",
    entries=Pointer("i4"),  # each string's first piece
    end_mark="i8",
    link_mark="i8",
    # The cell that is being coded.
    column="i8",
    column_count="i8",
    newest_column="i8",
    registers=Pointer("i8"),
    guesses=Pointer("i8"),  # pairs of a tag and a value
    guess_shift="i8",
    trusts=Pointer("i4"),
    sure="i8",
    # The string that is being spelled.
    is_spelling="i8",
    string_start="i8",
    recent="i8",
    word="i8",
    last_word="i8",
    prefix="i8",
    setting="i8",
    above="i8",
    match="i8",
    match_length="i8",
    misses="i8",
    last_link="i8",
    seen=Pointer("i4"),
    seen_shift="i8",
    link_guesses=Pointer("u2"),
    children=Pointer("u2"),
    symbols=Pointer("u1"),
    # A step.
    keys=("i8", MOST_KEYS),
    key_count="i8",
    node="i8",
    stage="i8",
    situation="i8",
    is_expected="i8",  # every step of this cell or byte has gone as the guess would
    slots=("i8", MOST_KEYS),
    headers=("i8", MOST_KEYS),
    chosen=("i8", MOST_KEYS),
    inputs=("f4", 2 * WAYS * MOST_KEYS),
    edges=("u2", 2 * WAYS),
    table=Pointer("u2"),
    table_shift="i8",
    weights=Pointer("f4"),  # the sets that all columns share come first
    signs=Pointer("f4"),
    increments=Pointer("u2"),
    right_leaves=("i4", WAYS),
    depths=("f4", WAYS),
)
