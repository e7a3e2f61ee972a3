"""The mixer for a log that is flushed as it grows."""

from typing import Final, cast

from nmlzip.detect.content import classify, examine
from nmlzip.methods.base import Bytes
from nmlzip.methods.mixer.live import LiveMixer
from nmlzip.mix import mixer_recipes
from nmlzip.mix.levels import LEVELS, shallow
from nmlzip.models.options import Options

_TABLE_BITS: Final = 18  # a program may keep many logs open
# More bytes than these are better off as a block, for which the planner has words, samples and unpacking.
_LONGEST_TEXT: Final = 1 << 20
_LONGEST_BINARY: Final = 1 << 13


def live_mixer(data: Bytes, options: Options, current: LiveMixer | None) -> LiveMixer | None:
    capacity, reference = cast(int, options.block_size), options.given
    if len(data) > min(_LONGEST_TEXT, capacity) or (len(data) > _LONGEST_BINARY and not classify(data).is_text):
        return None
    if current is not None and len(data) <= current.room:
        return current
    mixing = shallow(LEVELS[options.level]).small_mixing._replace(table_bits=_TABLE_BITS)
    recipe = mixer_recipes.for_lines(examine(data), mixing, capacity)._replace(is_primed=reference is not None)
    return LiveMixer(recipe, capacity, reference and reference.primer([(-recipe.shape.longest_primer, 0)]))
