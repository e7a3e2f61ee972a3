"""Find what should not go to the mixer: DNA, samples, records, and files that are compressed already."""

from dataclasses import replace
from typing import Final

import numpy as np

from nmlzip.coding import watch
from nmlzip.detect.content import Kind, classify
from nmlzip.detect.copies.ranges import covered
from nmlzip.detect.dna import share_of_bases
from nmlzip.detect.noise import Noise
from nmlzip.detect.records.glance import may_be_records
from nmlzip.detect.samples.finding import guess_samples, stated_samples
from nmlzip.detect.tar import LONGEST_PADDING
from nmlzip.methods.base import Bytes, Copies
from nmlzip.methods.shared.geometry import SampleRange
from nmlzip.mix.coders import Dna, Records, Region, Samples, Stored
from nmlzip.mix.general import mixed_part
from nmlzip.mix.levels import Level, Sampling, shallow
from nmlzip.mix.pieces import far_or_huge
from nmlzip.mix.sample_recipes import encode_range
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options

_TRIAL_SHARE: Final = 96  # a trial takes one part in this many
_LONG_TRIAL_SHARE: Final = 12
_TRIAL_PLACES: Final = 4
_TRIAL_ROWS: Final = 8  # at each place, since a row is predicted from those above
_SMALLEST_TRIALS: Final = {True: 1 << 13, False: 1 << 15}  # of a stated layout, and of a guessed one
# The mixer goes on learning long after a trial ends, so a guess must beat it clearly, above all on single bytes.
_BYTE_MARGIN: Final = 0.9
_WIDE_MARGIN: Final = 0.97
_CLOSE: Final = 1.25  # the fastest model for samples is tried first, and the level's own only after a near miss
_SURPRISE: Final = 1.25  # times the mixer's rate in the trial
_MOSTLY: Final = 16  # a range is not searched if all but one part in this many is copied
# Guessing a layout is slow, so wrong guesses are rationed: one for this many times the smallest range guessed at.
_RATION: Final = 64
_ALWAYS_GUESSED: Final = 16  # times the smallest
_KEY_MULTIPLIER: Final = np.uint32(0x9E3779B1)
_REPEAT_WORTH: Final = 2  # how much the share of repeated strings may take off the mixer's size, and of doubt
_SOME_BASES: Final = 0.1  # between these shares of the bytes, a trial tells whether the DNA model pays
_MOSTLY_BASES: Final = 0.4
_DNA_TRIAL: Final = 1 << 17
_SMALLEST_TABLE_APART: Final = 1 << 19  # a smaller member of an archive stays with the others of its kind


