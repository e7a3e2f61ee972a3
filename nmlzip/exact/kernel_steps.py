"""Small kernel steps that several exact codes share."""

from typing import Final

from nmlzip.kernels.jit import Span, inline, shift_down
from nmlzip.methods.shared.hashes import SCATTER

_EPOCH: Final = 2.0**100


@inline
def home_slot(slots: int, key: int, factor: int) -> int:
    mixed = key * factor
    return shift_down((mixed ^ shift_down(mixed, 32)) * SCATTER, 32) * slots >> 32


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
def rescale(value: float, epoch: int) -> tuple[float, int]:
    """Keep `value * 2^(100 epoch)` within a double, with nothing clipped.

    At any epoch but 0 the value stays beyond 2^100 or 2^-100. Beside 1 it then counts as much as the true number does,
    so only this step needs the epoch.
    """
    if (epoch == 0) & (value < _EPOCH * _EPOCH) & (value > 1 / (_EPOCH * _EPOCH)):
        return value, epoch
    if value >= (_EPOCH * _EPOCH if epoch >= 0 else 1 / _EPOCH):
        return value / _EPOCH, epoch + 1
    if value <= (1 / (_EPOCH * _EPOCH) if epoch <= 0 else _EPOCH):
        return value * _EPOCH, epoch - 1
    return value, epoch
