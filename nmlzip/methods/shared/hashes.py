"""Odd multipliers that carry every bit of a number into its upper bits."""

from typing import Final

SCATTER: Final = 0x1E3779B97F4A7C15
STIR: Final = 0x2545F4914F6CDD1D
