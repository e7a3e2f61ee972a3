"""Code bytes of no special form: with the mixer, or at the fastest level with the additive coder."""

from typing import Final

from nmlzip.coding.meter import Meter, meter_like
from nmlzip.detect.content import examine
from nmlzip.methods.base import Bytes, Coded
from nmlzip.methods.mixer import method as mixer
from nmlzip.methods.mixer.start import state_memory
from nmlzip.methods.shared.part import Part, or_stored, stored_part
from nmlzip.mix import mixer_recipes
from nmlzip.mix.levels import Level

_TOO_SHORT_TO_MODEL: Final = 24
_SMALLEST_ADDITIVE: Final = 1 << 16  # less data is soon done anyway, and gains much from the mixer's starting weights


def mixed_part(data: Bytes, level: Level, meter: Meter | None) -> Part:
    """The data through the context mixer or the additive coder, or stored if that is no longer."""
    if len(data) < _TOO_SHORT_TO_MODEL:
        return stored_part(data, meter)
    own = meter_like(meter, len(data))
    return or_stored(Part(len(data), _encode(data, level, own), own), data)


def _encode(data: Bytes, level: Level, meter: Meter | None) -> Coded:
    content = examine(data)
    if _may_add(level, len(data)):
        from nmlzip.methods.additive import method as additive
        from nmlzip.mix.additive_recipes import choose_recipe

        if recipe := choose_recipe(data, content):
            return additive.encode_with(recipe, data, meter)
    return mixer.encode_with(mixer_recipes.choose_recipe(data, content, level), data, meter)


def mixed_memory(level: Level, size: int) -> int:
    """The most that `mixed_part` allocates: the state, a filtered copy and the payload."""
    memory = state_memory(size, *mixer_recipes.largest_shape(level, size))
    if _may_add(level, size):
        from nmlzip.mix.additive_recipes import additive_memory

        memory = max(memory, additive_memory(size))
    return memory + 3 * size


def _may_add(level: Level, size: int) -> bool:
    return level.may_add and size >= _SMALLEST_ADDITIVE
