"""Samples of parsed deflate streams, on which matchers are tried."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Final, NamedTuple

import numpy as np

from nmlzip.methods.packed.deflate import state as s
from nmlzip.methods.packed.deflate.running import Parsed, write_notes
from nmlzip.methods.packed.deflate.state import Matcher
from nmlzip.methods.packed.spans import Numbers

_TRIAL_OVERHEAD: Final = 1 << 11  # in tokens
_MOST_BATCHES: Final = 1 << 9  # of a stream that are looked at
_FEWEST_MATCHES: Final = 64  # after flushes, to conclude that the writer forgets there


class _Batch(NamedTuple):
    word: int
    fields: list[int]

    @property
    def first_token(self) -> int:
        return self.word + s.BATCH_FIELDS + self.fields[s.HEADER_WORDS]

    @property
    def stop(self) -> int:
        return self.first_token + self.fields[s.TOKENS]


def _batches(parsed: Parsed, job: Numbers) -> Iterator[_Batch]:
    word = int(job[s.WORD])
    for _ in range(_MOST_BATCHES):
        yield (batch := _Batch(word, parsed.script[word : word + s.BATCH_FIELDS].tolist()))
        if (word := batch.stop) == job[s.LAST_WORD]:
            return


def lengths_of_tokens(tokens: Numbers) -> Numbers:
    return np.where(tokens & 0xFFFF, np.minimum((tokens >> 16) - s.MATCH_INDEX, s.LONGEST), 1)


def _forgets(parsed: Parsed, job: Numbers) -> bool:
    """Whether no match reaches back past one of the first flushes."""
    pairs, matches = pairwise(_batches(parsed, job)), 0
    flushed = (batch for before, batch in pairs if before.fields[s.KIND] == s.STORED and not before.fields[s.BYTES])
    for batch in islice(flushed, 16):
        tokens = parsed.script[batch.first_token : batch.stop][: 1 << 10].astype(np.int64)
        lengths = lengths_of_tokens(tokens)
        if (tokens & 0xFFFF > np.cumsum(lengths) - lengths).any():
            return False
        matches += int(np.count_nonzero(lengths > 1))
    return matches >= _FEWEST_MATCHES


def _skip_half(parsed: Parsed, job: Numbers) -> None:
    """Make a job start at the last block of tokens that opens in its first half."""
    at, middle, opens = int(job[s.START]), (job[s.WORD] + job[s.LAST_WORD]) // 2, 1
    for batch in _batches(parsed, job.copy()):
        if batch.word > middle:
            return
        if opens and batch.fields[s.TOKENS]:
            job[[s.WORD, s.START]] = batch.word, at
        at, opens = at + batch.fields[s.BYTES], batch.fields[s.CLOSES]


class Sample:
    """Pieces of some streams, as streams of their own.

    A late piece is more typical than a stream's start. But it is no fair test of a writer that leaves positions out of
    its chains, or forgets them, since that depends on the tokens before it.
    """

    def __init__(self, parsed: Parsed, numbers: list[int], wanted: int, is_late: bool = False) -> None:
        scripts, tokens, jobs, words = [], [], parsed.jobs[numbers], 0
        self.forgets, self.block_tokens = _forgets(parsed, jobs[0]), 0
        for job in jobs:
            if is_late:
                _skip_half(parsed, job)
            left, size = wanted // len(jobs), 0
            for batch in _batches(parsed, job):
                count = min(batch.fields[s.TOKENS], left)
                tokens.append(parsed.script[batch.first_token :][:count].astype(np.int64))
                self.block_tokens = max(self.block_tokens, batch.fields[s.TOKENS] * (1 - batch.fields[s.IS_FINAL]))
                last_size = int(lengths_of_tokens(tokens[-1]).sum()) if count else batch.fields[s.BYTES]
                size, left = size + last_size, left - count
                if not left:
                    break
            scripts.append(script := parsed.script[job[s.WORD] : batch.first_token + count].copy())
            last = script[batch.word - job[s.WORD] :]
            last[[s.IS_FINAL, s.CLOSES, s.TOKENS, s.BYTES]] = 1, 1, count, last_size
            job[[s.STOP, s.WORD, s.LAST_WORD]] = job[s.START] + size, words, words + len(script)
            words += len(script)
        self._parsed = Parsed(parsed.plain, np.concatenate(scripts), jobs)
        self.tokens = np.concatenate(tokens)
        self._price = len(self.tokens) + _TRIAL_OVERHEAD
        self._results: dict[Matcher, tuple[int, int]] = {}

    @property
    def spent(self) -> int:
        """About how many tokens could have been coded in the time of the trials so far."""
        return self._price * len(self._results)

    def trial(self, matcher: Matcher) -> tuple[int, int]:
        """The size of the notes, and the misses."""
        if matcher not in self._results:
            self._parsed.jobs[:, s.MATCHER :] = matcher
            try:
                notes, misses = write_notes(self._parsed)
                self._results[matcher] = len(notes), misses
            except ValueError:  # too slow
                self._results[matcher] = self._price << 4, self._price
        return self._results[matcher]

    def miss_rate(self, matcher: Matcher) -> float:
        return self.trial(matcher)[1] / max(len(self.tokens), 1)

    def best_few(self) -> list[Matcher]:
        return sorted(self._results, key=self.trial)[:4]

    def is_exact(self, matcher: Matcher) -> bool:
        """The end of each piece may cause a miss."""
        return self.trial(matcher)[1] <= len(self.tokens) // 4096 + (len(self._parsed.jobs) + 1) // 2
