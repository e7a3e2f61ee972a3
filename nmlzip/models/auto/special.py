"""Find DNA and sampled signals, which have coders of their own."""

from typing import Final

from nmlzip.models import sections
from nmlzip.models.auto.coders import Dna, Samples, Stretch
from nmlzip.models.auto.scan import Scan
from nmlzip.models.base import Block, Bytes
from nmlzip.models.dna import looks_like_dna
from nmlzip.models.options import Options

_TRIAL_LEVEL: Final = 4
# The mixer learns for longer than a trial lasts. A guess must beat it by more than a header or a hint must.
_MARGINS: Final = {True: 1.0, False: 0.9}


def find_special(block: Block, start: int, options: Options, scan: Scan) -> Stretch | None:
    """`block` is the range to search, and lies at `start` in the scanned block."""
    from nmlzip.models.signals import estimate_signal, find_signal

    data, stop = block.data, start + len(block.data)
    if 16 * scan.left_to_model(start, stop) < len(data):
        return None
    if options.dtype is None and looks_like_dna(data):
        return Stretch(start, stop, Dna())
    if (signal := find_signal(block, options)) is None:
        return None
    samples = data[signal.start : signal.stop]
    trial, bits_per_byte = estimate_signal(samples, signal)
    far = scan.repeats.where(scan.repeats.distances > trial.stop - trial.start)  # what a trial cannot see
    unrepeated = 1 - far.cover(start + signal.start, start + signal.stop) / len(samples)
    if bits_per_byte > _MARGINS[signal.is_stated] * unrepeated * _mixed_bits(samples[trial], options.level):
        return None
    return Stretch(start + signal.start, start + signal.stop, Samples(signal, start))


def _mixed_bits(sample: Bytes, level: int) -> float:
    return 8 * sections.mixed_section(sample, min(level, _TRIAL_LEVEL), None).coded.size / len(sample)
