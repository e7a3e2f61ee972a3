"""Sort the lines of FASTA or FASTQ into text, sequence and qualities. Any bytes can be split, and joined again."""

from enum import IntEnum
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.errors import DamagedError
from nmlzip.methods.base import Bytes
from nmlzip.methods.shared.varints import pack_numbers, unpack_numbers

NEWLINE: Final = ord("\n")
IS_BASE: Final = np.isin(np.arange(256), list(b"ACGTUNacgtun"))

Numbers = NDArray[np.int64]


class Role(IntEnum):
    """Of a line, and of its bytes."""

    TEXT = 0
    QUALITY = 1
    SEQUENCE = 2
    IMPLIED = 3  # a plus line that echoes its header, and the newline after a sequence


# The layout has a token for each line or FASTQ record. Any other token is a line of (token - FIRST_LENGTH) letters.
TEXT_LINE, RECORD, ECHOING_RECORD, FIRST_LENGTH = range(4)


class Lines(NamedTuple):
    layout: Bytes  # runs of tokens
    text: Bytes
    qualities: Bytes
    sequence: Bytes


def most_lines(size: int) -> int:
    return size // 16 + 16


def _lengths(lines: Bytes) -> Numbers:
    """Each line's length, with its newline."""
    return np.diff(np.flatnonzero(lines == NEWLINE), prepend=-1)


def _byte_roles(roles: Bytes, lengths: Numbers) -> Bytes:
    spread = np.repeat(roles, lengths)
    spread[np.cumsum(lengths)[roles == Role.SEQUENCE] - 1] = Role.IMPLIED
    return spread


def _lines_mask(chosen: Numbers, lengths: Numbers) -> NDArray[np.bool_]:
    mask = np.zeros(len(lengths), np.bool_)
    mask[chosen] = True
    return np.repeat(mask, lengths)


def _echoes(data: Bytes, records: Numbers, lengths: Numbers) -> Bytes:
    """The records' headers as plus lines."""
    echoes = data[_lines_mask(records, lengths)]
    echoes[np.cumsum(lengths[records]) - lengths[records]] = ord("+")
    return echoes


def _find_records(firsts: Bytes, lengths: Numbers) -> Numbers:
    """The header lines of FASTQ records that do not overlap."""
    found = np.flatnonzero((firsts[:-3] == ord("@")) & (firsts[2:-1] == ord("+")) & (lengths[1:-2] == lengths[3:]))
    return found[np.diff(found, prepend=-4) >= 4]


def _roles(tokens: Numbers) -> tuple[Bytes, Numbers]:
    """Each line's role, and the first line of each record."""
    is_record = (tokens == RECORD) | (tokens == ECHOING_RECORD)
    roles = np.repeat((tokens >= FIRST_LENGTH).view(np.uint8) * np.uint8(Role.SEQUENCE), 1 + 3 * is_record)
    records = np.flatnonzero(is_record)
    records += 3 * np.arange(len(records))
    roles[records + 1], roles[records + 3] = Role.SEQUENCE, Role.QUALITY
    roles[records[tokens[is_record] == ECHOING_RECORD] + 2] = Role.IMPLIED
    return roles, records


def _tokens(data: Bytes, lengths: Numbers) -> Numbers:
    starts = np.cumsum(lengths) - lengths
    firsts = data[starts]
    is_sequence = IS_BASE[firsts] & IS_BASE[data[starts + (lengths - 1) // 2]]
    tokens = np.where(is_sequence, FIRST_LENGTH + lengths - 1, TEXT_LINE)
    records = _find_records(firsts, lengths)
    echoing = records[lengths[records] == lengths[records + 2]]
    tokens[records] = RECORD
    if len(echoing) and np.array_equal(_echoes(data, echoing, lengths), data[_lines_mask(echoing + 2, lengths)]):
        tokens[echoing] = ECHOING_RECORD
    return np.delete(tokens, np.add.outer(records, [1, 2, 3]))


def roles_of(data: Bytes) -> Bytes:
    """The role that `split_lines` gives each byte, and the newline that it adds."""
    data = np.append(data, np.uint8(NEWLINE))
    lengths = _lengths(data)
    return _byte_roles(_roles(_tokens(data, lengths))[0], lengths)


def split_lines(data: Bytes) -> Lines | None:
    """The streams, after one newline is added. None if the lines are too many."""
    data = np.append(data, np.uint8(NEWLINE))
    if np.count_nonzero(data == NEWLINE) > most_lines(len(data) - 1):
        return None
    lengths = _lengths(data)
    tokens = _tokens(data, lengths)
    roles = _byte_roles(_roles(tokens)[0], lengths)
    changes = np.flatnonzero(np.diff(tokens, prepend=-1))
    layout = pack_numbers(np.column_stack([tokens[changes], np.diff(changes, append=len(tokens))]).ravel())
    return Lines(layout, *(data[roles == role.value] for role in (Role.TEXT, Role.QUALITY, Role.SEQUENCE)))


def _require(condition: object) -> None:
    if not condition:
        raise DamagedError("the lines of a DNA block do not fit together")


def _line_lengths(lines: Bytes, count: int) -> Numbers:
    _require(np.count_nonzero(lines == NEWLINE) == count and (lines[-1:] == NEWLINE).all())
    return _lengths(lines)


def join_lines(lines: Lines, size: int) -> Bytes:
    """The inverse of `split_lines`, for untrusted streams."""
    runs = unpack_numbers(lines.layout, 2 * most_lines(size))
    _require(len(runs) % 2 == 0 and runs[1::2].sum() <= most_lines(size))
    tokens = np.repeat(runs[::2], runs[1::2])
    _require(len(tokens) + 3 * np.isin(tokens, [RECORD, ECHOING_RECORD]).sum() <= most_lines(size))
    roles, records = _roles(tokens)
    lengths = np.zeros(len(roles), np.int64)
    for role, stream in (Role.TEXT, lines.text), (Role.QUALITY, lines.qualities):
        lengths[roles == role] = _line_lengths(stream, int(np.count_nonzero(roles == role)))
    echoing = records[roles[records + 2] == Role.IMPLIED]
    lengths[records + 1], lengths[echoing + 2] = lengths[records + 3], lengths[echoing]
    lengths[lengths == 0] = tokens[tokens >= FIRST_LENGTH] - FIRST_LENGTH + 1
    _require(lengths.sum() == size + 1 and (lengths[roles == Role.SEQUENCE] - 1).sum() == len(lines.sequence))
    data, byte_roles = np.full(size + 1, NEWLINE, np.uint8), _byte_roles(roles, lengths)
    for role, stream in zip(Role, lines[1:], strict=False):
        data[byte_roles == role.value] = stream
    if len(echoing):
        data[_lines_mask(echoing + 2, lengths)] = _echoes(data, echoing, lengths)
    return data[:size]
