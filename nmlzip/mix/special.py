"""Find what should not go to the mixer: DNA, samples, and files that are compressed already."""

from typing import Final

from nmlzip.coding import watch
from nmlzip.detect.content import Kind, classify
from nmlzip.detect.dna import looks_like_dna
from nmlzip.detect.samples.finding import find_samples
from nmlzip.detect.samples.headers import read_header
from nmlzip.detect.scan import HUGE_REPEAT, Scan
from nmlzip.detect.tar import LONGEST_PADDING
from nmlzip.methods.base import Bytes
from nmlzip.methods.shared.geometry import SampleRange
from nmlzip.mix.coders import Dna, Noise, Region, Samples
from nmlzip.mix.general import mixed_part
from nmlzip.mix.levels import LEVELS, Sampling, for_trials
from nmlzip.mix.sample_recipes import encode_range
from nmlzip.models.base import HEAD_SIZE, Block
from nmlzip.models.options import Options

_TRIAL_SHARE: Final = 96  # a trial takes one part in this many
_TRIAL_PLACES: Final = 4
_TRIAL_ROWS: Final = 8  # at each place, since a row is predicted from those above
_SMALLEST_TRIALS: Final = {True: 1 << 13, False: 1 << 15}  # of a stated layout, and of a guessed one
# The mixer goes on learning long after a trial ends, so a guess must beat it clearly, above all on single bytes.
_BYTE_MARGIN: Final = 0.9
_WIDE_MARGIN: Final = 0.97
_CLOSE: Final = 1.25  # the fastest model for samples is tried first, and the level's own only after a near miss
_MOSTLY: Final = 16  # a range is not searched if all but one part in this many is noise or repeats
# Guessing a layout is slow, so wrong guesses are rationed: one for this many times the smallest range guessed at.
_RATION: Final = 64
_ALWAYS_GUESSED: Final = 16  # times the smallest


def _trial_sample(samples: Bytes, located: SampleRange) -> Bytes:
    """Whole rows, or else whole frames, from evenly spread places."""
    wanted = max(len(samples) // _TRIAL_SHARE, _SMALLEST_TRIALS[located.is_stated])
    row = located.type.width * located.grid.row
    unit = row if 0 < _TRIAL_ROWS * _TRIAL_PLACES * row < len(samples) else located.type.width * located.grid.channels
    spacing = len(samples) // unit // _TRIAL_PLACES
    length = max(wanted // _TRIAL_PLACES // unit, min(_TRIAL_ROWS, spacing // 4), 1)
    if length >= spacing:
        return samples
    places = samples[: _TRIAL_PLACES * spacing * unit].reshape(_TRIAL_PLACES, spacing, unit)
    return places[:, (spacing - length) // 2 :][:, :length].ravel()


class Search:
    """Looks at ranges of one block. Give it the longest first, since its guesses run out."""

    def __init__(self, block: Block, options: Options, scan: Scan) -> None:
        self._block, self._options, self._scan = block, options, scan
        self._smallest_guess = LEVELS[options.level].planning.smallest_guess
        self._guesses_left = 1 + len(block.data) // (_RATION * self._smallest_guess)

    def within(self, start: int, stop: int) -> Region | None:
        """The DNA, samples or noise in this range, if it holds any that are better off without the mixer."""
        watch.current().check()
        is_whole = stop - start == len(self._block.data)
        block = self._block if is_whole else Block(self._block.data[start:stop])
        tail = block.data[-LONGEST_PADDING:].tobytes()
        unpadded = stop - len(tail) + len(tail.rstrip(b"\0"))
        if self._scan.is_all_noise(start, unpadded):  # then so are its ends, which share windows with other files
            return Region(start, unpadded, Noise())
        if _MOSTLY * self._scan.left_to_model(start, stop) < stop - start:
            return None
        if self._options.dtype is None and looks_like_dna(block.data):
            return Region(start, stop, Dna())
        is_stated = self._options.dtype or read_header(block.head or block.data[:HEAD_SIZE].tobytes())
        if not is_stated and not self._may_guess(block.data, is_whole):
            return None
        located = find_samples(block, self._options)
        if located is not None and self._beats_mixer(located, start):
            return Region(start + located.start, start + located.stop, Samples(located, start))
        self._guesses_left -= not is_stated
        return None

    def _may_guess(self, data: Bytes, is_whole: bool) -> bool:
        is_large = len(data) >= _ALWAYS_GUESSED * self._smallest_guess
        if len(data) < self._smallest_guess or not (is_large or self._guesses_left > 0):
            return False
        kind = classify(data)  # a bright image has no control bytes, and passes for text
        return kind != Kind.X86 if is_whole or is_large else kind == Kind.BINARY

    def _beats_mixer(self, located: SampleRange, offset: int) -> bool:
        start, stop = offset + located.start, offset + located.stop
        trial = _trial_sample(self._block.data[start:stop], located)
        level = for_trials(LEVELS[self._options.level])
        mixed = mixed_part(trial, level, None).coded.size * (1 - self._far_share(start, stop, len(trial)))
        margin = 1 if located.is_stated else _BYTE_MARGIN if located.type.width == 1 else _WIDE_MARGIN
        ratio = encode_range(trial, located, Sampling.QUICK).size / max(margin * mixed, 1)
        if level.sampling is not Sampling.QUICK and 1 <= ratio < _CLOSE:
            return encode_range(trial, located, level.sampling).size < margin * mixed
        return ratio < 1

    def _far_share(self, start: int, stop: int, reach: int) -> float:
        """How much of the range only the mixer would get for nothing, from repeats too far back for a trial to see."""
        repeats = self._scan.repeats
        is_huge = repeats.stops - repeats.starts >= HUGE_REPEAT
        far = repeats.where((repeats.distances > reach) & ~is_huge).cover(start, stop)
        return int(far) / max(stop - start - int(repeats.where(is_huge).cover(start, stop)), 1)
