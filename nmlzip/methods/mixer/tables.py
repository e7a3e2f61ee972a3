"""The kernel's constant tables."""

from functools import cache
from typing import Any, Final

import numpy as np

from nmlzip.methods.mixer.state import MAX_CONTEXTS, MAX_SELECTORS, Letter
from nmlzip.methods.shared import x86
from nmlzip.methods.shared.tree import signs

# A slot's history sums up whether its symbol was the Same as the one before or Changed. It is numbered by rising use.
# Each row is a history, then its successor on S and on C.
_HISTORIES: Final = (
    ("never seen", 1, 1),
    ("seen once", 3, 2),
    ("just C", 5, 4),
    ("just S", 6, 4),
    ("just CC or SC", 11, 9),
    ("just CS", 12, 10),
    ("just SS", 7, 10),
    ("just SSS", 8, 14),
    ("just SSSS", 15, 14),
    ("ends in CC", 11, 9),
    ("ends in SC", 11, 9),
    ("ends in CS", 12, 10),
    ("ends in CSS", 13, 10),
    ("ends in CSSS, or more S", 13, 14),
    ("ends in SSSC", 11, 9),
    ("nothing but five S or more", 15, 14),
)
_LENGTH_STEPS: Final = (1, 2, 4, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64, 128, 255)
_LETTERS: Final = {
    Letter.LETTER: bytes([*range(ord("A"), ord("Z") + 1), *range(ord("a"), ord("z") + 1), *range(128, 256)]),
    Letter.DIGIT: b"0123456789",
    Letter.BLANK: b" \t",
    Letter.OPEN: b"([{<",
    Letter.CLOSE: b")]}>",
}
_MULTIPLIER: Final = 0x5851F42D4C957F2D


@cache
def constants() -> dict[str, Any]:
    """Fields of the mixer's state, by name."""
    letters = np.zeros(256, np.uint8)
    for letter, members in _LETTERS.items():
        letters[list(members)] = letter
    history, last, symbol = np.indices((16, 16, 16)).reshape(3, -1)
    successors = np.array([row[1:] for row in _HISTORIES])[history, (last != symbol).astype(int)]
    return {
        "path": np.abs(signs()).ravel(),
        "bits": (signs() > 0).ravel(),
        "signs": np.append(signs(), np.zeros(16)),  # NO_SYMBOL votes for nothing
        "successors": (successors << 4 | symbol).astype(np.uint8),
        "length_classes": np.digitize(range(256), _LENGTH_STEPS),
        "letters": letters,
        "multipliers": np.array([pow(_MULTIPLIER, 1 + n, 1 << 63) for n in range(MAX_CONTEXTS + MAX_SELECTORS)]),
        "x86": x86.transitions(),
    }
