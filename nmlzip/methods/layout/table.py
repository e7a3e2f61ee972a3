"""The table of a layout: which piece comes from where, as columns of numbers."""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.errors import DamagedError
from nmlzip.methods.base import Bytes, Copies, Numbers
from nmlzip.methods.layout.moving import packed_starts
from nmlzip.methods.layout.tar import NUMBERS_EACH, RECORD, Headers, Rest, read_places
from nmlzip.methods.shared.branches import Filter
from nmlzip.methods.shared.varints import fold, pack_numbers, unfold, unpack_numbers

COPY: Final = -1  # the source of a piece that belongs to no part
PAGE: Final = 1 << 12
WIDEST: Final = 7  # bytes of a number
PATCH_BYTES: Final = 4


def most_pieces(size: int) -> int:
    return size // 32 + 16


def most_patches(size: int) -> int:
    return size // 16 + 16


def most_numbers(size: int) -> int:
    return 2 + 3 * most_pieces(size) + NUMBERS_EACH * (size // RECORD)


class Layout(NamedTuple):
    """The pieces follow one another, and cover the `Rest` that the headers leave."""

    size: int
    headers: Headers
    sources: Numbers  # a part's number, or COPY
    lengths: Numbers
    copies: Copies  # one for each such piece
    filters: tuple[Filter, ...]  # by part
    biases: Numbers  # by piece: what is added to its place to give its address. Only those of ARM64 code have one.

    def part_ranges(self, rest: Rest, part: int) -> tuple[Numbers, Numbers]:
        """The starts and lengths in the block of a part's bytes."""
        chosen = self.sources == part
        return rest.ranges(packed_starts(self.lengths)[chosen], self.lengths[chosen])

    def addresses(self, rest: Rest, part: int) -> tuple[Numbers, Numbers]:
        """The addresses and lengths of a part's pieces, for its filter."""
        chosen = self.sources == part
        return rest.placed(packed_starts(self.lengths)[chosen]) + self.biases[chosen], self.lengths[chosen]

    def has_bias(self) -> Numbers:
        return np.flatnonzero(np.isin(self.sources, [n for n, kind in enumerate(self.filters) if kind >= Filter.ARM64]))


def write_table(layout: Layout, of_headers: Numbers) -> Bytes:
    is_copy, counts = layout.sources == COPY, [len(layout.sources), len(layout.headers.places)]
    jumps = fold(np.diff(layout.copies.distances, prepend=0))
    columns = layout.sources - COPY, layout.lengths[~is_copy], layout.lengths[is_copy], jumps
    return pack_numbers(np.concatenate([counts, *columns, layout.biases[layout.has_bias()], of_headers]))


def write_patches(copies: Copies) -> Bytes:
    """For each patch: the copied bytes since the start of the last, and its value."""
    owner = np.searchsorted(copies.starts, copies.patch_places, "right") - 1
    copied = packed_starts(copies.lengths)[owner] + copies.patch_places - copies.starts[owner]
    return pack_numbers(np.column_stack([np.diff(copied, prepend=0), fold(copies.patch_values)]).ravel())


def _require(condition: object) -> None:
    if not condition:
        raise DamagedError("a block's pieces do not fit together")


def read_table(table: Bytes, patches: Bytes, filters: tuple[Filter, ...], size: int) -> tuple[Layout, Rest, Numbers]:
    """Also returns the headers' numbers. Every piece is checked to lie within the block."""
    numbers = unpack_numbers(table, most_numbers(size), WIDEST)
    _require(len(numbers) >= 2 and numbers[0] <= most_pieces(size) and 2 + 2 * numbers[0] <= len(numbers))
    count, header_count = numbers[:2].tolist()
    sources, stated, numbers = (
        numbers[2 : 2 + count] + COPY,
        numbers[2 + count : 2 + 2 * count],
        numbers[2 + 2 * count :],
    )
    is_copy, lengths = sources == COPY, np.empty(count, np.int64)
    literals = count - (copied := int(is_copy.sum()))
    lengths[~is_copy], lengths[is_copy] = stated[:literals], stated[literals:]
    _require((sources < len(filters)).all() and ((lengths > 0) & (lengths <= size)).all() and len(numbers) >= copied)
    distances, numbers = np.cumsum(unfold(numbers[:copied])), numbers[copied:]
    _require(((distances > 0) & (distances < 1 << 7 * WIDEST - 1)).all())

    nothing = numbers[:0]
    layout = Layout(
        size,
        Headers(nothing, nothing, nothing > 0, nothing > 0),
        sources,
        lengths,
        Copies(*[nothing] * 5),
        filters,
        np.zeros(count, np.int64),
    )
    biased = layout.has_bias()
    _require(len(numbers) >= len(biased))
    layout.biases[biased], numbers = numbers[: len(biased)], numbers[len(biased) :]
    headers = read_places(numbers, header_count, size)
    rest = Rest(headers, size)
    _require(lengths.sum() == rest.size and (header_count or not len(numbers)))
    starts, lengths = rest.placed(packed_starts(lengths)[is_copy]), lengths[is_copy]
    copies = Copies(starts, lengths, distances, *_read_patches(patches, starts, lengths, size))
    return layout._replace(headers=headers, copies=copies), rest, numbers


def _read_patches(patches: Bytes, starts: Numbers, lengths: Numbers, size: int) -> tuple[Numbers, Numbers]:
    numbers = unpack_numbers(patches, 2 * most_patches(size), WIDEST)
    _require(len(numbers) % 2 == 0 and (numbers[::2] <= size).all())
    copied, before = np.cumsum(numbers[::2]), packed_starts(lengths)
    _require((copied < lengths.sum()).all())
    owner = np.searchsorted(before, copied, "right") - 1
    return starts[owner] + copied - before[owner], unfold(numbers[1::2])
