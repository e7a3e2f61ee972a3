"""The pieces that memoryless codes are made of. Each writes to an `Encoder`, or reads back from a `Decoder`."""

import math
from fractions import Fraction
from functools import cache, lru_cache
from typing import Final, TypeAlias

import numpy as np

from nmlzip.coding.coder import Decoder, Encoder
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import Pointer, State, Struct
from nmlzip.methods.base import Bytes
from nmlzip.theory.lengths import Integers
from nmlzip.theory.special import Floats

Coder: TypeAlias = Encoder | Decoder

_STIRLING_FROM: Final = 128
_EXPANSION_FROM: Final = 1000
_LONGEST_SUM: Final = 320  # below 1000 items, the later terms of C(r, 2) are under 1e-24

_KERNELS: Final = "nmlzip.exact.memoryless.kernel"
_URN: Final = Struct(
    symbols=Pointer("u1"),
    counts=Pointer("i8"),
    position="i8",
    shift="i8",
    removed="i8",
    is_data="i8",
    alphabet_size="i8",
    tables=("i4", 17 * 32),  # one table of `cumulative.py`, for up to 256 symbols
    starts=("i4", 64),
)
_SPLITS: Final = Struct(
    splits=Pointer("i8"),
    done="i8",
    below=Pointer("i8"),
    one_symbol=Pointer("f8"),
    two_symbols=Pointer("f8"),
    lower=Pointer("f8"),
    upper=Pointer("f8"),
)
_CHOICE: Final = Struct(weights=Pointer("f8"), index="i8")
_MIXTURE: Final = Struct(
    bits=Pointer("u1"), position="i8", shift="i8", coins=Pointer("f8"), posterior=Pointer("f8"), epochs=Pointer("i8")
)


def draw(coder: Coder, symbols: Bytes, counts: Integers, shift: int, *, removed: bool, is_data: bool = True) -> None:
    """Code symbols as draws from an urn that starts with these counts, and to which they may or may not return."""
    state = State(_URN, symbols=symbols, counts=counts, shift=shift, removed=removed, is_data=is_data)
    state["alphabet_size"] = len(counts)
    coder.run(Kernel(_KERNELS, "draw"), len(symbols) >> shift, state)


def choose(coder: Coder, weights: Floats, index: int) -> int:
    """Code one index, whose probability is in proportion to its positive weight."""
    state = State(_CHOICE, weights=weights, index=index)
    coder.run(Kernel(_KERNELS, "choose"), 1, state)
    return int(state["index"])


def toss(coder: Coder, bits: Bytes, shift: int, coins: Floats, prior: Floats) -> None:
    """Code bits by the Bayes mixture of the coins, none of which may be 0 or 1."""
    epochs = np.zeros(len(coins), np.int64)
    state = State(_MIXTURE, bits=bits, shift=shift, coins=coins, posterior=prior.copy(), epochs=epochs)
    coder.run(Kernel(_KERNELS, "toss"), len(bits) >> shift, state)


def code_nml_counts(coder: Coder, counts: Integers, n: int) -> Integers:
    """Code counts that add up to `n`, with the probability that NML gives all their arrangements together."""
    below = np.append(0, counts.cumsum())
    below[-1] = n
    one_symbol, two_symbols = _scaled_shtarkov_sums(n + 16)  # the kernel reads whole vectors
    scratch = {"lower": np.empty(n + 16), "upper": np.empty(n + 16)}
    splits = np.array(_splits(0, len(counts)), np.int64)
    state = State(_SPLITS, splits=splits, below=below, one_symbol=one_symbol, two_symbols=two_symbols, **scratch)
    coder.run(Kernel(_KERNELS, "split_counts"), len(counts) - 1, state)
    return np.diff(below)


def _splits(start: int, stop: int) -> list[int]:
    """Start, middle and stop of each range that halving the alphabet meets, parents first."""
    middle = (start + stop) // 2
    return [start, middle, stop, *_splits(start, middle), *_splits(middle, stop)] if stop - start > 1 else []


@lru_cache(maxsize=1)  # all of a stream's blocks but the last have one length
def _scaled_shtarkov_sums(length: int) -> tuple[Floats, Floats]:
    """`B_j(r) = C(r, j) r^r / (r! e^r)` for `j` = 1 and 2, from operations that round alike on every machine."""
    inverse = 1 / np.arange(1, length, dtype=np.float64)
    root = np.sqrt(inverse * (2 / math.pi))
    stirling = 1 + inverse * (1 / 12 + inverse * (1 / 288 - inverse * (139 / 51840 + inverse * (571 / 2488320))))
    one_symbol = np.append(1.0, root / (2 * stirling))
    sums = np.append(1.0, (1 + inverse * (1 / 12 + inverse / 288)) / root + (2 / 3 - inverse * (4 / 135)))
    for values, exact in zip((one_symbol, sums), _first_values(), strict=True):
        values[: len(exact)] = exact[:length]
    return one_symbol, one_symbol * sums


@cache
def _first_values() -> tuple[Floats, Floats]:
    """`B_1(r)` and `C(r, 2)` where their series are not yet accurate."""
    e = Fraction(math.e)
    one_symbol = [r**r * e.denominator**r / (math.factorial(r) * e.numerator**r) for r in range(_STIRLING_FROM)]
    r = np.arange(1, _EXPANSION_FROM)[:, None]
    terms = (np.maximum(r - np.arange(_LONGEST_SUM), 0) / r).cumprod(axis=1)
    return np.array(one_symbol), np.append(1.0, 1 + terms.cumsum(axis=1)[:, -1])
