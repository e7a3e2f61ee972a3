"""The coders that a part can go to. Regions with equal coders are gathered into one part."""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from nmlzip.coding.meter import Meter, meter_like
from nmlzip.methods.base import Bytes
from nmlzip.methods.shared.geometry import SampleRange
from nmlzip.methods.shared.part import Part, or_stored, stored_part
from nmlzip.mix.general import mixed_part
from nmlzip.mix.levels import Level
from nmlzip.mix.sample_recipes import encode_range


@dataclass(frozen=True)
class Noise:
    def encode(self, data: Bytes, level: Level, meter: Meter | None) -> Part:
        return stored_part(data, meter)


@dataclass(frozen=True)
class Mixed:
    group: int

    def encode(self, data: Bytes, level: Level, meter: Meter | None) -> Part:
        return mixed_part(data, level, meter)


@dataclass(frozen=True)
class Dna:
    def encode(self, data: Bytes, level: Level, meter: Meter | None) -> Part:
        from nmlzip.mix.dna import encode_dna

        part = encode_dna(data, level, meter)
        return or_stored(part, data) if part else mixed_part(data, level, meter)


@dataclass(frozen=True)
class Samples:
    located: SampleRange
    position: int  # keeps two ranges apart

    @property
    def step(self) -> int:
        """The bytes in a plane, a row or a frame, whichever is the largest that the grid has."""
        return self.located.type.width * prod(filter(None, self.located.grid))

    def encode(self, data: Bytes, level: Level, meter: Meter | None) -> Part:
        own = meter_like(meter, len(data))
        return or_stored(Part(len(data), encode_range(data, self.located, level.sampling, own), own), data)


Coder = Noise | Mixed | Dna | Samples


class Region(NamedTuple):
    start: int
    stop: int
    coder: Coder
