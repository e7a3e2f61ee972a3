"""`selection`: MDL chooses a Markov source's order."""

from functools import partial
from typing import Final

import numpy as np

from nmlzip.rendering.document import Plot
from nmlzip.reporting.experiments.outcome import LENGTH, Column, Outcome, Results
from nmlzip.reporting.experiments.rates import draw_rates, rates_results, success_rates
from nmlzip.theory import counts, sequences
from nmlzip.theory.lengths import Integers
from nmlzip.theory.selection import second_level_nml
from nmlzip.theory.special import Floats

_ENUMERATED_LENGTHS: Final = (4, 8, 10, 16)
_ENUMERATED_ORDER: Final = 2
_TRUE_ORDER: Final = 2
_CHANCE_OF_ONE: Final = np.array([0.3, 0.7, 0.55, 0.4])  # after 00, 01, 10 and 11
_MAX_ORDER: Final = 4
_SOURCE_LENGTHS: Final = (16, 64, 256, 1024, 4096)


def selection(trials: int, seed: int) -> Outcome:
    enumerated = {n: second_level_nml(n, _ENUMERATED_ORDER) for n in _ENUMERATED_LENGTHS}
    sources = _markov_sources(np.random.default_rng(seed), trials)
    rates = success_rates(_TRUE_ORDER, _SOURCE_LENGTHS, lambda n: map(_order_lengths, sources[:, :n]))
    columns = [
        LENGTH,
        *(Column(f"log_c_order_{order}", f"log C, order {order}") for order in range(_ENUMERATED_ORDER + 1)),
        Column("log_normaliser", "log D"),
        Column("fnml_total_probability_order_1", "fNML total, order 1"),
    ]
    rows = [
        (n, *found.complexities, found.log_normaliser, found.factorised_totals[1]) for n, found in enumerated.items()
    ]
    note = "The factorised score fNML hands out less than probability 1 in all, so it is not NML."
    title = f"Orders chosen, by KT's length, for {trials:,} seeded binary sources of order {_TRUE_ORDER}"
    return Outcome(
        "MDL picks the order with the shortest code. Normalising the best of K + 1 NML codes gives a second-level NML, "
        "whose cost log D lies between 0 and log(K + 1) and does not change which order wins.",
        [
            Results("second_level", "The second-level NML over all binary sequences, in bits", columns, rows, note),
            rates_results(title, rates),
        ],
        [Plot("How often the true order is found", "", partial(draw_rates, rates))],
        holds=all(1 <= 2**found.log_normaliser <= _ENUMERATED_ORDER + 1 for found in enumerated.values()),
    )


def _markov_sources(rng: np.random.Generator, trials: int) -> Integers:
    sources, context = np.empty((trials, max(_SOURCE_LENGTHS)), np.int64), np.zeros(trials, np.int64)
    for column in sources.T:
        column[:] = rng.random(trials) < _CHANCE_OF_ONE[context]
        context = (2 * context + column) % len(_CHANCE_OF_ONE)
    return sources


def _order_lengths(symbols: Integers) -> tuple[Floats, Floats]:
    """The code's length and the best fit's, at each order."""
    found = [sequences.count(symbols, 2, order) for order in range(_MAX_ORDER + 1)]
    lengths = [counts.dirichlet_bits("kt", totals, cells, 2) for totals, cells in found]
    return np.array(lengths), np.array([counts.ml_bits(totals, cells) for totals, cells in found])
