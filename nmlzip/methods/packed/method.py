"""The body of packed data: the table of its spans, the notes for the way back, and the data with its spans opened."""

from typing import Final

import numpy as np

from nmlzip.coding.fields import Reader, varint
from nmlzip.coding.meter import Meter, add_totals, meter_like
from nmlzip.errors import DamagedError
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, Salvaged, Share, SideInputs
from nmlzip.methods.packed.layers import Streams, join, join_memory, join_prefix
from nmlzip.methods.packed.spans import LARGEST
from nmlzip.methods.registry import PART_METHODS, MethodId
from nmlzip.methods.shared.bundle import Bundle, Transform, declared_memory, read_bundle, write_bundle
from nmlzip.methods.shared.part import Part

MOST_EXPANSION: Final = 1 << 11  # of the largest layer over the block


def encode_packed(size: int, room: int, table: Part, notes: Part, plain: Part) -> Part:
    recipe, payload = write_bundle([table, notes, plain], varint(room) + varint(table.size))
    return Part(size, Coded(MethodId.PACKED, recipe, payload), _measure(size, [table, notes, plain]))


def _measure(size: int, parts: list[Part]) -> Meter | None:
    """A packed byte stands for no one plain byte, so it costs what the contents do at the same share of the way."""
    if (meter := meter_like(parts[0].meter, size)) is None:
        return None
    for part in parts:
        assert part.meter is not None
        add_totals(meter, part.meter)
    if meter.costs is not None and (plain := parts[-1].meter) and plain.costs is not None:
        so_far = np.append(0, np.cumsum(plain.costs))[np.arange(size + 1) * len(plain.costs) // size]
        meter.costs[:] = np.diff(so_far) + (meter.ideal_bits - so_far[-1]) / size
    return meter


def _read_sizes(body: Reader, size: int) -> tuple[int, int, int]:
    """The declared memory, the size of the largest layer, and that of the table."""
    memory, room = declared_memory(body), body.varint(min(LARGEST, MOST_EXPANSION * size))
    return memory, room, body.varint(room)


def _read(body: Reader, size: int) -> tuple[int, Bundle]:
    memory, room, table_size = _read_sizes(body, size)
    bundle = read_bundle(body, PART_METHODS, table_size + size + room, memory)
    sizes = [entry.size for entry in bundle.entries]
    if len(sizes) != 3 or sizes[0] != table_size or sizes[1] > size or sizes[2] > room or body.rest():
        raise DamagedError("a block's packed streams do not fill its body")
    return room, bundle


class Packed(Transform):
    def describe(self, recipe: Reader) -> str:
        return "mix"

    def memory(self, recipe: Reader, size: int) -> int:
        memory, room, table_size = _read_sizes(recipe, size)
        return size + room + max(memory, join_memory(size, room, table_size, size))

    def bundle(self, body: Reader, size: int) -> Bundle:
        return _read(body, size)[1]

    def shares(self, body: Reader, size: int) -> list[Share]:
        """Each kind of contents stands for its share of the packed bytes."""
        table, notes, plain = _read(body, size)[1].entries
        inner = [
            Share(f"{s.kind}, unpacked", s.size * size // max(plain.size, 1), s.coded_size) for s in plain.shares()
        ]
        return [*inner, Share("repacking", size - sum(each.size for each in inner), len(table.body) + len(notes.body))]

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        room, bundle = _read(body, size)
        table, notes, plain = bundle.decode(NO_SIDE_INPUTS)
        return join(Streams(plain, table.tobytes(), notes.tobytes()), size, room)

    def salvage(self, body: bytes, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Salvaged:
        room, (_, (table, notes, plain)) = _read(Reader(body), size)
        data, known = plain.salvage(NO_SIDE_INPUTS)
        streams = Streams(
            data[: np.append(known, False).argmin()],
            table.decode(NO_SIDE_INPUTS).tobytes(),
            notes.decode(NO_SIDE_INPUTS).tobytes(),
        )
        return Salvaged.prefix(join_prefix(streams, size, room), size)


METHOD = Packed()
