"""A network's description: what it looks at, and how fast it learns."""

import math
from typing import Final, NamedTuple

from nmlzip.coding.fields import Reader
from nmlzip.errors import UnsupportedError
from nmlzip.methods.legacy.mixer.state import MAX_CONTEXTS, MAX_SELECTORS
from nmlzip.methods.shared.features import Context, Feature, parse_contexts

_LAST_CONTEXT: Final = Context(255, max(Feature), max(Feature))


def _rate_of(code: int) -> float:
    """A byte as a tiny float: five bits of exponent, three of fraction."""
    return math.ldexp(8 + (code & 7), (code >> 3) - 26)


def _code_of(rate: float) -> int:
    fraction, exponent = math.frexp(rate)
    return 8 * (exponent + 21) + round(16 * fraction)


class Rates(NamedTuple):
    """The fields' order and the defaults, which presets rely on, are part of the format."""

    rate: float = 0.002  # after `steps` steps the network learns at rate * (1 + boost / (1 + steps * decay))
    boost: float = 6
    decay: float = 2e-5
    row_rate: float = 6  # these six are multiples of that
    match_rate: float = 8
    bias_rate: float = 4
    upper_rate: float = 1.5
    final_rate: float = 0.3
    curve_rate: float = 6
    sharing: float = 0.3  # how much of a mixer's error is the final prediction's, and not its own
    count_offset: float = 1.3  # a counter moves 1 / (count + offset) of the way; 2 would be KT
    record_rate: float = 0.02  # these two train the trust in a match
    cell_rate: float = 0.25
    sure: float = 4.5  # above this trust, a byte is first coded as just a hit or a miss


class Limits(NamedTuple):
    """Like `Rates`, for whole numbers."""

    count_limit: int = 15
    match_length: int = 8  # how many bytes are hashed to find a match
    recent_length: int = 4  # the same for the second match
    patience: int = 8  # a match is dropped after this many misses in a row


LARGEST: Final = Limits(15, 16, 8, 32)


class Network(NamedTuple):
    """One selector makes a single layer. With more, the last picks a calibration curve, and those between a mixer."""

    contexts: tuple[Context, ...]
    selectors: tuple[Context, ...]
    rates: Rates
    limits: Limits

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.contexts), len(self.selectors)

    @staticmethod
    def unpack_shape(recipe: Reader) -> tuple[int, int]:
        context_count, selector_count = recipe.bounded((1, 1), (MAX_CONTEXTS, MAX_SELECTORS), "the mixer's size")
        return context_count, selector_count

    @classmethod
    def unpack(cls, recipe: Reader) -> "Network":
        lists = [
            tuple(Context(*recipe.bounded(Context(), _LAST_CONTEXT, "a context")) for _ in range(count))
            for count in cls.unpack_shape(recipe)
        ]
        rates = Rates(*map(_rate_of, recipe.take(len(Rates._fields))))
        limits = Limits(*recipe.bounded(Limits(1, 1, 1, 1), LARGEST, "the mixer"))
        if rates.count_offset < 1:  # a counter would overshoot
            raise UnsupportedError("a setting of the mixer")
        return cls(lists[0], lists[1], rates, limits)


def describe(contexts: str, selectors: str, **settings: float) -> Network:
    """A network from `parse_contexts`' notation, and any rates and limits. Rates are rounded as a recipe holds them."""
    limits = Limits(**{name: int(settings.pop(name)) for name in Limits._fields if name in settings})
    rates = Rates(*(_rate_of(_code_of(rate)) for rate in Rates(**settings)))
    return Network(parse_contexts(contexts), parse_contexts(selectors), rates, limits)
