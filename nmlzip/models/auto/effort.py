"""How much planning each level can afford, in bytes. Nothing here is part of the format."""

from typing import Final, NamedTuple


class Effort(NamedTuple):
    long_repeat: int  # a shorter one is left to the mixer, which codes it in fewer bits, though more slowly
    smallest_window: int  # for telling kinds apart
    smallest_member: int  # of a tar archive, to be looked at by itself
    smallest_guess: int  # for samples that have no header


_EFFORTS: Final = (
    Effort(1 << 10, 1 << 16, 1 << 16, 1 << 18),  # levels 1 to 3, and so on
    Effort(1 << 13, 1 << 14, 1 << 14, 1 << 16),
    Effort(1 << 15, 1 << 13, 1 << 13, 1 << 14),
)


def effort_at(level: int) -> Effort:
    return _EFFORTS[(level - 1) // 3]
