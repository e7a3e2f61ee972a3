"""Choose the text of a dictionary. The mixer learns from all of it, so it should be a fair and varied sample."""

from collections.abc import Iterable
from typing import Final
from zlib import crc32

from nmlzip.mix.given import LONGEST_PRIMER

DEFAULT_SIZE: Final = 2_000_000
SMALLEST_SIZE: Final = 1 << 10
FEWEST_SAMPLES: Final = 5
_SAMPLE_SHARE: Final = 16  # only the start of a sample is used if it would fill more than one part in so many


def choose_text(samples: Iterable[bytes | memoryview], size: int, header_size: int) -> bytes:
    """Distinct samples, in their order. If not all fit, those with the least hashes: a draw that takes one pass."""
    if not SMALLEST_SIZE <= size <= LONGEST_PRIMER:
        raise ValueError(f"a dictionary's size must be from {SMALLEST_SIZE >> 10} KiB to {LONGEST_PRIMER >> 20} MiB")
    kept: dict[bytes, int] = {}
    count = total = 0
    for sample in samples:
        text = bytes(sample[: size // _SAMPLE_SHARE])
        count += bool(text)
        if text not in kept:
            kept[text], total = crc32(text), total + len(text)
        if total > 2 * size:
            kept, total = _drawn(kept, size)
    if count < FEWEST_SAMPLES:
        raise ValueError(
            f"a dictionary needs at least {FEWEST_SAMPLES} samples that are not empty, and there are {count}; "
            "give each record as a sample of its own, or use one large sample as the reference itself"
        )
    return b"".join(_drawn(kept, size - header_size)[0])


def _drawn(hashes: dict[bytes, int], size: int) -> tuple[dict[bytes, int], int]:
    chosen, total = set(), 0
    for text in sorted(hashes, key=hashes.__getitem__):
        if total + len(text) > size:
            break
        chosen.add(text)
        total += len(text)
    return {text: hashed for text, hashed in hashes.items() if text in chosen}, total
