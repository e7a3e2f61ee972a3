"""Small kernel steps that several exact codes share."""

from typing import Final

from nmlzip.coding.jit import Span, inline, shift_down

_ODD_MIXER: Final = 0x1E3779B97F4A7C15
_LEVEL: Final = 2.0**100


@inline
def home_slot(slots: int, key: int, factor: int) -> int:
    mixed = key * factor
    return shift_down((mixed ^ shift_down(mixed, 32)) * _ODD_MIXER, 32) * slots >> 32


@inline
def find_slot(words: Span, first: int, slots: int, stride: int, key: int, factor: int) -> int:
    """Where the key's slot starts, claimed if it had none. There must be more slots than keys.

    A slot is `stride` words: its key, then one that is zero only while the slot is free.
    """
    slot = home_slot(slots, key, factor)
    while (words[first + slot * stride] != key) & (words[first + slot * stride + 1] != 0):
        slot = slot + 1 if slot + 1 < slots else 0
    words[first + slot * stride] = key
    return first + slot * stride


@inline
def rescale(value: float, level: int) -> tuple[float, int]:
    """Keep `value * 2^(100 level)` within a double, with nothing clipped.

    At any level but 0 the value stays beyond 2^100 or 2^-100. Beside 1 it then counts as much as the true number does,
    so only this step needs the level.
    """
    if (level == 0) & (value < _LEVEL * _LEVEL) & (value > 1 / (_LEVEL * _LEVEL)):
        return value, level
    if value >= (_LEVEL * _LEVEL if level >= 0 else 1 / _LEVEL):
        return value / _LEVEL, level + 1
    if value <= (1 / (_LEVEL * _LEVEL) if level <= 0 else _LEVEL):
        return value * _LEVEL, level - 1
    return value, level
