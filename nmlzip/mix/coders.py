"""What the planner can decide about a range of a block. Regions with equal coders are gathered into one part."""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from nmlzip.detect.content import Content, Kind
from nmlzip.methods.shared.geometry import SampleRange


@dataclass(frozen=True)
class Stored:
    pass


@dataclass(frozen=True)
class Mixed:
    group: int
    content: Content


@dataclass(frozen=True)
class Dna:
    pass


@dataclass(frozen=True)
class Samples:
    located: SampleRange
    position: int  # keeps two ranges apart
    mixer_rate: float = 1.0  # bytes for each byte; if samples take more, the mixer codes all of it too, to compare


@dataclass(frozen=True)
class Records:
    position: int  # keeps two files apart


@dataclass(frozen=True)
class Packed:
    pass


Range = tuple[int, int]
Coder = Stored | Mixed | Dna | Samples | Records | Packed


def step_of(coder: Coder) -> int:
    """Cutting out a multiple of so many bytes leaves the others in step with their grid or instructions."""
    if isinstance(coder, Samples):
        return coder.located.type.width * prod(filter(None, coder.located.grid))
    return 4 if isinstance(coder, Mixed) and coder.content.kind is Kind.ARM64 else 1


class Region(NamedTuple):
    start: int
    stop: int
    coder: Coder
