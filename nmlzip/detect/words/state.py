"""The memory that the tokeniser's kernel and its Python half share."""

from typing import Final

from nmlzip.kernels.state import Pointer, Struct
from nmlzip.methods.mixer.vocabulary import MOST_TOKENS

BATCH: Final = 1 << 11  # bytes whose cuts are listed at a time
SLOT_WORDS: Final = 3  # an entry: the first bytes of a chunk, its last, and its first place above its length

TOKENISER: Final = Struct(
    data=Pointer("u1"),
    rows=("u2", 256),  # by byte: where its class's row of `is_cut` starts
    is_cut=Pointer("u1"),  # by the class of a byte and the next byte: whether a chunk ends between them
    cuts=("i4", BATCH + 1),
    table_bits="i8",
    table=Pointer("u4"),
    distinct="i8",
    entries=Pointer("i8"),
    counts=Pointer("u4"),
    uses=("u4", MOST_TOKENS),  # by token
    chunks=Pointer("u4"),
)
