"""The encoder's choice of a recipe. Nothing here is part of the format."""

from typing import Final

from nmlzip.detect.content import Content, Kind
from nmlzip.detect.trees import fit_tree
from nmlzip.methods.additive.recipe import Recipe, Settings
from nmlzip.methods.additive.start import state_memory
from nmlzip.methods.additive.state import WAYS
from nmlzip.methods.base import Bytes

_TEXT: Final = Settings(has_word=True)
_BINARY: Final = Settings(match_context=0b1111, trust_context=0b1, firm_length=2)
SETTINGS: Final = {
    Kind.PROSE: _TEXT._replace(long_context=0b1111, tenure=15, shared_rate=15),
    Kind.WIDE_PROSE: _TEXT._replace(long_context=0b1111, match_context=0b11111111, trust_context=0b1111),
    Kind.CODE: _TEXT._replace(short_rate=188, shared_rate=42),
    Kind.TABLE: _TEXT._replace(match_context=0b11111, firm_length=2, trust_shift=3, tenure=15, slot_rate=60),
    Kind.X86: _BINARY._replace(
        short_context=0b11, long_context=0b110, match_context=0b111111, short_rate=188, slot_rate=60
    ),
    Kind.ARM64: _BINARY._replace(short_context=0b1, long_context=0b1001, match_context=0b11111111),
    Kind.DATABASE: _BINARY._replace(trust_shift=4, tenure=0, shared_rate=57),
    Kind.BINARY: _BINARY._replace(trust_context=0b11, trust_shift=6, tenure=15, short_rate=50),
}


def scaled(settings: Settings, size: int) -> Settings:
    """Less data gets smaller tables, which are quicker to set up."""
    bits = max(size.bit_length(), 2)
    return settings._replace(table_bits=min(settings.table_bits, bits - 1), bucket_bits=min(settings.bucket_bits, bits))


def choose_recipe(data: Bytes, content: Content) -> Recipe | None:
    """None for records, which need the mixer's view of the record before."""
    kind = content.kind
    return Recipe(scaled(SETTINGS[kind], len(data)), fit_tree(data, WAYS)) if kind in SETTINGS else None


def additive_memory(size: int) -> int:
    return max(state_memory(scaled(settings, size), size) for settings in SETTINGS.values())
