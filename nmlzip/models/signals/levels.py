"""What each level spends. Only the encoder reads this; the decoder takes the numbers from the recipe."""

from typing import Final

from nmlzip.models.signals.layout import Grid, SampleType
from nmlzip.models.signals.recipe import Tuning

_FAST: Final = Tuning(taps=1, stride=16, period=16, forgetting=26, ridge=36, spread_rate=26)
_THOROUGH: Final = Tuning(taps=2, stride=1, period=10, forgetting=23, ridge=40, spread_rate=28)
PALETTE_TUNING: Final = _FAST._replace(stride=1, period=2, forgetting=12)
CORRECTION_TUNING: Final = _FAST


def _for_wave(level: int, is_sound: bool) -> Tuning:
    if level <= 3:
        return _FAST._replace(stride=12, forgetting=22, long_filter=2, long_rate=12)
    usual = _THOROUGH._replace(long_filter=16, long_rate=11, middle_filter=2, middle_rate=9)
    if level <= 6:
        return usual
    best = usual._replace(period=2, units=1, network_rate=44)
    if not is_sound:  # in a table or a grid, longer filters only add noise
        return best
    best = best._replace(long_filter=64, long_rate=16, middle_filter=16, middle_rate=10, short_filter=2, short_rate=9)
    return best._replace(taps=3, forgetting=25)


def _for_array(level: int, is_wide: bool) -> Tuning:
    if level <= 3:
        return _FAST
    if level <= 6:
        taps, stride = (2, 2) if is_wide else (1, 4)
        return _FAST._replace(taps=taps, stride=stride, period=24, forgetting=30, units=1, network_rate=41)
    taps, units = (3, 4) if is_wide else (2, 6)
    return _THOROUGH._replace(taps=taps, period=16, forgetting=33, units=units, network_rate=44)


def tuning_for(level: int, sample: SampleType, grid: Grid) -> Tuning:
    """Time is counted per byte, so wide samples can afford more taps."""
    if not grid.columns:
        return _for_wave(level, is_sound=grid.channels <= 2 and sample.kind != "f")
    return _for_array(level, is_wide=sample.width > 1)
