"""The memory that the finder's kernel and its Python half share."""

from typing import Final

from nmlzip.kernels.state import Pointer, Struct
from nmlzip.methods.shared.window import WINDOW_FIELDS

BATCH: Final = 1 << 10  # bytes whose anchors are listed, and their entries fetched, at a time
POSITION_BITS: Final = 44  # of an entry: one more than a place counted from the reference's start. Above is a check.
GRAIN_BITS: Final = 6

FINDER: Final = Struct(
    **WINDOW_FIELDS,
    index=Pointer("i8"),
    index_shift="i8",
    threshold="i8",  # of 2**16: the share of places that are anchors
    key_words="i8",  # how many times eight bytes an anchor's key has
    is_indexing="i8",  # the data is a piece of the reference, so nothing is looked up
    shortest_far="i8",  # the least value of a copy that the mixer could not find itself, in bytes
    shortest_near="i8",
    shortest_binary="i8",
    binary_patch_cost="i8",
    patch_cost="i8",  # of the copy that is being tried
    at="i8",  # the next batch
    stop="i8",  # of this call
    covered="i8",  # where the last copy stops
    examined="i8",  # and where the last match does, even if it was too short
    distance="i8",  # of the last copy
    is_copied=Pointer("u1"),  # for each 2**GRAIN_BITS bytes of the block: whether a far copy holds them
    copies=Pointer("i8"),  # a start, a length and a distance for each
    copies_used="i8",
    patches=Pointer("i4"),  # a place and a value for each
    patches_used="i8",
    anchors=("i4", BATCH + 64),
    keys=("i8", BATCH + 64),
)
