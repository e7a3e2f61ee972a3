"""Turn the marks of base64 and UTF-16 into layers."""

import binascii
import re
from typing import Final

import numpy as np

from nmlzip.detect.packed.marks import BASE64, DETAILS, KIND, START, STOP, UTF16
from nmlzip.methods.base import Bytes
from nmlzip.methods.packed.spans import CodingId, Layer, Numbers

_DIGITS: Final = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
_VALUES: Final = np.array([_DIGITS.find(byte) % 64 for byte in range(256)])  # of the others, only that they are not 0
_SAMPLE: Final = 1 << 12
_NO_DIGIT: Final = re.compile(rb"\\[nr]|[^\w+/-]")


def _likeliest_head(text: bytes) -> int:
    """The digits that a run lacks if its start was cut off, where one count gives clearly simpler bytes."""
    digits = _NO_DIGIT.sub(b"", text).replace(b"-", b"+").replace(b"_", b"/")
    size, collisions = len(digits) // 4 * 4, []
    for head in range(4):
        counts = np.bincount(np.frombuffer(binascii.a2b_base64((b"A" * head + digits)[:size]), np.uint8))
        collisions.append(int(counts @ counts) * (10 if head else 11))
    return collisions.index(max(collisions))


def base64_layer(data: Bytes, marks: Numbers) -> Layer:
    """Groups of four are counted from the padding if there is any, or from the line ends, or else from the start."""
    marks = marks[marks[:, KIND] == BASE64]
    starts, stops, (_, _, widths, indents, digits) = marks[:, START], marks[:, STOP], marks[:, DETAILS:].T[:5]
    after = stops[:, None] + np.arange(2)
    pads = ((data.take(after, mode="clip") == ord("=")) & (after < len(data))).cumprod(axis=1).sum(axis=1)
    has_lines = (widths > 0) & (widths % 4 == 0)
    is_uneven = (digits % 4 > 0) | (stops >= len(data) - 2)
    heads = np.where(pads > 0, -digits - pads, indents * (has_lines & is_uneven)) % 4
    if len(marks) and starts[0] <= 2 and not pads[0] and not has_lines[0]:
        heads[0] = _likeliest_head(data[starts[0] : stops[0]][:_SAMPLE].tobytes())
    spare = (heads + digits) % 4  # a last group of two or three digits makes whole bytes if its other bits are zeros
    is_whole = (spare > 1) & (_VALUES[data[stops - 1]] % np.where(spare == 2, 16, 4) == 0)
    tails = np.where(is_whole, 0, -spare % 4)
    parameters = np.column_stack([marks[:, DETAILS : DETAILS + 4], heads, tails])
    return Layer(CodingId.BASE64, marks[:, [START, STOP]], parameters)


def utf16_layer(marks: Numbers) -> Layer:
    marks = marks[marks[:, KIND] == UTF16]
    return Layer(CodingId.UTF16, marks[:, [START, STOP]], marks[:, [DETAILS]])
