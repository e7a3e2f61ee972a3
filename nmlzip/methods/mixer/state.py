"""The state and constants that the mixer's kernel and its Python half share.

Unless a field says otherwise, a logit is in 1/2048 of a bit, and a probability or an error in 1/32768.
"""

from typing import Final

from nmlzip.kernels.state import Pointer, Struct
from nmlzip.methods.shared.features import MAX_FIELDS, Feature

WAYS: Final = 32  # of a step; a row has a lane for each of its 31 decisions, as a binary heap from lane 1 on
PRECISION: Final = 15
CERTAIN: Final = 1 << PRECISION
ONE: Final = 1 << 12  # as a gate or a weight
PAD: Final = 64  # zeros before and after the history, so that looking around needs no check
CURSORS: Final = 4  # if the recipe has them take turns
STRIPE: Final = 1 << 14  # bytes of the history that each then takes at a time

MAX_CONTEXTS: Final = 32
MOST_SHALLOW_CONTEXTS: Final = 8
MAX_SELECTORS: Final = 8
TRUST_CONTEXTS: Final = 2
FIRST_SELECTOR: Final = MAX_CONTEXTS  # where each list starts among the hashed contexts
FIRST_TRUST: Final = FIRST_SELECTOR + MAX_SELECTORS
HASHED: Final = FIRST_TRUST + TRUST_CONTEXTS
EXTRA_INPUTS: Final = 4  # of the upper layers, besides those of the contexts

INNER: Final = 1 << 15  # a child is a token, or this plus the number of a node
NO_SYMBOL: Final = WAYS  # where a guess has left the path, or there is none
PATH_BITS: Final = 6  # a path holds WAYS + symbol for each step, the first lowest

HISTORIES: Final = 16
STATES: Final = HISTORIES * WAYS  # of a slot: its history (0 is "never seen"), and its last symbol
TAG_BITS: Final = 7
COUNT_MASK: Final = 7
GRADES: Final = 16  # of trust in the match: 0 for none, REFUTED, and then rising
REFUTED: Final = 1
SITUATIONS: Final = 4 * GRADES  # a grade; at the root or below; whether the guess ends with this step
RECORD_CELLS: Final = 1024  # the part of the trust table that is indexed by a match's length and misses
TRUST_LIMIT: Final = 4095  # a trust is a logit in 1/256 of a bit
FINER_CURVES: Final = 4  # the SSE stage's selector has this many more bits than the others
IS_LETTER: Final = 1 << 8  # a trait: the token belongs to a word
IS_WORD: Final = 1 << 9  # and that word ends with it, though no space may follow
RATES: Final = ("state", "gate", "vote", "node", "upper", "final", "curve")

CURSOR: Final = Struct(
    number="i8",
    position="i8",  # in the history, so PAD more than in the data
    end="i8",
    recent="i8",  # the last eight bytes of the history, the newest lowest
    node="i8",
    path="i8",  # what is left of the token's path; only when encoding
    # The match.
    match="i8",  # where the guess comes from; 0 for none
    length="i8",  # in bytes
    misses="i8",  # a bit a token, the newest lowest
    guess="i8",
    expected="i8",  # what is left of the guess's path; 0 once the token has left it
    trust="i8",
    grade="i8",
    is_sure="i8",  # the next step is only "is the guess right?"
    cells=("i4", 1 + TRUST_CONTEXTS),  # that add up to the trust
    bucket="i8",
    candidate="i8",
    # The second match, of a deep network.
    recent_match="i8",
    recent_length="i8",
    recent_expected="i8",
    # The parsers.
    **dict.fromkeys(("word", "line", "line_above", "line_start", "key", "key_above", "is_key_over"), "i8"),
    **dict.fromkeys(("brackets", "punctuation", "shape", "column", "field", "field_above", "is_quoted"), "i8"),
    **dict.fromkeys(("stage", "opcode", "earlier_opcodes"), "i8"),
    features=("i8", len(Feature)),
    keys=("i8", MAX_CONTEXTS),  # a slot's number above its tag
    field_starts=("i4", MAX_FIELDS),
)

