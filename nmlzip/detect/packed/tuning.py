"""Choose the matcher for each deflate stream, by coding samples of its tokens.

Streams whose containers give the same hint are taken in groups, and a group first tries what suited the one before. So
an archive of one writer costs a few short trials. The search for a better matcher has a budget, which the data earns.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Final

import numpy as np

from nmlzip.detect.packed import writers
from nmlzip.detect.packed.marks import WINDOW_SHIFT
from nmlzip.detect.packed.sampling import Sample, lengths_of_tokens
from nmlzip.methods.packed.deflate import state as s
from nmlzip.methods.packed.deflate.running import Parsed
from nmlzip.methods.packed.deflate.state import Matcher
from nmlzip.methods.packed.spans import Numbers

# All of these count tokens.
_SMALLEST_GROUP: Final = 1 << 13
_LARGEST_GROUP: Final = 1 << 18
_SMALL_SAMPLE: Final = 1 << 11
_FULL_SAMPLE: Final = 3 << 11  # enough to fill the window, without which zlib's levels look alike
_LARGEST_SAMPLE: Final = 1 << 14
_FIRST_BUDGET: Final = 1 << 18
_BUDGET_SHARE: Final = 4
_MOST_PIECES: Final = 8


def _dialects(sample: Sample, hint: int) -> list[writers.Changes]:
    """The likeliest first, by the lengths and distances of the sample's matches."""
    distances, lengths = sample.tokens & 0xFFFF, lengths_of_tokens(sample.tokens)
    matches, farthest = lengths[distances > 0], int(distances.max(initial=0))
    dialects = [*writers.WITH_SHORT_MATCHES]
    if 64 * np.count_nonzero(matches == s.SHORTEST) <= len(matches):
        is_filtered = bool(matches.min(initial=s.LONGEST) >= 6)
        others = [*[writers.FILTERED] * is_filtered, *writers.WITHOUT_SHORT_MATCHES]
        dialects = dialects + others if (matches == s.SHORTEST).any() else others + dialects
    if farthest > Matcher().reach:
        return sorted(dialects, key=lambda dialect: dialect["reach"] < s.WINDOW)
    margin, window = s.WINDOW - Matcher().reach, s.WINDOW >> (hint >> WINDOW_SHIFT & 7)
    if lengths.sum() > 4 * (needed := 1 << (farthest + margin - 1).bit_length()) and len(matches) > 256:
        window = min(window, needed)
    return [dialect | {"reach": max(window, 512) - margin} if dialect["first"] else dialect for dialect in dialects]


def _variations(sample: Sample, hint: int) -> Iterator[Iterable[writers.Changes]]:
    """Sets of changes, of which the best is kept before the next set is tried."""
    dialects = _dialects(sample, hint)
    # zlib's hash has one bit more than the count of tokens in its blocks.
    bits = sample.block_tokens.bit_length() + 1
    is_counted = sample.block_tokens >= 127 and sample.block_tokens + 1 == 1 << bits - 1
    memories = [{"hash_bits": min(bits, s.MOST_HASH_BITS)}] * is_counted
    yield [dialects[0] | writers.EFFORTS[hint & 3]]
    if not (sample.tokens & 0xFFFF > 1).any():
        yield [writers.NO_MATCHES, writers.ONLY_RUNS]
    yield memories
    yield dialects
    yield writers.EFFORTS
    yield [*dialects, *memories]
    yield [{"hash_bits": 16}]


def _search(sample: Sample, hint: int, best: Matcher, budget: int) -> Matcher:
    for changes in _variations(sample, hint):
        for matcher in [best._replace(**change) for change in changes]:
            if sample.is_exact(best) or sample.spent > budget:
                return best
            best = min(best, matcher, key=sample.trial)
    return best


class _Tuner:
    def __init__(self, parsed: Parsed) -> None:
        self._parsed, self._budget = parsed, _FIRST_BUDGET
        self.weights: list[int] = (parsed.jobs[:, s.LAST_WORD] - parsed.jobs[:, s.WORD]).tolist()
        self._cost = 0.0  # of a token, when the last search ended

    def _sample(self, group: list[int], size: int, is_late: bool = False) -> Sample:
        heaviest = sorted(group, key=self.weights.__getitem__, reverse=True)[:_MOST_PIECES]
        count = int(np.searchsorted(np.cumsum([self.weights[at] for at in heaviest]), size)) + 1
        return Sample(self._parsed, sorted(heaviest[:count]), size, is_late)

    def choose(self, group: list[int], weight: int, hint: int, before: Matcher | None) -> Matcher:
        """A small sample serves to try many matchers, and a full one to tell apart those that both suit it."""
        self._budget += weight // _BUDGET_SHARE
        small = self._sample(group, _SMALL_SAMPLE)
        best = before or Matcher()._replace(**_dialects(small, hint)[0], **writers.EFFORTS[hint & 3])
        best = best._replace(forgets=int(small.forgets))
        if before is None or small.trial(best)[0] > 1.5 * self._cost * len(small.tokens):
            best = _search(small, hint, best, self._budget)
            self._cost = 0 if small.is_exact(best) else small.trial(best)[0] / len(small.tokens)
        self._budget -= small.spent
        if weight > _FULL_SAMPLE and (best != before or weight > _LARGEST_GROUP):
            size = min(max(weight // 16, _FULL_SAMPLE), _LARGEST_SAMPLE)
            full = self._sample(group, size, is_late=not (best.inserts or best.forgets))
            if small.is_exact(best) or full.miss_rate(best) > 2 * small.miss_rate(best):  # or it was not typical
                best = _search(full, hint, best, self._budget)
            elif self._budget > 0:
                best = min(small.best_few(), key=full.trial)
            self._budget -= full.spent
        return best


def choose_matchers(parsed: Parsed, hints: list[int]) -> Numbers:
    """A row of settings for each stream."""
    tuner, chosen, alike = _Tuner(parsed), np.empty((len(hints), len(Matcher._fields)), np.int64), defaultdict(list)
    for number, hint in enumerate(hints):
        alike[hint].append(number)
    for hint, numbers in sorted(alike.items(), key=lambda item: -sum(tuner.weights[at] for at in item[1])):
        before, wanted, group, weight = None, _SMALLEST_GROUP, [], 0
        for number in numbers:
            group.append(number)
            weight += tuner.weights[number]
            if weight >= wanted or number == numbers[-1]:
                chosen[group] = matcher = tuner.choose(group, weight, hint, before)
                wanted = min(2 * wanted, _LARGEST_GROUP) if matcher == before else _SMALLEST_GROUP
                before, group, weight = matcher, [], 0
    return chosen
