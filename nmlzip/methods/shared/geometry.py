"""What samples are, and how they are arranged."""

from typing import Final, NamedTuple

from nmlzip.coding.fields import Reader
from nmlzip.errors import UnsupportedError

MAX_CHANNELS: Final = 32
MAX_REACH: Final = 1 << 21  # in samples: no neighbour is farther back than this
MAX_ROW: Final = MAX_REACH // 8
MAX_PLANE: Final = MAX_REACH // 2


class SampleType(NamedTuple):
    kind: str  # i, u or f, as in NumPy
    width: int  # in bytes; integers may have any width up to 8
    is_big_endian: bool = False

    def __str__(self) -> str:
        order = "" if self.width == 1 else ">" if self.is_big_endian else "<"
        return f"{order}{self.kind}{self.width}"

    @property
    def is_valid(self) -> bool:
        return self.width in (2, 4, 8) if self.kind == "f" else self.kind in ("i", "u") and 1 <= self.width <= 8


class Grid(NamedTuple):
    """Channels are interleaved. Without columns they are a wave; without rows, it is one plane."""

    channels: int = 1
    columns: int = 0
    rows: int = 0

    @property
    def row(self) -> int:
        return self.channels * self.columns

    @property
    def plane(self) -> int:
        return self.row * self.rows

    @property
    def is_valid(self) -> bool:
        """Whether the format can hold it. An axis is absent, or has two places or more."""
        has_axes = 1 not in (self.columns, self.rows) and (self.columns > 0 or not self.rows)
        return has_axes and 1 <= self.channels <= MAX_CHANNELS and self.row <= MAX_ROW and self.plane <= MAX_PLANE


class SampleRange(NamedTuple):
    """Samples that lie from byte `start` to byte `stop` of a block."""

    start: int
    stop: int
    type: SampleType
    grid: Grid
    is_stated: bool  # by a header or a hint, not guessed


_KINDS: Final = "uif"


def write_sample_type(sample: SampleType) -> bytes:
    return bytes([_KINDS.index(sample.kind) << 4 | sample.is_big_endian << 3 | sample.width - 1])


def read_sample_type(recipe: Reader) -> SampleType:
    code = recipe.choice(len(_KINDS) << 4, "sample type number")
    sample = SampleType(_KINDS[code >> 4], (code & 7) + 1, bool(code & 8))
    if not sample.is_valid:
        raise UnsupportedError(f"the sample type {sample}")
    return sample
