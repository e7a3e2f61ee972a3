"""Try the forms of a column of numbers on the sample, and keep the one with the shortest code."""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.detect.records import search_state as s
from nmlzip.detect.records.forms import Form, Grid, Sum, fitted_sums, form_of, round_grid
from nmlzip.detect.records.sample import NOTHING, Feature, Growth, Sample
from nmlzip.methods.base import Numbers
from nmlzip.methods.records import columns as c

_SCREENED: Final = 1 << 11  # cells, on which the forms are first compared without contexts
_CLASS_BITS: Final = 6.0  # to name a class, before anything is known
_RECALL_GAIN: Final = 0.85  # a key must bring the errors down to this share of their bits
_ALL_STEPS: Final = 13


class Trial(NamedTuple):
    bits: float
    form: Form
    growths: list[Growth]
    depth: int


def _predictions(
    sample: Sample, column: int, unit: int, others: list[int], features: list[Feature]
) -> tuple[Feature, dict[Sum, Numbers]]:
    """The key by which the column is best recalled, and each sum that is worth a trial."""
    scorer, span = sample.scorer, sample.span(column)
    places, numbers = sample.places[span], sample.history[c.NUMBER, span]
    own, recalled, count = Feature(column, c.NUMBER), Feature(column, c.RECALLED), len(places)
    distances = scorer.recall(numbers, 0, len(features))[1]
    distances[[feature.blur > 0 or feature.column == column for feature in features]] = distances[0]
    key = int(distances.argmin()) if distances.min() < _RECALL_GAIN * distances[0] else 0
    scorer.recall(numbers, key, key + 1)
    registers = {recalled: scorer.values[:count].copy()}
    terms = [Feature(other, kind) for other in (column, *others) for kind in (c.NUMBER, c.STEP)]
    some = np.flatnonzero(sample.history[c.CELL, span] >= c.LOWEST)[1:]
    some = some[np.arange(min(len(some), s.FIT_ROWS)) * len(some) // min(len(some), s.FIT_ROWS)]
    rows = np.vstack([numbers[some], sample.gather(terms, places[some])] + [registers[recalled][some]] * (key > 0))
    sums = [Sum(), Sum(((own, 1),))] + [Sum(((recalled, 1),))] * (key > 0)
    sums += fitted_sums(scorer, rows, [*terms, recalled], unit)
    for term in {term for each in sums for term, _ in each.terms} - {recalled}:
        registers[term] = sample.gather([term], places)[0].copy()
    return features[key], {each: each.of([registers[term] for term, _ in each.terms], count) for each in sums}


def _trial(sample: Sample, form: Form, features: int, rounds: int) -> Trial:
    """First the class, in a context of its own. Then the very value, if that comes again."""
    scorer, count = sample.scorer, len(form.classes)
    coarse = scorer.grow(form.classes, _CLASS_BITS, features, rounds)
    open_bits, schema_bits = int(form.open_bits.sum()), form.schema_bits * sample.share
    if 16 * open_bits < coarse.bits:
        return Trial(coarse.bits + open_bits + schema_bits, form, [coarse], 1)
    fine = scorer.grow(form.exact, scorer.costs[:count] + form.open_bits, features, rounds)
    depth = _ALL_STEPS if fine.bits < 0.98 * (coarse.bits + open_bits) else 1
    return Trial(fine.bits + schema_bits, form, [coarse, fine], depth)


def best_form(
    sample: Sample, column: int, plain: Grid, others: list[int], features: list[Feature]
) -> tuple[Feature, Trial]:
    """The key, if the form needs one, and the form. `others` may be terms, and `features` may get one more."""
    scorer, span = sample.scorer, sample.span(column)
    cells = sample.history[c.CELL, span]
    key, predictions = _predictions(sample, column, plain.unit, others, features)
    is_number = cells >= c.LOWEST
    numbers = cells[is_number]
    rounded = round_grid(np.unique(numbers[:: len(numbers) // 512 + 1]), plain)
    some = np.flatnonzero(is_number | (2 * len(numbers) > len(cells)))
    some = some[np.arange(min(len(some), _SCREENED)) * len(some) // min(len(some), _SCREENED)]
    some = some if is_number[some].any() else np.flatnonzero(is_number)
    alone = [
        _trial(sample, form_of(scorer, cells[some], grid, total, predicted[some]), 1, 0)
        for total, predicted in predictions.items()
        for grid in filter(None, (plain, rounded))
    ]
    alone.sort(key=lambda trial: trial.bits)
    # The value itself does badly alone, but is often the one that other fields determine.
    best, rival = alone[0], next(trial for trial in alone if not trial.form.sum.terms)
    if rival is best or 8 * best.bits < len(some) or 8 * rival.growths[-1].distinct > 7 * len(some):
        rival = alone[1] if alone[1].bits < 1.1 * best.bits else best
    finalists = dict.fromkeys((trial.form.grid, trial.form.sum) for trial in (best, rival))
    forms = [form_of(scorer, cells, grid, total, predictions[total]) for grid, total in finalists]
    if any(form.grid.radix for form in forms):
        sample.history[c.PLACES, span] = next(form.places for form in forms if form.grid.radix)
        features.append(Feature(column, c.PLACES))
        sample.gather(features, sample.places[span], s.GATHER_KEYS)
    best = min((_trial(sample, form, len(features), s.MOST_ROUNDS) for form in forms), key=lambda trial: trial.bits)
    return key if any(term.kind == c.RECALLED for term, _ in best.form.sum.terms) else NOTHING, best
