"""The knots of the learnt distribution functions, and where those start."""

from itertools import accumulate
from typing import Final

import numpy as np

from nmlzip.coding.coder import UNITS

SCALE_BITS: Final = 26  # a place on the axis is a fixed-point number of scales
GRID_BITS: Final = SCALE_BITS - 2  # knots are at whole quarters of a scale
FINE_BITS: Final = 6  # heights are finer than the coder's units, so that slow learning does not round to nothing
FULL: Final = (UNITS + 2 - 64) << FINE_BITS  # leaves a unit for each piece, and some for the escape
SCALE_CLASSES: Final = 20

_OUTWARD_BITS: Final = (0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 4, 6)
_OUTWARD_SHARES: Final = (940, 840, 720, 600, 480, 380, 510, 290, 160, 85, 65, 18, 8, 3, 1)
_ESCAPE_SHARE: Final = 10

PIECE_BITS: Final = [GRID_BITS + bits for bits in (*_OUTWARD_BITS[::-1], *_OUTWARD_BITS)]
PIECES: Final = len(PIECE_BITS)
KNOTS: Final = [0, *accumulate(1 << bits for bits in PIECE_BITS)]
REACH: Final = KNOTS[-1]
PIECE_AT: Final = np.searchsorted(KNOTS[1:-1], np.arange((REACH >> GRID_BITS) + 1) << GRID_BITS, side="right")

_SHARES_BELOW: Final = [0, *accumulate((*_OUTWARD_SHARES[::-1], *_OUTWARD_SHARES, _ESCAPE_SHARE))]
FIRST_HEIGHTS: Final = np.array([FULL * shares // _SHARES_BELOW[-1] for shares in _SHARES_BELOW], np.int32)
