"""Find DNA and sampled signals, which have coders of their own."""

from typing import Final

from nmlzip.coding import watch
from nmlzip.models import sections
from nmlzip.models.auto.coders import Dna, Samples, Stretch
from nmlzip.models.auto.effort import effort_at
from nmlzip.models.auto.scan import HUGE_REPEAT, Scan
from nmlzip.models.base import HEAD_SIZE, Block, Bytes
from nmlzip.models.dna import looks_like_dna
from nmlzip.models.mixer import Kind, classify
from nmlzip.models.options import Options
from nmlzip.models.signals import Signal, estimate_signal, find_signal
from nmlzip.models.signals.headers import read_header

_TRIAL_LEVEL: Final = 4
_TRIAL_REACH: Final = 1 << 21  # a trial samples no more than this much of the middle
_GUESS_MARGIN: Final = 0.9  # the mixer goes on learning long after a trial ends, so a guess must clearly beat it
_MOSTLY: Final = 16  # a range is not searched if all but one part in this many is noise or repeats
# Guessing a layout is slow, so wrong guesses are rationed: one for this many times the smallest range guessed at.
_RATION: Final = 64
_ALWAYS_GUESSED: Final = 16  # times the smallest


class Search:
    """Looks at ranges of one block, best the longest first."""

    def __init__(self, block: Block, options: Options, scan: Scan) -> None:
        self._block, self._options, self._scan = block, options, scan
        self._smallest_guess = effort_at(options.level).smallest_guess
        self._guesses_left = 1 + len(block.data) // (_RATION * self._smallest_guess)

    def within(self, start: int, stop: int) -> Stretch | None:
        """The DNA or the samples in this range, if it holds any that are better off without the mixer."""
        watch.current().check()
        is_whole = stop - start == len(self._block.data)
        block = self._block if is_whole else Block(self._block.data[start:stop])
        if _MOSTLY * self._scan.left_to_model(start, stop) < stop - start:
            return None
        if self._options.dtype is None and looks_like_dna(block.data):
            return Stretch(start, stop, Dna())
        is_stated = self._options.dtype or read_header(block.head or block.data[:HEAD_SIZE].tobytes())
        if not is_stated and not self._may_guess(block.data, is_whole):
            return None
        signal = find_signal(block, self._options)
        if signal is not None and self._beats_mixer(signal, start):
            return Stretch(start + signal.start, start + signal.stop, Samples(signal, start))
        self._guesses_left -= not is_stated
        return None

    def _may_guess(self, data: Bytes, is_whole: bool) -> bool:
        is_large = len(data) >= _ALWAYS_GUESSED * self._smallest_guess
        if len(data) < self._smallest_guess or not (is_large or self._guesses_left > 0):
            return False
        kind = classify(data)  # a bright image has no control bytes, and passes for text
        return kind != Kind.X86 if is_whole or is_large else kind == Kind.BINARY

    def _beats_mixer(self, signal: Signal, offset: int) -> bool:
        start, stop = offset + signal.start, offset + signal.stop
        frame = signal.type.width * signal.grid.channels
        skipped = max(stop - start - _TRIAL_REACH, 0) // 2 // frame * frame
        middle = self._block.data[start + skipped : stop - skipped]
        trial, signal_bits = estimate_signal(middle, signal)
        mixed = sections.mixed_section(middle[trial], min(self._options.level, _TRIAL_LEVEL), None)
        mixed_bits = 8 * mixed.coded.size / mixed.size * (1 - self._far_share(start, stop, mixed.size))
        return signal_bits < mixed_bits * (1 if signal.is_stated else _GUESS_MARGIN)

    def _far_share(self, start: int, stop: int, reach: int) -> float:
        """How much of the range only the mixer would get for nothing, from repeats too far back for a trial to see."""
        repeats = self._scan.repeats
        is_huge = repeats.stops - repeats.starts >= HUGE_REPEAT
        far = repeats.where((repeats.distances > reach) & ~is_huge).cover(start, stop)
        return far / max(stop - start - repeats.where(is_huge).cover(start, stop), 1)
