"""What each level spends. Only the encoder reads this; the decoder takes the numbers from the recipe."""

from typing import Final

from nmlzip.models.signals.layout import Grid
from nmlzip.models.signals.recipe import Tuning

_WAVES: Final = (
    Tuning(1, 4, 16, 20, 32, 32),
    Tuning(2, 1, 8, 26, 32, 32, 16, 32, 1, 32),
    Tuning(2, 1, 1, 26, 32, 32, 64, 32, 2, 32, 2, 40),
)
_ARRAYS: Final = (
    Tuning(1, 16, 32, 28, 32, 32),
    Tuning(1, 8, 16, 28, 32, 32, units=2, network_rate=36),
    Tuning(3, 4, 32, 32, 32, 32, units=6, network_rate=36),
)
_EFFORTS: Final = {1: 0, 2: 0, 3: 0, 4: 1, 5: 1, 6: 1, 7: 2, 8: 2, 9: 2}
SIDE_TUNING: Final = _ARRAYS[0]  # for palettes and corrections


def tuning_for(level: int, grid: Grid) -> Tuning:
    return (_ARRAYS if grid.columns else _WAVES)[_EFFORTS[level]]
