"""Choose each column's form and the fields that predict it, by the length of a sample's code."""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding import watch
from nmlzip.detect.records import search_state as s
from nmlzip.detect.records.forms import Grid
from nmlzip.detect.records.sample import HEAD, NOTHING, POSITION, Feature, Growth, Sample
from nmlzip.detect.records.splitting import Split
from nmlzip.detect.records.state import ENTRIES, FIRST_NUMBER, NUMBERS, UNIT
from nmlzip.detect.records.trials import best_form
from nmlzip.methods.base import Numbers
from nmlzip.methods.records import columns as c
from nmlzip.methods.records.schema import LARGEST

_FEWEST_CHANGES: Final = 12  # a column with fewer in the sample is not worth a search
_NEAREST_CONTEXTS: Final = 18  # columns
_NEAREST_TERMS: Final = 40
_FEATURE_BITS: Final = 16  # about what one takes in the schema
_DISCOUNT: Final = 0.45  # for a sample that is a tiny share of the whole
_FEW_VALUES: Final = 24  # a column with more is also offered blurred
_OWN: Final = 2  # the place of the cell above among the features
_NEW: Final = c.LOWEST - 1  # stands for any string that has not come before

Context = list[int]  # places among a column's candidate features


class Effort(NamedTuple):
    sample: int  # cells
    longest: int  # of one column
    columns: int  # that get a search
    contexts: int  # of a column
    spares: int  # of those, for features that lost narrowly


