"""A network's description: what it looks at, and how fast it learns."""

import math
from typing import Final, NamedTuple

from nmlzip.coding.fields import Reader
from nmlzip.errors import DamagedError
from nmlzip.models.mixer.layout import MAX_CONTEXTS, MAX_SELECTORS, Feature


class Context(NamedTuple):
    """Some of the last eight bytes (bit 0 is the newest), and up to two features."""

    bytes_back: int = 0
    first: int = Feature.NONE
    second: int = Feature.NONE


def contexts(text: str) -> tuple[Context, ...]:
    """Read `12 3+word`: contexts apart, their parts joined by `+`, and a digit for each byte back."""

    def context(parts: list[str]) -> Context:
        digits = "".join(part for part in parts if part.isdigit())
        features = (Feature[part.upper()] for part in parts if not part.isdigit())
        return Context(sum(1 << int(digit) - 1 for digit in digits), *features)

    return tuple(context(word.split("+")) for word in text.split())


def _rate_of(code: int) -> float:
    """A byte as a tiny float: five bits of exponent, three of fraction."""
    return math.ldexp(8 + (code & 7), (code >> 3) - 26)


def _code_of(rate: float) -> int:
    fraction, exponent = math.frexp(rate)
    return 8 * (exponent + 21) + round(16 * fraction)


class Rates(NamedTuple):
    """The order is part of the format."""

    rate: float = 0.002
    boost: float = 6
    decay: float = 2e-5
    sign_rate: float = 6
    match_rate: float = 8
    selected_rate: float = 4
    count_offset: float = 1.3
    record_rate: float = 0.02
    cell_rate: float = 0.15
    sure: float = 4.5
    upper_rate: float = 0.5
    final_rate: float = 0.3
    sharing: float = 0.3

    def rounded(self) -> "Rates":
        """As a recipe holds them."""
        return Rates(*(_rate_of(_code_of(rate)) for rate in self))


class Limits(NamedTuple):
    """The order is part of the format."""

    count_limit: int = 15
    match_length: int = 8
    recent_length: int = 4
    patience: int = 4


_LARGEST: Final = Limits(15, 16, 8, 32)


class Network(NamedTuple):
    contexts: tuple[Context, ...]
    selectors: tuple[Context, ...]
    rates: Rates = Rates().rounded()
    limits: Limits = Limits()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.contexts), len(self.selectors)

    def pack(self) -> bytes:
        fields = (field for context in self.contexts + self.selectors for field in context)
        return bytes([*self.shape, *fields, *map(_code_of, self.rates), *self.limits])

    @staticmethod
    def unpack_shape(recipe: Reader) -> tuple[int, int]:
        context_count, selector_count = recipe.take(2)
        if not (1 <= context_count <= MAX_CONTEXTS and 1 <= selector_count <= MAX_SELECTORS):
            raise DamagedError("a block's recipe has too many or too few contexts")
        return context_count, selector_count

    @classmethod
    def unpack(cls, recipe: Reader) -> "Network":
        lists = [tuple(Context(*recipe.take(3)) for _ in range(count)) for count in cls.unpack_shape(recipe)]
        rates = Rates(*map(_rate_of, recipe.take(len(Rates._fields))))
        limits = Limits(*recipe.take(len(Limits._fields)))
        if (
            any(max(context[1:]) >= len(Feature) for context in lists[0] + lists[1])
            or not all(1 <= limit <= largest for limit, largest in zip(limits, _LARGEST, strict=True))
            or rates.count_offset < 1  # a counter would overshoot
        ):
            raise DamagedError("a block's recipe has a setting out of range")
        return cls(lists[0], lists[1], rates, limits)
