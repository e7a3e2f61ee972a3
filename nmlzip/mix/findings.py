"""What the default model's cutter tells the planner of a block: all that needs the blocks before it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from nmlzip.methods.base import Copies, Primer

if TYPE_CHECKING:
    from nmlzip.detect.packed.streams import Found


class Member(NamedTuple):
    """A member of a tar archive that began before the block."""

    offset: int  # of the block within it
    size: int
    head: bytes


class Findings(NamedTuple):
    copies: Copies | None = None  # None if they have not been looked for
    sources: Sequence[tuple[int, int]] = ()  # the ranges that the far copies come from
    primer_ranges: Sequence[tuple[int, int]] = ()
    primer: Primer | None = None
    member: Member | None = None
    streams: "Found | None" = None