def _trial_sample(samples: Bytes, located: SampleRange, share: int, places: int) -> Bytes:
    """One part in `share`, as whole rows or else whole frames, from evenly spread places."""
    wanted = max(len(samples) // share, _SMALLEST_TRIALS[located.is_stated])
    row = located.type.width * located.grid.row
    unit = row if 0 < _TRIAL_ROWS * places * row < len(samples) else located.type.width * located.grid.channels
    spacing = len(samples) // unit // places
    length = max(wanted // places // unit, min(_TRIAL_ROWS, spacing // 4), 1)
    if length >= spacing:
        return samples
    stretches = samples[: places * spacing * unit].reshape(places, spacing, unit)
    return stretches[:, (spacing - length) // 2 :][:, :length].ravel()


def _repeated_share(data: Bytes) -> float:
    """The share of the twelve-byte strings that occurred before, runs aside. A large sample is thinned by content."""
    words = data[: len(data) & -4].view("<u4")
    keys = (words[:-2] * _KEY_MULTIPLIER + words[1:-1]) * _KEY_MULTIPLIER + words[2:]
    is_chosen = (keys[1:] != keys[:-1]) & (keys[1:] * _KEY_MULTIPLIER <= 0xFFFFFFFF // (1 + (len(words) >> 16)))
    chosen = keys[1:][is_chosen]
    return 1 - len(np.unique(chosen)) / len(chosen) if len(chosen) else 0.0


class Search:
    """Looks at ranges of one block. Give it the longest first, since its guesses run out.

    A quick test may pass over a guess, but a header or a stated type always earns a trial, and code length decides.
    """

    def __init__(self, data: Bytes, level: Level, noise: Noise, copies: Copies) -> None:
        self._data, self._level, self._noise = data, shallow(level), noise
        self._smallest_guess = level.planning.smallest_guess
        self._guesses_left = 1 + len(data) // (_RATION * self._smallest_guess)
        self._copies = far_or_huge(copies)

    def within(self, file: Block, start: int, options: Options) -> Region | None:
        """The DNA, samples or noise in one file that lies at `start`, if they are better off without the mixer."""
        watch.current().check()
        size = len(file.data)
        copied = covered(self._copies.starts, self._copies.stops, start, start + size)
        if _MOSTLY * (size - copied) < size:
            return None
        tail = file.data[-LONGEST_PADDING:].tobytes()
        unpadded = start + size - len(tail) + len(tail.rstrip(b"\0"))
        is_noise = self._noise.fills(start, unpadded)  # then so are its ends, which share windows with other files
        located = stated_samples(file, options)
        if located is None and options.dtype is None:
            if not is_noise and self._is_dna(file.data):
                return Region(start, unpadded if unpadded > start else start + size, Dna())
            if options.given is None and self._are_records(file.data[: unpadded - start]):
                return Region(start, unpadded, Records(start))
            if self._may_guess(file.data, is_noise):
                located, self._guesses_left = guess_samples(file), self._guesses_left - 1
        if located is not None and (coder := self._as_samples(file.data, located, start)):
            self._guesses_left += not located.is_stated
            return Region(start + located.start, start + located.stop, coder)
        return Region(start, unpadded, Stored()) if is_noise else None

    def _is_dna(self, data: Bytes) -> bool:
        if (share := share_of_bases(data)) < _SOME_BASES or share > _MOSTLY_BASES:
            return share > _MOSTLY_BASES
        from nmlzip.mix.dna import encode_dna

        trial = data[len(data) // 2 :][:_DNA_TRIAL] if len(data) > 2 * _DNA_TRIAL else data
        as_dna = encode_dna(trial, self._level, None)
        return as_dna is not None and as_dna.coded.size < mixed_part(trial, self._level, None).coded.size

    def _are_records(self, data: Bytes) -> bool:
        is_alone = 2 * len(data) > len(self._data) or len(data) >= _SMALLEST_TABLE_APART
        return is_alone and len(data) >= self._level.planning.smallest_table and may_be_records(data)

    def _may_guess(self, data: Bytes, is_noise: bool) -> bool:
        is_large = len(data) >= _ALWAYS_GUESSED * self._smallest_guess
        if len(data) < self._smallest_guess or not (is_large or self._guesses_left > 0):
            return False
        # A bright image has no control bytes, and passes for text.
        return is_large or (
            not is_noise if len(data) == len(self._data) else not is_noise and classify(data) is Kind.BINARY
        )

    def _as_samples(self, file: Bytes, located: SampleRange, start: int) -> Samples | None:
        samples = file[located.start : located.stop]
        trial = _trial_sample(samples, located, _TRIAL_SHARE, _TRIAL_PLACES)
        margin = 1 if located.is_stated else _BYTE_MARGIN if located.type.width == 1 else _WIDE_MARGIN
        mixed = margin * mixed_part(trial, self._level, None).coded.size
        ratio = encode_range(trial, located, Sampling.QUICK).size / mixed
        if self._level.sampling is not Sampling.QUICK and 1 <= ratio < _CLOSE:
            ratio = encode_range(trial, located, self._level.sampling).size / mixed
        if ratio >= 1:
            return None
        # A trial cannot see that strings come again from far away, as the corners of a mesh do. The mixer can.
        unseen = _repeated_share(samples) - _repeated_share(trial) if len(trial) < len(samples) else 0
        # Nor does it see all the values: a few odd ones can change how all floats are coded.
        coder = Samples(located, start, _SURPRISE * mixed / margin / len(trial))
        if ratio <= 1 - _REPEAT_WORTH * unseen:
            return coder
        # See how fast the mixer catches up in a longer trial, and suppose that it gains as much again on the whole.
        trial = _trial_sample(samples, located, _LONG_TRIAL_SHARE, 1)
        later = encode_range(trial, located, Sampling.QUICK).size / mixed_part(trial, self._level, None).coded.size
        return replace(coder, mixer_rate=0) if later + max(later - ratio * margin, 0) >= 1 else coder
