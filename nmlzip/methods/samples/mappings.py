"""Reversible maps from samples to the keys that the kernel codes. Each makes the keys as dense as it can."""

from dataclasses import dataclass
from functools import cached_property
from typing import Final, Self, TypeAlias

import numpy as np

from nmlzip.coding.fields import Reader, varint
from nmlzip.errors import DamagedError
from nmlzip.methods.samples.recipe import read_signed, signed
from nmlzip.methods.shared.geometry import SampleType
from nmlzip.methods.shared.samples import Numbers, Samples, float_numbers, float_values, to_bytes

FILL_KEY: Final = -1
NO_CORRECTION: Final = 64
MAX_PALETTE: Final = 1 << 19
MANTISSA_BITS: Final = {2: 10, 4: 23, 8: 52}
_LARGEST_MULTIPLE: Final = 2.0**53


@dataclass(frozen=True)
class Multiples:
    """Integers that are `base + key * step`, apart from the fill."""

    base: int
    step: int
    fill: int | None

    def split(self, numbers: Numbers) -> list[Numbers]:
        keys = numbers - self.base
        if self.step > 1:
            keys //= self.step
        return [keys if self.fill is None else np.where(numbers == self.fill, FILL_KEY, keys)]

    def join(self, keys: list[Numbers]) -> Numbers:
        numbers = (keys[0] * self.step if self.step > 1 else keys[0]) + self.base
        return numbers if self.fill is None else np.where(keys[0] == FILL_KEY, self.fill, numbers)

    def write(self) -> bytes:
        fill = b"" if self.fill is None else signed(self.fill)
        return signed(self.base) + varint(self.step << 1 | bool(fill)) + fill

    @classmethod
    def read(cls, recipe: Reader) -> Self:
        base, (step, has_fill) = read_signed(recipe), divmod(recipe.varint(), 2)
        return cls(base, step, read_signed(recipe) if has_fill else None)


@dataclass(frozen=True)
class Floats:
    """Floats as they are, less the low bits that are zero in all of them."""

    unused_bits: int

    def split(self, numbers: Numbers) -> list[Numbers]:
        return [numbers >> self.unused_bits]

    def join(self, keys: list[Numbers]) -> Numbers:
        return keys[0] << self.unused_bits | keys[0] >> 63 & (1 << self.unused_bits) - 1

    def write(self) -> bytes:
        return varint(self.unused_bits)

    @classmethod
    def read(cls, recipe: Reader) -> Self:
        return cls(recipe.varint(MANTISSA_BITS[8]))


@dataclass(frozen=True)
class Fractions:
    """Floats that are integers over a divisor, such as decimals. A second series corrects those that are not."""

    width: int
    divisor: int
    numerators: Multiples
    highest: int
    fill: int | None

    def split(self, numbers: Numbers) -> list[Numbers]:
        multiples = nearest_multiples(numbers, self.width, self.divisor)
        keys = self.numerators.split(multiples)[0].clip(0, self.highest)
        if self.fill is not None:
            keys[numbers == self.fill] = FILL_KEY
        return [keys, numbers - self.join([keys]) + NO_CORRECTION]

    def join(self, keys: list[Numbers]) -> Numbers:
        numbers = float_numbers(self.numerators.join(keys) / self.divisor, self.width)
        if self.fill is not None:
            numbers[keys[0] == FILL_KEY] = self.fill
        return numbers + keys[1] - NO_CORRECTION if len(keys) > 1 else numbers

    def write(self) -> bytes:
        return varint(self.divisor) + Multiples(self.numerators.base, self.numerators.step, self.fill).write()

    @classmethod
    def read(cls, recipe: Reader, width: int) -> Self:
        divisor, steps = recipe.varint(1 << 53), Multiples.read(recipe)
        if not divisor or width not in MANTISSA_BITS:
            raise DamagedError("a recipe for samples has impossible fractions")
        return cls(width, divisor, Multiples(steps.base, steps.step, None), 0, steps.fill)


def nearest_multiples(numbers: Numbers, width: int, divisor: int | Numbers) -> Numbers:
    """Each float times the divisor, rounded; zero if that is huge or not a number."""
    with np.errstate(over="ignore", invalid="ignore"):
        multiples = np.rint(float_values(numbers, width) * divisor)
        return np.where(abs(multiples) < _LARGEST_MULTIPLE, multiples, 0).astype(np.int64)


@dataclass(frozen=True)
class Palette:
    """Samples that take few values: a key is a place in their sorted list, which is coded first."""

    values: Numbers

    @cached_property
    def _places(self) -> Numbers | None:
        low, high = int(self.values[0]), int(self.values[-1])
        return np.searchsorted(self.values, low + np.arange(high - low + 1)) if high - low < 1 << 16 else None

    def split(self, numbers: Numbers) -> list[Numbers]:
        if self._places is None:
            return [np.searchsorted(self.values, numbers)]
        return [self._places[numbers - self.values[0]]]

    def join(self, keys: list[Numbers]) -> Numbers:
        return self.values.take(keys[0], mode="clip")

    def samples(self, sample: SampleType) -> Samples:
        return Samples(to_bytes(self.values, sample), sample)

    def write(self) -> bytes:
        return varint(len(self.values) - 1)


Mapping: TypeAlias = Multiples | Floats | Fractions | Palette
MAPPINGS: Final = (Multiples, Floats, Fractions, Palette)  # a recipe names one by its place here
