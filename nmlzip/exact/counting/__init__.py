"""How often contexts and symbols occur in a block, and what KT would cost there, without coding it."""

from functools import cache
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import watch
from nmlzip.exact.alphabets import Alphabet
from nmlzip.kernels.calling import Kernel
from nmlzip.methods.base import Bytes
from nmlzip.models.cutting import Block
from nmlzip.theory.lengths import Histogram, Integers, tally
from nmlzip.theory.regret import PSEUDOCOUNTS
from nmlzip.theory.sequences import Counts
from nmlzip.theory.special import Floats, log_gamma, phi

QUICK_ORDERS: Final = 3  # one pass counts orders 0, 1 and 2
_COMMON: Final = 1 << 11  # counts below this are tallied, and the few above it are listed
KINDS: Final = 2 * QUICK_ORDERS  # kind 2k is the totals of order k, and kind 2k + 1 its cells
_PRIORS: Final = np.array([[256], [1]]) * PSEUDOCOUNTS["kt"]
_LOG_GAMMA_PRIORS: Final = log_gamma(_PRIORS)
_KERNEL: Final = Kernel("nmlzip.exact.counting.kernel", "tally_counts")


class Tally(NamedTuple):
    common: Integers  # common[kind, c] is how many counts of that kind equal c
    rare: Integers
    rare_kinds: Integers

    def histogram(self, kind: int) -> Histogram:
        small = np.flatnonzero(self.common[kind, 1:]) + 1
        rare, frequency = np.unique(self.rare[self.rare_kinds == kind], return_counts=True)
        return Histogram(np.concatenate([small, rare]), np.concatenate([self.common[kind, small], frequency]))


class Limits(NamedTuple):
    """KT at one order on bytes. `ideal_bits <= ml_bits + bound_bits` is proven."""

    ideal_bits: float
    ml_bits: float
    bound_bits: float


def histograms(block: Block, alphabet: Alphabet, order: int) -> tuple[Histogram, Histogram]:
    """Of how often each visited context occurs, and of how often each symbol does in each context."""
    if order >= QUICK_ORDERS:
        totals, cells = _count_by_sorting(alphabet.symbols(block.data), order)
        return tally(totals), tally(cells)
    counted = {} if block.counted is None else block.counted
    if alphabet not in counted:
        counted[alphabet] = _tally(alphabet.symbols(block.data))
    return counted[alphabet].histogram(2 * order), counted[alphabet].histogram(2 * order + 1)


def _count_by_sorting(symbols: Bytes, order: int) -> Counts:
    """Pack each context and its symbol into one integer. A context must fit in 64 bits."""
    bits = int(symbols.max()).bit_length()
    keys: NDArray[Any] = np.zeros(len(symbols), np.uint32 if bits * (order + 1) <= 32 else np.uint64)
    for lag in range(order, 0, -1):
        watch.current().check()
        keys <<= bits
        keys[lag:] |= symbols[:-lag]
    if bits * (order + 1) > 64:  # number the contexts, to make room for the symbol
        keys = np.unique(keys, return_inverse=True)[1].astype(np.uint64)
        watch.current().check()
    keys <<= bits
    keys |= symbols
    keys.sort()
    return Counts(_run_lengths(keys >> bits), _run_lengths(keys))


def _run_lengths(keys: NDArray[Any]) -> Integers:
    watch.current().check()
    return np.diff(np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]])))


def kt_limits(data: Bytes) -> list[Limits]:
    """KT's figures at orders 0, 1 and 2. It allocates `len(data)` bytes and about a megabyte."""
    common, rare, rare_kinds = _tally(data)
    sums = np.einsum("kc,fc->kf", common.astype(np.float64), _common_terms()[:, : common.shape[1]])
    if len(rare):
        np.add.at(sums, rare_kinds, _terms(rare).T)
    return [
        Limits(normalisers - weights, max(0.0, total_phi - cell_phi), worst)
        for (total_phi, normalisers, _, worst), (cell_phi, _, weights, _) in sums.reshape(QUICK_ORDERS, 2, -1).tolist()
    ]


def _terms(counts: Integers) -> Floats:
    """What a count adds to the likelihood, to KT's length as a total and as a cell, and to KT's bound."""
    as_total, as_cell = log_gamma(_PRIORS + counts) - _LOG_GAMMA_PRIORS
    return np.array([phi(counts), as_total, as_cell, as_total - as_cell])  # a constant sequence is KT's worst


@cache
def _common_terms() -> Floats:
    return _terms(np.arange(_COMMON))


def new_tally(n: int) -> tuple[Integers, Integers]:
    """What the kernels' `record` fills: `Tally.common`, and a list of rare counts that starts with its length."""
    return np.zeros((KINDS, min(n + 1, _COMMON)), np.int64), np.zeros(1 + KINDS * n // _COMMON, np.int64)


def _tally(symbols: Bytes) -> Tally:
    common, rare = new_tally(len(symbols))
    listed = _KERNEL(symbols, np.empty_like(symbols), np.zeros(258 * 256, np.uint32), common, common.shape[1], rare)
    return Tally(common, *np.divmod(rare[1 : 1 + listed], KINDS))
