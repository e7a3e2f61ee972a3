"""The kernel's constant tables."""

from functools import cache
from typing import Any, Final

import numpy as np

from nmlzip.methods.legacy.mixer.state import MAX_CONTEXTS, MAX_SELECTORS
from nmlzip.methods.shared import x86
from nmlzip.methods.shared.features import LETTERS
from nmlzip.methods.shared.histories import HISTORIES
from nmlzip.methods.shared.tree import signs

_LENGTH_STEPS: Final = (1, 2, 4, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64, 128, 255)
_MULTIPLIER: Final = 0x5851F42D4C957F2D


@cache
def constants() -> dict[str, Any]:
    """Fields of the mixer's state, by name."""
    letters = np.zeros(256, np.uint8)
    for letter, members in LETTERS.items():
        letters[list(members)] = letter
    history, last, symbol = np.indices((16, 16, 16)).reshape(3, -1)
    successors = np.array([row[1:] for row in HISTORIES])[history, (last != symbol).astype(int)]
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
