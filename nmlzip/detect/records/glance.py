"""Tell at a glance whether a text may be records, so that other files never load the kernels for them."""

import re
from collections import Counter
from typing import Final

from nmlzip.methods.base import Bytes

_WINDOWS: Final = 12
_WINDOW: Final = 1 << 10
_CONTROLS: Final = bytes(set(range(32)) - set(b"\t\n\r\x1b\x1f\x01"))
_NO_DIGITS: Final = bytes(set(range(256)) - set(b"0123456789"))
_SHAPES: Final = bytes(48 if 48 <= byte <= 57 else 97 if 97 <= byte | 32 <= 122 else byte for byte in range(256))
_KEY: Final = re.compile(rb'"[^"\n]{1,64}" ?:')
_SEPARATORS: Final = b",\t;|\x1f\x01"


def records_memory(size: int) -> int:
    """The most that splitting a text, choosing its schema and coding it allocates."""
    return 16 * size + min(512 * size, 80 << 20) + (16 << 20)


def windows_of(data: Bytes, count: int, width: int) -> list[bytes]:
    """Spread evenly, and cut down to whole lines where they have any."""
    windows = []
    for start in range(0, len(data), max(-(-len(data) // count), width)):
        window = data[start : start + width].tobytes()
        end = b"\n" if b"\n" in window else b"\r"
        windows.append(window[window.find(end) + 1 if start else 0 : window.rfind(end) + 1 or None] or window)
    return windows


def may_be_records(data: Bytes) -> bool:
    """Most of it must look so: a source file with one table in it is still source."""
    windows = windows_of(data, _WINDOWS, _WINDOW)
    return 4 * sum(map(_is_regular, windows)) >= 3 * len(windows)


def _is_regular(window: bytes) -> bool:
    size, digits = len(window), len(window.translate(None, _NO_DIGITS))
    if 100 * len(window.translate(None, _CONTROLS)) < 99 * size:
        return False
    lines = window.splitlines()
    is_indented = 2 * sum(line[:1] in b" \t" for line in lines) > len(lines)
    if digits * (4 if is_indented else 8) > size:
        return True
    if 64 * window.count(b'":') > size:
        keys = _KEY.findall(window)
        return 32 * digits > size or (not is_indented and 2 * len(set(keys)) < len(keys))
    if is_indented:
        return False
    for separator in _SEPARATORS:
        counts = [line.count(separator) for line in lines]
        is_dense = 24 * (sum(counts) - window.count(b", ")) > size
        if min(counts) and (is_dense or (len(lines) >= 4 and min(counts) == max(counts))):
            return True
    starts = Counter(line[:8].translate(_SHAPES) for line in lines)
    return 20 * digits > size and len(lines) > 1 and 2 * len(starts) <= len(lines) and b"0" in b"".join(starts)