MIXER: Final = Struct(
    # Progress.
    turn="i8",  # the number of the cursor that takes the first step of the next chunk
    claimed="i8",  # the history below this has been given to a cursor
    origin="i8",  # where the source starts in the history
    end="i8",  # of the data in the history
    start="i8",  # the interval that waits to be narrowed further
    width="i8",
    steps="i8",
    rates=("i2", len(RATES)),  # as they are now
    # The recipe.
    stripe="i8",
    token_bytes="i8",  # 1 or 2; in the history the higher byte comes first
    contexts="i8",
    selectors="i8",
    parsers="i8",
    period="i8",  # the record length or the field separator
    key_shift="i8",
    bucket_shift="i8",
    cell_shift="i8",
    selector_bits="i8",
    near_mask="i8",
    far_mask="i8",
    match_length="i8",
    firm_length="i8",
    recent_mask="i8",
    patience="i8",
    tenure="i8",
    sure="i8",
    record_rate="i8",
    cell_rate="i8",
    slot_rate="i8",
    own_rate="i8",
    youth="i8",
    sharing="i8",
    boost="i8",
    half_life="i8",
    base_rates=("i4", len(RATES)),
    paces=("i2", MAX_CONTEXTS * 2 * HISTORIES),  # how fast a slot learns: by context, root or not, and history
    is_local=("i1", MAX_CONTEXTS),  # all ones if each cursor has its own slots for this context
    masks=("i8", HASHED),
    first=("u1", HASHED),
    second=("u1", HASHED),
    children=Pointer("u2"),  # by node and symbol
    paths=Pointer("u4"),  # by token, as is the next; the length is a power of two
    traits=Pointer("u4"),  # what the parsers see of a token: a hash of its stem, above the flags, above one byte
    # Constants.
    multipliers=("i8", HASHED),
    signs=("i2", (WAYS + 1) * WAYS),  # by symbol: 1 or -1 in the lanes of its five decisions, and 0 elsewhere
    targets=("i2", WAYS * WAYS),  # by symbol: the chances that would have made it certain
    on_path=("i2", WAYS * WAYS),  # by symbol: all ones in those lanes
    successors=Pointer("u2"),  # by state and symbol
    length_classes=("u1", 256),
    grades=("u1", 64),  # by trust
    hit_chances=("u2", 2 * TRUST_LIMIT // 8 + 1),  # out of 2**16, by trust
    letters=("u1", 256),
    x86=("u1", 1024),
    # What one step remembers between predicting and learning.
    situation="i8",
    slots=("i4", MAX_CONTEXTS),
    tags=("i4", MAX_CONTEXTS),
    rows=("i4", MAX_CONTEXTS),
    selected=("i8", MAX_SELECTORS),
    edges=("u2", WAYS + 1),  # of the symbols' shares of CERTAIN
    logits=("i2", MAX_CONTEXTS * WAYS),  # of the slots
    inputs=("i2", (MAX_CONTEXTS + EXTRA_INPUTS) * WAYS),
    outputs=("i2", MAX_SELECTORS * WAYS),
    # For undoing a small record: the old contents of what it changes in the three large tables. Empty if not needed.
    journal_slots=Pointer("i2"),
    journal_places=Pointer("i4"),  # of those slots
    journal_entries=Pointer("i8"),  # an index above an old value; the index is doubled, and odd for a trust cell
    slots_noted="i8",
    entries_noted="i8",
    # What is learned.
    match_votes=("i2", SITUATIONS * WAYS),
    final=("i2", SITUATIONS * MAX_SELECTORS * WAYS),
    by_node=Pointer("i2"),
    gates=Pointer("i2"),  # by context, root or not, and history
    votes=Pointer("i2"),  # likewise
    by_state=Pointer("i2"),  # by context, root or not, and state
    upper=Pointer("i2"),
    curves=Pointer("i2"),
    trust=Pointer("i2"),
    followers=Pointer("u4"),
    table=Pointer("i2"),
    buckets=Pointer("u4"),
    source=Pointer("u1"),
    history=Pointer("u1"),
)
