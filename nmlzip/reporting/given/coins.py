"""The codes for a class of coins, given earlier tosses. Those turn the prior into a posterior."""

import math
from functools import partial
from typing import Final

import numpy as np

from nmlzip.exact.memoryless.coins import ImpossibleDataError
from nmlzip.models.options import Options
from nmlzip.reporting.given.continuation import Continuation, Length
from nmlzip.reporting.given.markov import BY_DEFINITION, NO_BOUND, costs_after_counts
from nmlzip.theory import coins as theory
from nmlzip.theory import counts
from nmlzip.theory.special import Floats, log_sum

_POSTERIOR: Final = "the length is at most that under the best coin, plus -log of that coin's posterior weight"


def coin_code(continuation: Continuation, options: Options) -> Length:
    n, tosses = len(continuation), continuation.data
    earlier, earlier_ones = continuation.start, int(np.count_nonzero(continuation.symbols[: continuation.start]))
    members = np.array(options.coins) if options.coins else theory.grid(str(options.grid), theory.grid_size(n))
    before, own = theory.coin_bits(members, earlier, earlier_ones), theory.coin_bits(members, n, int(tosses.sum()))
    best = int((before + own).argmin())
    if before[best] + own[best] == math.inf:
        raise ImpossibleDataError("no coin of the class can give the given data and then this; add one between 0 and 1")
    fit_bits = float(before[best] - before.min() + own[best])
    complexity = theory.class_complexity(members, n, given=(earlier, earlier_ones))
    if options.model == "nml":
        costs = partial(costs_after_counts, continuation, "nml", fit_bits + complexity)
        return Length(fit_bits + complexity, costs, BY_DEFINITION, True, {"order": 0}, fit_bits, complexity, complexity)
    naming_bits = theory.naming_bits(members, options.prior) + (before - before.min())
    naming_bits += log_sum(-naming_bits)
    naming_bits = naming_bits.clip(0)
    if options.model == "bayes":
        bits = max(0.0, -log_sum(-naming_bits - own))
        costs = partial(_mixed_costs, members, naming_bits, tosses)
    else:
        named = int((naming_bits + own).argmin())
        bits = float(naming_bits[named] + own[named])
        costs = partial(_mixed_costs, members[named : named + 1], naming_bits[named : named + 1], tosses)
    if options.grid:  # it stands for all coins, so that is the fit to measure it against
        seen, more = continuation.counts
        fit_bits = max(0.0, counts.ml_bits(earlier + n, seen + more) - counts.ml_bits(earlier, seen))
        return Length(bits, costs, NO_BOUND, True, {"order": 0}, fit_bits)
    limit = float(naming_bits[best] + own[best])
    is_kept, bound_bits = counts.within(bits, limit), limit - fit_bits
    return Length(bits, costs, _POSTERIOR, is_kept, {"order": 0, "has_prior": True}, fit_bits, bound_bits, complexity)


def _mixed_costs(members: Floats, naming_bits: Floats, tosses: np.ndarray) -> Floats:
    lengths, ones = np.arange(1, len(tosses) + 1), tosses.cumsum(dtype=np.int64)
    mixed = np.full(len(tosses), -np.inf)
    for coin, bits in zip(members, naming_bits, strict=True):
        mixed = np.logaddexp2(mixed, -bits - theory.coin_bits(coin, lengths, ones))
    return np.diff(-mixed, prepend=0.0).clip(0)
