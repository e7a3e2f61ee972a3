"""The coders that a part can go to. Stretches with equal coders are gathered into one part."""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from nmlzip.coding.meter import Meter
from nmlzip.models import sections
from nmlzip.models.base import Bytes
from nmlzip.models.sections import Section
from nmlzip.models.signals.encoding import encode_signal
from nmlzip.models.signals.layout import Signal


@dataclass(frozen=True)
class Noise:
    def encode(self, data: Bytes, level: int, meter: Meter | None) -> Section:
        return sections.stored_section(data, meter)


@dataclass(frozen=True)
class Mixed:
    group: int

    def encode(self, data: Bytes, level: int, meter: Meter | None) -> Section:
        return sections.mixed_section(data, level, meter)


@dataclass(frozen=True)
class Dna:
    def encode(self, data: Bytes, level: int, meter: Meter | None) -> Section:
        from nmlzip.models.dna.method import encode_dna

        section = encode_dna(data, level, meter)
        return sections.or_stored(section, data) if section else sections.mixed_section(data, level, meter)


@dataclass(frozen=True)
class Samples:
    signal: Signal
    position: int  # keeps two signals apart

    @property
    def step(self) -> int:
        """The bytes in a plane, a row or a frame, whichever is the largest that the grid has."""
        return self.signal.type.width * prod(filter(None, self.signal.grid))

    def encode(self, data: Bytes, level: int, meter: Meter | None) -> Section:
        own = sections.meter_like(meter, len(data))
        return sections.or_stored(Section(len(data), encode_signal(data, self.signal, level, own), own), data)


Range = tuple[int, int]
Coder = Noise | Mixed | Dna | Samples


class Stretch(NamedTuple):
    start: int
    stop: int
    coder: Coder
