"""What a block says about the language model that wrote it."""

from typing import Final, NamedTuple, Self

from nmlzip.coding.fields import Reader, varint
from nmlzip.errors import UnsupportedError
from nmlzip.lm.architecture import Architecture, padded
from nmlzip.lm.layout import RECALL
from nmlzip.lm.loading import DIGEST_SIZE

FOOTPRINT_UNIT: Final = 1 << 22
LONGEST_LABEL: Final = 255
FEWEST_PAGES: Final = 2


def footprint(shape: Architecture, pages: int) -> int:
    """The memory that depends on the model, in FOOTPRINT_UNITs. The formula is part of the format."""
    buffers = RECALL * padded(shape.hidden_size) + 1024 * shape.vocabulary_size
    buffers += (4096 + 32 * shape.layers) * shape.widest
    return -(-(shape.weight_count + shape.cache_size(pages) + buffers) // FOOTPRINT_UNIT)


class Recipe(NamedTuple):
    pages: int  # of the cache of keys and values
    footprint: int
    digest: bytes
    label: bytes = b""  # only ever printed; empty for the default model

    def pack(self) -> bytes:
        return bytes([self.pages]) + varint(self.footprint) + self.digest + bytes([len(self.label)]) + self.label

    @classmethod
    def read_start(cls, recipe: Reader) -> Self:
        """Without the label, which may lie past what a listing reads."""
        if (pages := recipe.byte()) < FEWEST_PAGES:
            raise UnsupportedError(f"a language model's context of {pages} pages")
        return cls(pages, recipe.varint(1 << 20), bytes(recipe.take(DIGEST_SIZE)))

    @classmethod
    def read(cls, body: Reader) -> Self:
        return cls.read_start(body)._replace(label=bytes(body.take(body.byte())))
