"""Take a sequence's letters apart into bases, runs of lower case, and runs of anything else, such as N."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.errors import DamagedError
from nmlzip.methods.base import Bytes, translate
from nmlzip.methods.shared.varints import pack_numbers, unpack_numbers

ALPHABETS: Final = b"ACGT", b"ACGU"
_CASE_BIT: Final = 0x20
_NO_BASE: Final = 4
_CHUNK: Final = 1 << 18  # keeps the temporary arrays small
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


def are_bases(sequence: Bytes, is_rna: bool) -> NDArray[np.bool_]:
    return np.asarray(translate(sequence, _CODES[is_rna]) != _NO_BASE)


def _other_runs(chunk: Bytes, is_base: NDArray[np.bool_]) -> NDArray[np.int64]:
    """A row for each run of one byte that is no base: the bases before it, its length, and the byte."""
    is_edge = np.ones(len(chunk) + 1, np.bool_)
    is_edge[1:-1] = chunk[1:] != chunk[:-1]
    starts, stops = np.flatnonzero(is_edge[:-1] & ~is_base), np.flatnonzero(is_edge[1:] & ~is_base) + 1
    lengths = stops - starts
    return np.column_stack([stops - np.cumsum(lengths), lengths, chunk[starts]])


def split_letters(sequence: Bytes, is_rna: bool, size: int) -> Letters | None:
    """None if there are too many runs for a block of `size` bytes."""
    bases, count, was_lower = np.empty(len(sequence), np.uint8), 0, False
    changes, others = [np.zeros(0, np.int32)], [np.zeros((0, 3), np.int32)]
    for start in range(0, len(sequence), _CHUNK):
        chunk = sequence[start : start + _CHUNK]
        codes = translate(chunk, _CODES[is_rna])
        if not (is_base := codes != _NO_BASE).all():
            others.append((_other_runs(chunk, is_base) + np.array([count, 0, 0])).astype(np.int32))
            chunk, codes = chunk[is_base], codes[is_base]
        is_lower = np.append(was_lower, chunk >= ord("a"))
        changes.append(count + np.flatnonzero(is_lower[1:] != is_lower[:-1]).astype(np.int32))
        if sum(map(len, others)) > most_runs(size) or sum(map(len, changes)) > 2 * most_runs(size):
            return None
        bases[count : count + len(codes)] = codes
        count, was_lower = count + len(codes), is_lower[-1]
    runs = np.concatenate(others)
    runs[:, 0] = np.diff(runs[:, 0], prepend=0)
    cases = np.diff(np.concatenate(changes), prepend=0).astype(np.int32)
    return Letters(pack_numbers(cases), pack_numbers(runs.ravel()), bases[:count])


def _alternate(lengths: NDArray[np.int64], size: int) -> NDArray[np.bool_]:
    """Runs of false and true in turn, and one more to make up the size."""
    if (rest := size - lengths.sum()) < 0:
        raise DamagedError("the runs of a DNA block pass its end")
    return np.repeat(np.arange(len(lengths) + 1) % 2 == 1, np.append(lengths, rest))


def join_letters(letters: Letters, is_rna: bool, size: int) -> Bytes:
    """The inverse of `split_letters`, for untrusted runs."""
    bases = translate(letters.bases, ALPHABETS[is_rna] * 64)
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
