"""The body of records: the sizes, the schema as a part of its own, and then the cells."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.coder import CutPayload, Decoder, Encoder, TwoWayKernel, untrimmed
from nmlzip.coding.fields import Reader, varint
from nmlzip.coding.meter import Meter, add_totals
from nmlzip.errors import DamagedError
from nmlzip.kernels.state import State
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, Numbers, Salvaged, Share, SideInputs
from nmlzip.methods.records.schema import Schema, longest_schema
from nmlzip.methods.records.start import HEAP_START, Sizes, most_cells, new_model
from nmlzip.methods.registry import MethodId
from nmlzip.methods.shared.bundle import MIXED_METHODS, Bundle, Transform, declared_memory, read_bundle, write_bundle
from nmlzip.methods.shared.part import Part

KERNEL: Final = TwoWayKernel("nmlzip.methods.records.kernel.loop", "code_chunk")
_SCHEMA_COPIES: Final = 6  # reading one takes so many times the longest


class Source(NamedTuple):
    """Text as an encoder has split it. Everything is in the order in which a decoder will meet it."""

    cells: Numbers
    heap: Bytes  # each new string, with its marks
    links: NDArray[np.uint16]  # for each mark: its column, or 0 if it ends its string

    def sizes(self, schema: Schema, table_bits: int) -> Sizes:
        return Sizes(table_bits, len(schema.columns), len(self.heap), len(self.links))


def _loaded(schema: Schema, source: Source, table_bits: int, size: int) -> State:
    model = new_model(schema, source.sizes(schema, table_bits), size, len(source.cells))
    model["heap"][HEAP_START:][: len(source.heap)], model["links"][:] = source.heap, source.links
    model["cells"] = source.cells
    return model


def length_of_start(schema: Schema, source: Source, table_bits: int, size: int, wanted: int) -> tuple[int, int]:
    """How many bytes of the text were coded, which is `wanted` or somewhat more, and into how many."""
    model, encoder = _loaded(schema, source, table_bits, size), Encoder()
    encoder.run(KERNEL, wanted, model)
    return model["written"], len(encoder.finish())


def encode_cells(
    schema: Schema, source: Source, table_bits: int, size: int, meter: Meter | None, by_column: bool = False
) -> tuple[bytes, Bytes]:
    """The payload, and the text that it decodes to. With `by_column`, the meter's costs are those of the columns."""
    model, encoder = _loaded(schema, source, table_bits, size), Encoder(meter)
    model["notes_columns"] = by_column
    encoder.run(KERNEL, size, model)
    return encoder.finish_trimmed(), _text(model)


def records_part(size: int, sizes: Sizes, cell_count: int, schema: Part, payload: bytes, meter: Meter | None) -> Part:
    """`meter` has measured the payload. The schema's cost is spread over all bytes."""
    directory, packed = write_bundle([schema], sizes.pack() + varint(cell_count))
    if meter is not None and schema.meter is not None:
        add_totals(meter, schema.meter)
        if meter.costs is not None:
            meter.costs += schema.meter.ideal_bits / size
    return Part(size, Coded(MethodId.RECORDS, directory, packed + payload), meter)


def _text(model: State) -> Bytes:
    text: Bytes = model["text"][: 0 if model["is_broken"] else model["written"]]
    return text


def _read(body: Reader, size: int) -> tuple[Sizes, int, Bundle]:
    memory, sizes, cell_count = declared_memory(body), Sizes.read(body, size), body.varint(most_cells(size))
    bundle = read_bundle(body, MIXED_METHODS, longest_schema(sizes.columns), memory)
    if len(bundle.entries) != 1:
        raise DamagedError("a block's records have no schema, or several")
    return sizes, cell_count, bundle


def _start(body: Reader, size: int) -> State:
    sizes, cell_count, bundle = _read(body, size)
    return new_model(Schema.unpack(bundle.decode(NO_SIDE_INPUTS)[0], sizes.columns), sizes, size, cell_count)


class Records(Transform):
    def describe(self, recipe: Reader) -> str:
        return "records"

    def memory(self, recipe: Reader, size: int) -> int:
        memory, sizes = declared_memory(recipe), Sizes.read(recipe, size)
        return max(memory, sizes.memory(size)) + _SCHEMA_COPIES * longest_schema(sizes.columns)

    def bundle(self, body: Reader, size: int) -> Bundle:
        return _read(body, size)[2]

    def shares(self, body: Reader, size: int) -> list[Share]:
        return [Share("records", size, len(body.rest()))]

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        model = _start(body, size)
        Decoder(untrimmed(body.rest())).run(KERNEL, size, model)
        if len(text := _text(model)) != size:
            raise DamagedError("a block's records do not make up its data")
        return text

    def salvage(self, body: bytes, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Salvaged:
        """All that was printed before the first choice that needed a missing word."""
        reader, known = Reader(body), [0]
        model = _start(reader, size)

        def follow(_: Sequence[object]) -> bool:
            known[0] = model["written"]
            return True

        Decoder(memoryview(CutPayload(reader.rest(), 0, follow))).run(KERNEL, size, model)
        return Salvaged.prefix(model["text"][: known[0]], size)


METHOD = Records()
