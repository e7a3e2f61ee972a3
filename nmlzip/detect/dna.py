"""FASTA and FASTQ. Only the test for them is here, so that other data never loads the coder in `method`."""

import re
from typing import Final

from nmlzip.methods.base import Bytes

_SEQUENCE_LINE: Final = re.compile(rb"\n[ACGTUNacgtun]{18,}+(?=\r?\n)")
_SAMPLE: Final = 1 << 10
_MOST_SAMPLES: Final = 32
_SPACING: Final = 1 << 14


def looks_like_dna(data: Bytes) -> bool:
    """Whether, in samples, lines of nothing but bases make up a fifth of the data, and little of it is binary."""
    step = max(len(data) // _MOST_SAMPLES, _SPACING)
    starts = range(min(step, len(data)) // 2, len(data), step)
    samples = b"\n".join([b"", *(data[start : start + _SAMPLE].tobytes() for start in starts), b""])
    return 5 * sum(map(len, _SEQUENCE_LINE.findall(samples))) > len(samples) > 64 * samples.count(0)
