"""Tell FASTA and FASTQ from other text."""

import re
from typing import Final

from nmlzip.methods.base import Bytes

_SEQUENCE_LINE: Final = re.compile(rb"\n[ACGTUNacgtun]{18,}+(?=[ \t]*\r?\n)")
_SAMPLE: Final = 1 << 10
_MOST_SAMPLES: Final = 32
_SPACING: Final = 1 << 14


def share_of_bases(data: Bytes) -> float:
    """In samples, the share of the bytes that lie in lines of nothing but bases."""
    step = max(len(data) // _MOST_SAMPLES, _SPACING)
    starts = range(min(step, len(data)) // 2, len(data), step)
    samples = b"\n".join([b"", *(data[start : start + _SAMPLE].tobytes() for start in starts), b""])
    return sum(map(len, _SEQUENCE_LINE.findall(samples))) / len(samples)
