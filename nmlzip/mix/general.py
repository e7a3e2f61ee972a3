"""Code bytes of no special form: with the mixer, as words if they are a long text, or with the additive coder."""

from typing import Final

import numpy as np

from nmlzip.coding.meter import Meter, meter_like
from nmlzip.detect.content import Content, Kind, examine
from nmlzip.methods.base import Bytes, Coded
from nmlzip.methods.mixer.method import encode_bytes, encode_tokens, mixer_memory
from nmlzip.methods.mixer.vocabulary import Vocabulary
from nmlzip.methods.shared.part import Part, or_stored, stored_part
from nmlzip.mix import mixer_recipes
from nmlzip.mix.levels import Level, Mixing

TOO_SHORT_TO_MODEL: Final = 16
_SMALLEST_ADDITIVE: Final = 1 << 16  # less data is soon done anyway
_SMALLEST_IN_WORDS: Final = 1 << 19  # below this, a vocabulary's list costs more than its words save
_FEWEST_USES: Final = {Kind.PROSE: 8, Kind.WIDE_PROSE: 8, Kind.CODE: 12, Kind.TABLE: 24}
_MOST_TOKENS: Final = 0.8  # for each byte; with more, words save no time
_TOKENISING_COPIES: Final = 8
_SMALLEST_NUMBERS: Final = 1 << 12
_TRIAL: Final = Mixing(6, 0, 18)
_TRIAL_SHARE: Final = 32
_SMALLEST_TRIAL: Final = 1 << 15
_TIE: Final = 1.01  # a short trial misses most of the repeats
_FOR_NUMBERS: Final = Mixing(5, 2, 19)


def mixed_part(data: Bytes, level: Level, meter: Meter | None, content: Content | None = None) -> Part:
    """The data through the mixer, or stored if that is no longer. Machine code must be filtered already."""
    if len(data) < TOO_SHORT_TO_MODEL:
        return stored_part(data, meter)
    own = meter_like(meter, len(data))
    return or_stored(Part(len(data), _encode(data, content or examine(data), level, own), own), data)


def _encode(data: Bytes, content: Content, level: Level, meter: Meter | None) -> Coded:
    mixing = mixer_recipes.mixing_for(level, len(data))
    if (
        _may_have_words(mixing, len(data))
        and content.kind in _FEWEST_USES
        and (coded := _in_words(data, content, mixing, meter))
    ):
        return coded
    if _may_add(level, len(data)):
        from nmlzip.methods.additive import method as additive
        from nmlzip.mix.additive_recipes import choose_recipe

        if adding := choose_recipe(data, content):
            return additive.encode_with(adding, data, meter)
    if level.planning.tries_numbers and _is_numbers(data, content):
        recipe = mixer_recipes.for_numbers(len(data), content, mixing if mixing.selectors else _FOR_NUMBERS)
        return encode_bytes(recipe, data, meter)
    return encode_bytes(mixer_recipes.for_bytes(data, content, mixing), data, meter)


def _is_numbers(data: Bytes, content: Content) -> bool:
    """Whether a shallow network for recurring numbers holds its own in a trial. It takes a deep one to beat xz."""
    if content.kind not in (Kind.BINARY, Kind.RECORDS) or len(data) < _SMALLEST_NUMBERS:
        return False
    length = max(len(data) // _TRIAL_SHARE, _SMALLEST_TRIAL)
    trial = data[max(len(data) - length, 0) // 2 :][:length]
    recipes = mixer_recipes.for_numbers(len(trial), content, _TRIAL), mixer_recipes.for_bytes(trial, content, _TRIAL)
    as_numbers, as_usual = (encode_bytes(recipe, trial, None).size for recipe in recipes)
    return as_numbers < _TIE * as_usual


def _in_words(data: Bytes, content: Content, mixing: Mixing, meter: Meter | None) -> Coded | None:
    from nmlzip.detect.words.tokens import Cutting, tokenise

    cutting = {Kind.CODE: Cutting.CODE, Kind.TABLE: Cutting.TABLE}.get(content.kind, Cutting.PROSE)
    outline, listing, tokens = tokenise(data, cutting, _FEWEST_USES[content.kind])
    if outline.tokens > _MOST_TOKENS * len(data):
        return None
    vocabulary = Vocabulary(outline, listing)
    if not np.array_equal(vocabulary.join(tokens, len(data)), data):  # a fault in the tokeniser must cost only size
        return None
    return encode_tokens(mixer_recipes.for_tokens(outline, content, mixing), vocabulary, listing, tokens, meter)


def mixed_memory(level: Level, size: int) -> int:
    """The most that `mixed_part` allocates for up to so many bytes, its payload included."""
    return max(_memory_for(level, size), _memory_for(level, min(size, level.small_below - 1)))


def _memory_for(level: Level, size: int) -> int:
    mixing = mixer_recipes.mixing_for(level, size)
    has_words = _may_have_words(mixing, size)
    memory = mixer_memory(mixer_recipes.shape_for(mixing, size, has_words), size)
    if level.planning.tries_numbers:
        memory = max(memory, mixer_memory(mixer_recipes.shape_for(_FOR_NUMBERS, size, False), size))
    if has_words:
        memory = max(memory + size, _TOKENISING_COPIES * size + (16 << 20))
    if _may_add(level, size):
        from nmlzip.mix.additive_recipes import additive_memory

        memory = max(memory, additive_memory(size))
    return memory + 2 * size


def _may_have_words(mixing: Mixing, size: int) -> bool:
    return mixing.has_words and size >= _SMALLEST_IN_WORDS


def _may_add(level: Level, size: int) -> bool:
    return level.may_add and size >= _SMALLEST_ADDITIVE
