"""Let the mixer learn from a reference before it codes: all of a small one, or the parts of a large one that matter."""

from functools import lru_cache
from typing import Final

import numpy as np

from nmlzip.coding.meter import Meter, meter_like
from nmlzip.detect.content import Content, examine
from nmlzip.methods.base import Bytes, Copies, Primer, Ranges
from nmlzip.methods.layout.method import MOST_RANGES
from nmlzip.methods.mixer.method import encode_bytes, mixer_memory
from nmlzip.methods.mixer.primed import LONGEST_RECORD
from nmlzip.methods.mixer.recipe import Recipe
from nmlzip.methods.shared.part import Part, or_stored
from nmlzip.mix import mixer_recipes
from nmlzip.mix.levels import Level, Mixing, shallow

LONGEST_PRIMER: Final = 1 << 23
_SHORTEST_PRIMER: Final = 1 << 19
_PRIMER_PER_BYTE: Final = 6  # of what is left to code
_SMALL_BLOCK: Final = 1 << 20  # it gains from a primer even if it copies nothing
_LEAST_COPIED: Final = 20  # a larger block must copy one part in so many
_DEEP_SHARE: Final = 10
_DEEP: Final = Mixing(8, 3, 20, has_words=False)


def is_record(size: int, reference_size: int) -> bool:
    """Whether the data is so small that it is simply coded by a mixer that knows all of the reference."""
    return size <= LONGEST_RECORD and reference_size <= LONGEST_PRIMER


def level_for_delta(level: Level, modelled: int, size: int) -> Level:
    """Where copies leave little of a block to model, the time that they save is spent on a deep network."""
    if _DEEP_SHARE * modelled > size or level.mixing.selectors or not level.planning.unpacks:
        return level
    return level._replace(mixing=_DEEP, small_mixing=_DEEP)


class _Keyed:
    """Compares as its primer's key does."""

    def __init__(self, primer: Primer) -> None:
        self.primer: Primer | None = primer
        self._key = primer.key

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Keyed) and self._key == other._key


@lru_cache(16)
def _record_recipe(keyed: _Keyed, level: Level) -> Recipe:
    """It depends on the reference alone, so one primed mixer serves every record."""
    assert keyed.primer is not None
    data, keyed.primer = keyed.primer.data, None  # the cache must not keep the bytes
    recipe = mixer_recipes.for_lines(examine(data), shallow(level).small_mixing, len(data) + LONGEST_RECORD)
    return recipe._replace(is_primed=True)


def primed_part(data: Bytes, primer: Primer, content: Content | None, level: Level, meter: Meter | None) -> Part:
    """Without its content, the data is a record."""
    if content is None:
        recipe = _record_recipe(_Keyed(primer), level)
    else:
        seen = len(primer.data) + len(data)
        mixing = (
            level.mixing if level.mixing.selectors else level.small_mixing._replace(table_bits=level.mixing.table_bits)
        )
        recipe = mixer_recipes.for_bytes(data, content, mixing._replace(table_bits=max(mixing.table_bits, 19)), seen)
    own = meter_like(meter, len(data))
    return or_stored(Part(len(data), encode_bytes(recipe._replace(is_primed=True), data, own, primer), own), data)


def primed_memory(level: Level, size: int, reference_size: int) -> int:
    seen = min(reference_size, LONGEST_PRIMER) + max(size, LONGEST_RECORD)
    shape = mixer_recipes.shape_for(level.mixing, max(seen, level.small_below), False)
    table_bits = min(seen.bit_length() + 4, max(shape.table_bits, _DEEP.table_bits))
    contexts, selectors = max(shape.contexts, _DEEP.contexts), max(shape.selectors, _DEEP.selectors)
    shape = shape._replace(table_bits=table_bits, contexts=contexts, selectors=selectors, is_primed=True)
    return mixer_memory(shape, size) + 2 * size


def choose_primer(copies: Copies, offset: int, size: int, reference_size: int) -> Ranges:
    """The reference around the places where copies from it break off. What was replaced there is most like the new."""
    sources = offset + copies.starts - copies.distances
    is_given = sources < 0
    left = size - int(copies.lengths.sum())
    if not left or (size > _SMALL_BLOCK and _LEAST_COPIED * copies.lengths[is_given].sum() < size):
        return []
    budget = min(max(_PRIMER_PER_BYTE * left, _SHORTEST_PRIMER), LONGEST_PRIMER)
    if reference_size <= budget or not is_given.any():
        return [(-min(reference_size, budget), 0)]
    # Each gap in the copies votes, with its length, for the reference after the copy before it and before the next.
    grain = max(1 << 10, budget // MOST_RANGES)
    before, after = copies.starts - np.append(0, copies.stops[:-1]), np.append(copies.starts[1:], size) - copies.stops
    starts = np.concatenate([(sources - before)[is_given], (sources + copies.lengths)[is_given]])
    gaps = np.concatenate([before[is_given], after[is_given]])
    grains = -(-reference_size // grain)
    firsts, lasts = (np.clip(grains + edge[gaps > 0] // grain, 0, grains - 1) for edge in (starts, starts + gaps))
    weights = np.minimum(gaps[gaps > 0], grain)
    votes = np.cumsum(np.bincount(firsts, weights, grains + 1) - np.bincount(lasts + 1, weights, grains + 1)).astype(
        np.int64
    )
    spread = np.convolve(votes[:-1], [1, 2, 8, 2, 1], "same")
    best = np.argsort(-spread, kind="stable")[: budget // grain]
    is_chosen = np.zeros(grains, np.bool_)
    is_chosen[best[spread[best] > 0]] = True
    edges = (np.flatnonzero(np.diff(is_chosen, prepend=False, append=False)) - grains) * grain
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))