class _Chooser:
    def __init__(self, split: Split, effort: Effort) -> None:
        self._effort, self._sample, self.table = (
            effort,
            Sample(split, effort.sample, effort.longest),
            _plain_table(split),
        )
        self._scorer, share = self._sample.scorer, self._sample.share
        self._scorer.state["least_gain"] = _FEATURE_BITS * (1 + share) / 2
        self._scorer.state["discount"] = _DISCOUNT * (1 - share)
        self._offers: dict[int, list[Feature]] = {}

    def worth_searching(self) -> list[int]:
        changes = self._sample.changes
        ranked = np.argsort(-changes, kind="stable")[: self._effort.columns]
        return sorted(ranked[changes[ranked] >= _FEWEST_CHANGES].tolist())

    def _offered(self, column: int) -> list[Feature]:
        """The ways in which a column can be a context."""
        if column not in self._offers:
            offers = self._offers[column] = [Feature(column, c.CELL)]
            numbers = self._sample.history[c.NUMBER, self._sample.span(column)]
            ordered = np.sort(numbers[:: len(numbers) // 256 + 1])
            if np.count_nonzero(np.diff(ordered)) > _FEW_VALUES:
                low, median, high = (int(ordered[len(ordered) * at // 16]) for at in (1, 8, 15))
                blur = c.MAGNITUDE if high - median > 8 * (median - low) else max((high - low).bit_length() - 4, 1)
                offers.append(Feature(column, c.NUMBER, blur))
        return self._offers[column]

    def choose(self, column: int) -> None:
        sample, row, span = self._sample, self.table[column], self._sample.span(column)
        cells, neighbours = sample.history[c.CELL, span], sample.neighbours(column)
        is_numeric = int(np.count_nonzero(cells >= c.LOWEST)) >= _FEWEST_CHANGES
        features = [NOTHING, POSITION, *self._offered(column), Feature(column, c.EARLIER)]
        features += [Feature(column, c.STEP), Feature(column, c.STEP, c.MAGNITUDE)] * is_numeric
        features += [feature for other in neighbours[:_NEAREST_CONTEXTS] for feature in self._offered(other)]
        del features[s.MOST_CANDIDATES - 2 * c.MOST_CONTEXTS - 3 :]
        sample.gather(features, sample.places[span], s.GATHER_KEYS)
        if is_numeric:
            key, growths, residuals = self._choose_form(column, neighbours, features)
        else:
            symbols, naming = np.where(sample.is_new[span], _NEW, cells), int(row[c.ENTRIES]).bit_length()
            key, growths, residuals = NOTHING, [self._scorer.grow(symbols, naming, len(features), s.MOST_ROUNDS)], cells
            row[c.LIKE] = self._likeness(column, neighbours)
        contexts = self._contexts(growths, len(cells))
        guess, hits = self._guess(residuals, contexts, len(features))
        if is_numeric and row[c.TERMS] and 8 * hits < 7 * len(cells):
            by_value, value_hits = self._guess(cells, contexts, len(features))
            guess, row[c.GUESSES_VALUE] = by_value if value_hits > hits else guess, value_hits > hits
        _write_sets(row, [key], *([features[at] for at in each] for each in (guess, *contexts)))

    def _likeness(self, column: int, neighbours: list[int]) -> int:
        """The column whose string most often begins as this one's new strings do."""
        sample, span = self._sample, self._sample.span(column)
        new = span.start + np.flatnonzero(sample.is_new[span])[: s.FIT_ROWS]
        if len(new) < _FEWEST_CHANGES:
            return c.register(column, c.CELL)
        others = [column, *(other for other in neighbours if self.table[other, c.ENTRIES] > 1)][: s.MOST_CANDIDATES]
        heads = sample.gather([Feature(other, HEAD) for other in others], sample.places[new])
        alike = np.count_nonzero(heads == sample.history[HEAD, new], axis=1)
        alike[0] += len(new) // 8
        return c.register(others[int(alike.argmax())], c.CELL)

    def _choose_form(
        self, column: int, neighbours: list[int], features: list[Feature]
    ) -> tuple[Feature, list[Growth], Numbers]:
        """Returns the key, the search for its contexts, and the residuals."""
        sample, row, span = self._sample, self.table[column], self._sample.span(column)
        others = [other for other in neighbours if self.table[other, c.HAS_NUMBERS]][:_NEAREST_TERMS]
        plain = Grid(int(row[c.UNIT]), int(row[c.BIAS]))
        key, (bits, form, growths, depth) = best_form(sample, column, plain, others, features)
        terms = [field for term, coefficient in form.sum.terms for field in (term.register, coefficient)]
        row[c.UNIT : c.TERMS] = *form.grid, *form.classing, depth, form.constant, form.sum.precision
        row[c.TERMS : c.FEATURES] = terms + [0] * (2 * c.MOST_TERMS - len(terms))
        cells = sample.history[c.CELL, span]
        sample.history[c.RESIDUAL, span] = residuals = np.where(cells >= c.LOWEST, cells - form.predictions, cells)
        if form.grid.radix:
            self._offered(column).append(Feature(column, c.PLACES))
        if terms and 8 * bits > len(cells):
            is_few = growths[-1].distinct < 4 * _FEW_VALUES
            self._offered(column).append(Feature(column, c.RESIDUAL, 0 if is_few else c.MAGNITUDE))
        return key, growths, residuals

    def _contexts(self, growths: list[Growth], count: int) -> list[Context]:
        """Each growth's contexts, from the shortest. Before them come features that lost narrowly, for the mixer."""
        chains = [growth.chosen[: at + 1] for growth in growths for at in range(len(growth.chosen))]
        contexts = [each for at, each in enumerate(chains) if set(each) not in map(set, chains[:at])]
        while len(contexts) > self._effort.contexts:
            del contexts[len(contexts) // 2 - 1]
        growth = growths[0]
        alone, beside_best = np.minimum(growth.scores[:2], 1e9)
        merits = alone / 4 + np.minimum(beside_best, -alone / 8)
        useful = np.flatnonzero((alone < -growth.bits / 32) & (4 * growths[-1].bits > count))
        spares = [[at] for at in useful[np.argsort(merits[useful], kind="stable")].tolist() if [at] not in contexts]
        return spares[: min(self._effort.spares, self._effort.contexts - len(contexts))] + contexts

    def _guess(self, symbols: Numbers, contexts: list[Context], features: int) -> tuple[Context, int]:
        """The context in which a symbol most often repeats the last, and how often. The empty one is quickest."""
        candidates = [[0], *contexts, [_OWN], *([context[-1]] for context in contexts if len(context) > 1)]
        keys = self._scorer.keys(features + len(candidates), len(symbols))
        for at, context in enumerate(candidates, features):
            keys[at] = keys[context[0]]
            for feature in context[1:]:
                keys[at] = keys[at] * 0x2F0B4C47 + keys[feature]
        hits = self._scorer.recall(symbols, features, len(keys))[0]
        hits[0] += 2 + (len(symbols) - hits[0]) // 32
        return candidates[int(hits.argmax())], int(hits.max())


def _write_sets(row: Numbers, key: list[Feature], guess: list[Feature], *contexts: list[Feature]) -> None:
    """The last contexts matter most, so they are the first to get room for their features."""
    features: list[Feature] = []

    def bits(context: list[Feature]) -> int:
        new = [feature for feature in context if feature not in features and feature != NOTHING]
        if len(features) + len(new) > c.MOST_FEATURES:
            return 0
        features.extend(new)
        return sum(1 << features.index(feature) for feature in context if feature != NOTHING)

    row[c.KEY], row[c.GUESS] = bits(key), bits(guess)
    sets = list(filter(None, map(bits, reversed(contexts))))[::-1]
    row[c.CONTEXTS : c.CONTEXTS + len(sets)] = sets
    fields = [field for feature in features for field in (feature.register, feature.blur)]
    row[c.FEATURES : c.FEATURES + len(fields)] = fields


def _plain_table(split: Split) -> Numbers:
    """What a column gets without a search: a number is predicted by the last, and a string set beside the last."""
    found, table = split.columns, np.zeros((len(split.columns), c.FIELDS), np.int64)
    own, has_numbers, unit = c.REGISTERS * np.arange(1, len(table) + 1), found[:, NUMBERS] > 0, found[:, UNIT]
    table[:, : c.ENTRIES] = found[:, : c.ENTRIES] * has_numbers[:, None]
    table[:, c.ENTRIES], table[:, c.HAS_NUMBERS] = found[:, ENTRIES], has_numbers
    table[:, c.UNIT] = unit = np.where((unit > 0) & (unit <= LARGEST) & (found[:, NUMBERS] > 4), unit, 1)
    table[:, c.BIAS] = -found[:, FIRST_NUMBER] % unit
    table[has_numbers, c.BELOW], table[has_numbers, c.DEPTH] = 14, 2
    table[:, c.TERMS], table[:, c.TERMS + 1] = (own + c.NUMBER) * has_numbers, has_numbers
    table[:, c.LIKE] = own + c.CELL
    return table


def choose_models(split: Split, effort: Effort) -> Numbers:
    """A schema's columns."""
    chooser = _Chooser(split, effort)
    for column in chooser.worth_searching():
        watch.current().check()
        chooser.choose(column)
    return chooser.table
