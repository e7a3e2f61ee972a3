"""The memory that Python and the network's kernels share.

Every matrix is cut into panels of 64 outputs. A panel holds, for each four inputs in turn, the four weights of each of
its outputs: the order in which a CPU's byte dot products read them. Each byte is a weight from -127 to 127, plus 128.
"""

from typing import Final

from nmlzip.kernels.state import Pointer, Struct

PANEL: Final = 64  # every width is padded to a multiple of this
PAGE: Final = PANEL  # the positions whose keys fill one panel; a pass stays within one page
TILE: Final = 6  # the rows that one call multiplies by a panel
WIDEST: Final = 1 << 15  # of a row, so that no sum of products overflows 32 bits
WIDEST_HEAD: Final = 256
RECALL: Final = 1 << 14  # how many of the latest hidden states are kept, for comparing each new one with

# A pass is a list of steps. Each is a row of these fields, of which the first says what the step does.
KIND, SOURCE, TARGET, DEPTH, WIDTH, MATRIX, FACTORS, STEP_FIELDS = range(8)
EMBED, NORMALISE, GATE, QUANTISE, RECORD, COMPARE, PROJECT, ACCUMULATE, CACHE, ATTEND = range(10)

NETWORK: Final = Struct(
    claimed="i8",  # tasks of this pass that a thread has begun; each step makes `parts` of them
    finished="i8",
    parts="i8",
    count="i8",  # positions in this pass
    position="i8",  # of the first of them
    tokens=("i4", PAGE),
    hidden_size="i8",  # without padding
    heads="i8",
    key_heads="i8",
    head_width="i8",
    pages="i8",  # in the cache of each key head: the block's first page, then a ring of the latest
    epsilon="f4",
    score_factor="f4",  # from a dot product of a query and a key to a power of 2
    steps=Pointer("i8"),
    matrices=Pointer("u1"),
    factors=Pointer("f4"),  # the scale of each output of each matrix, and the gains of the norms
    signs=Pointer("f4"),
    angles=Pointer("f4"),  # for each position of this page: the cosines, then the sines
    first_angles=Pointer("f4"),  # the same as the first page sees them, which is as if no page had been dropped
    values=Pointer("f4"),  # a step's SOURCE and TARGET point into this
    rows=Pointer("i1"),  # the input of the next product
    row_scales=("f4", PAGE),
    cache=Pointer("u1"),  # for each page: the panel of its keys, then those of its values
    cache_factors=Pointer("f4"),  # for each page: the keys' scales, then log2 and the inverse of the values' scales
    states=Pointer("u1"),  # a ring of RECALL hidden states, as a matrix
    state_scales=Pointer("f4"),  # the inverse of each one's length
)

# What each thread has to itself.
SCRATCH: Final = Struct(
    sums=("i4", TILE * PANEL),
    queries=("i1", 2 * TILE * WIDEST_HEAD),  # then the same for the first page
    query_scales=("f4", 2 * TILE),
    shares=("i1", TILE * PAGE),
    share_scales=("f4", TILE),
    highest=("i8", TILE),
    totals=("f4", TILE * 16),
    outputs=("f4", TILE * WIDEST_HEAD),
    row=("f4", WIDEST),
    bytes=("i1", WIDEST),
)
