"""The length of any integer sequence under an exact code, for choosing models without writing a file."""

import math
from typing import Final

import numpy as np
from numpy.typing import ArrayLike

from nmlzip.exact.ctw import model as ctw
from nmlzip.exact.estimators.weights import NAMES
from nmlzip.theory import sequences
from nmlzip.theory.lengths import Integers, whole_numbers

MODELS: Final = (*sequences.MODELS, "ctw", "mdl")


def code_length(
    symbols: ArrayLike | bytes, *, model: str = "snml", order: int = 0, alphabet_size: int | None = None
) -> float:
    """The ideal length in bits of a sequence of whole numbers from 0, taken as one block.

    The alphabet has 256 symbols for `bytes`, and otherwise ends at the largest symbol, unless `alphabet_size` is given.
    For `ctw`, `order` is the depth. For `mdl` it is the highest order tried, and naming the winner is included.
    """
    if model not in MODELS:
        raise ValueError(f"there is no code length for model {model!r}; choose from {', '.join(MODELS)}")
    if order < 0:
        raise ValueError(f"the order must be 0 or more, not {order}")
    if isinstance(symbols, bytes | bytearray):
        symbols, alphabet_size = np.frombuffer(symbols, np.uint8), 256 if alphabet_size is None else alphabet_size
    sequence = whole_numbers(symbols, "a symbol")
    m = int(sequence.max(initial=0)) + 1 if alphabet_size is None else alphabet_size
    if model == "ctw":
        return _ctw_bits(sequence, m, order)
    if model == "mdl":
        lengths = [sequences.ideal_bits(name, sequence, m, k) for name in NAMES for k in range(order + 1)]
        return min(lengths) + math.log2(len(lengths))
    return sequences.ideal_bits(model, sequence, m, order)


def _ctw_bits(sequence: Integers, m: int, depth: int) -> float:
    if not 1 <= m <= 256 or depth > ctw.HIGHEST_DEPTH:
        raise ValueError(f"ctw takes from 1 to 256 symbols and orders up to {ctw.HIGHEST_DEPTH}; use snml or kt")
    if sequence.ndim != 1 or (sequence >= m).any():
        raise ValueError(f"the symbols must be a flat sequence of numbers from 0 to {m - 1}")
    return ctw.ideal_bits(sequence.astype(np.uint8), int(m), depth) if m > 1 else 0.0
