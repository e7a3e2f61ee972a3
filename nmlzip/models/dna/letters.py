"""Take a sequence's letters apart into bases, runs of lower case, and runs of anything else, such as N."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.errors import DamagedError
from nmlzip.models.base import Bytes
from nmlzip.models.sections import pack_numbers, unpack_numbers

ALPHABETS: Final = b"ACGT", b"ACGU"
_CASE_BIT: Final = 0x20
_NO_BASE: Final = 4
_CODES: Final = [
    bytes(alphabet.index(byte & ~_CASE_BIT) if byte & ~_CASE_BIT in alphabet else _NO_BASE for byte in range(256))
    for alphabet in ALPHABETS
]


class Letters(NamedTuple):
    cases: Bytes  # the lengths of the runs of bases in upper and lower case, in turn
    others: Bytes  # for each run of another byte: the bases since the last run, its length, and the byte
    bases: Bytes


def most_runs(size: int) -> int:
    return size // 16 + 16


def _translate(data: Bytes, table: bytes) -> Bytes:
    return np.frombuffer(data.tobytes().translate(table), np.uint8)


def split_letters(sequence: Bytes, is_rna: bool, size: int) -> tuple[Letters, NDArray[np.bool_]] | None:
    """The streams, and which letters are bases. None if there are too many runs for a block of `size` bytes."""
    codes = _translate(sequence, _CODES[is_rna])
    is_base = codes != _NO_BASE
    others = np.zeros(0, np.int64)
    if not is_base.all():
        is_edge = np.ones(len(sequence) + 1, np.bool_)
        is_edge[1:-1] = sequence[1:] != sequence[:-1]
        is_first = is_edge[:-1] & ~is_base
        if np.count_nonzero(is_first) > most_runs(size):
            return None
        starts, stops = np.flatnonzero(is_first), np.flatnonzero(is_edge[1:] & ~is_base) + 1
        others = np.column_stack([starts - np.append(0, stops[:-1]), stops - starts, sequence[starts]]).ravel()
        sequence, codes = sequence[is_base], codes[is_base]
    is_change = np.diff(sequence >= ord("a"), prepend=False)
    if np.count_nonzero(is_change) > 2 * most_runs(size):
        return None
    return Letters(pack_numbers(np.diff(np.flatnonzero(is_change), prepend=0)), pack_numbers(others), codes), is_base


def _alternate(lengths: NDArray[np.int64], size: int) -> NDArray[np.bool_]:
    """Runs of false and true in turn, and one more to make up the size."""
    if (rest := size - lengths.sum()) < 0:
        raise DamagedError("the runs of a DNA block pass its end")
    return np.repeat(np.arange(len(lengths) + 1) % 2 == 1, np.append(lengths, rest))


def join_letters(letters: Letters, is_rna: bool, size: int) -> Bytes:
    """The inverse of `split_letters`, for untrusted runs."""
    bases = _translate(letters.bases, ALPHABETS[is_rna] * 64)
    if len(letters.cases):
        is_lower = _alternate(unpack_numbers(letters.cases, 2 * most_runs(size)), len(bases))
        bases = bases | is_lower.view(np.uint8) * _CASE_BIT
    others = unpack_numbers(letters.others, 3 * most_runs(size))
    if not len(others):
        return bases
    total = len(bases) + others[1::3].sum()
    if len(others) % 3 or total > size or others[2::3].max() > 0xFF:
        raise DamagedError("the runs of a DNA block are out of range")
    runs = others.reshape(-1, 3)
    is_other = _alternate(runs[:, :2].ravel(), total)
    sequence = np.empty(total, np.uint8)
    sequence[is_other], sequence[~is_other] = np.repeat(runs[:, 2].astype(np.uint8), runs[:, 1]), bases
    return sequence
