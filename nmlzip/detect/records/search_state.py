"""What the search's kernel shares with Python."""

from typing import Final

from nmlzip.kernels.state import Pointer, Struct
from nmlzip.methods.records.columns import MOST_TERMS, ROW

GATHER, GATHER_KEYS, RECALL, FIT, MEASURE, CLASSIFY, GROW = range(7)  # tasks
MOST_CANDIDATES: Final = 96
MOST_ROUNDS: Final = 3
LONGEST_SAMPLE: Final = (1 << 15) - 1  # of one column, so that a tally fits in 16 bits
FIT_ROWS: Final = 256
FITS: Final = 3
MEMO_LENGTHS, MEMO_SYMBOLS = 256, 32

SEARCH: Final = Struct(
    task="i8",
    count="i8",  # of the cells in hand
    feature_count="i8",
    # The sample, sorted by column: each cell's place in it, and what it leaves in each kind of register.
    places=Pointer("i4"),
    history=Pointer("i8"),
    targets=Pointer("i4"),  # the places of the cells in hand
    features=("i8", 4 * MOST_CANDIDATES),  # a start and a stop in `places`, an offset in `history`, and a blur
    symbols=Pointer("i8"),
    values=Pointer("i8"),
    keys=Pointer("i4"),
    # The column's row of the schema.
    columns=("i8", ROW),
    # Recalling.
    first_feature="i8",
    salt="i8",
    memories=Pointer("i8"),
    hits=("i8", MOST_CANDIDATES),
    distances=("i8", MOST_CANDIDATES),
    # Fitting.
    unit="f8",
    regressors=("f8", FIT_ROWS * MOST_CANDIDATES),
    residuals=("f8", FIT_ROWS),
    weights=("f8", FIT_ROWS),
    gram=("f8", MOST_TERMS * (MOST_TERMS + 1)),
    work=("f8", MOST_TERMS * (MOST_TERMS + 1)),
    terms=("i8", MOST_TERMS),
    coefficients=("f8", MOST_TERMS),
    fit_terms=("i8", FITS * MOST_TERMS),
    fit_coefficients=("f8", FITS * MOST_TERMS),
    fit_spreads=("f8", FITS),
    # Growing a context.
    rounds="i8",
    discount="f8",  # on naming a value that comes again, since the sample shares that cost with the rest
    least_gain="f8",
    costs=Pointer("f8"),  # of each cell, before and after
    bits="f8",
    distinct="i8",
    chosen=("i8", MOST_ROUNDS),
    scores=("f8", MOST_ROUNDS * MOST_CANDIDATES),  # by how much each feature changed the length, in each round
    lengths=("f8", MOST_CANDIDATES),
    order=Pointer("u2"),
    ordinals=Pointer("u2"),
    runs=Pointer("u2"),
    firsts=Pointer("u2"),
    used=Pointer("i4"),
    contexts=Pointer("i8"),
    sorted_costs=Pointer("f8"),
    tallies=Pointer("u2"),
    tally_shift="i8",
    logs=Pointer("f8"),
    log_factorials=Pointer("f8"),
    gains=Pointer("f8"),  # of `c log c`, from each count's predecessor
    complexities=("f8", MEMO_LENGTHS * MEMO_SYMBOLS),
)
