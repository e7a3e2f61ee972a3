"""The body of a layout: its table, its patches, the text of its tar headers, and then its parts."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Final, NamedTuple
from zlib import crc32

import numpy as np

from nmlzip.coding.fields import Reader, varint
from nmlzip.coding.meter import Meter, add_totals, meter_like
from nmlzip.errors import DamagedError
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, Draft, Ranges, Salvaged, Share, SideInputs
from nmlzip.methods.layout import table as tables
from nmlzip.methods.layout.moving import gather, make_copies, packed_starts, scatter
from nmlzip.methods.layout.table import Layout
from nmlzip.methods.layout.tar import Rest, join_headers, split_headers
from nmlzip.methods.registry import PART_METHODS, MethodId
from nmlzip.methods.shared.branches import Filter, convert
from nmlzip.methods.shared.bundle import Bundle, Transform, declared_memory, read_bundle, write_bundle
from nmlzip.methods.shared.part import Part
from nmlzip.methods.shared.window import Window

_OWN_STREAMS: Final = 3
MOST_PARTS: Final = 1 << 12
MOST_RANGES: Final = 1 << 12
LONGEST_PRIMER: Final = 1 << 26


class _Recipe(NamedTuple):
    copied: int  # these two sizes are only for listings
    in_headers: int
    filters: tuple[Filter, ...]
    sources: Ranges  # of the far copies, counted from the block's start
    primer: Ranges  # for the first part, counted from the reference's end


def part_data(data: Bytes, layout: Layout, rest: Rest, part: int) -> Bytes:
    """The bytes of one part, filtered."""
    starts, lengths = layout.part_ranges(rest, part)
    if len(starts) == 1 and layout.filters[part] is Filter.NONE:
        return data[starts[0] : starts[0] + lengths[0]]
    gathered = gather(data, starts, lengths)
    convert(gathered, layout.filters[part], *layout.addresses(rest, part), undo=False)
    return gathered


def encode_layout(
    data: Bytes, layout: Layout, parts: Sequence[Part], sources: Ranges, primer: Ranges, code: Callable[[Bytes], Part]
) -> Part:
    """`code` codes the layout's own streams."""
    rest, (numbers, text) = Rest(layout.headers, layout.size), split_headers(data, layout.headers)
    own = [code(stream) for stream in (tables.write_table(layout, numbers), tables.write_patches(layout.copies), text)]
    fields = [int(layout.copies.lengths.sum()), layout.size - rest.size, len(parts), *layout.filters]
    fields += _range_fields(sources) + _range_fields(primer)
    recipe, payload = write_bundle([*own, *parts], b"".join(map(varint, fields)))
    # The block's own checksum says nothing while a source is lost, so then the body has one too.
    recipe = b"\1" + crc32(payload, crc32(recipe)).to_bytes(4, "little") + recipe if sources else b"\0" + recipe
    return Part(layout.size, Coded(MethodId.LAYOUT, recipe, payload), _measure(layout, rest, own, parts))


def _measure(layout: Layout, rest: Rest, own: Sequence[Part], parts: Sequence[Part]) -> Meter | None:
    """A byte costs what it did in its part. The first bytes of pieces, patches and headers pay for those."""
    if (meter := meter_like(own[0].meter, layout.size)) is None:
        return None
    meters = [part.meter for part in (*own, *parts) if part.meter]
    for inner in meters:
        add_totals(meter, inner)
    if meter.costs is not None:
        for part, inner in enumerate(meters[_OWN_STREAMS:]):
            starts, lengths = layout.part_ranges(rest, part)
            meter.costs[np.repeat(starts - packed_starts(lengths), lengths) + np.arange(lengths.sum())] = inner.costs
        firsts = np.append(rest.placed(packed_starts(layout.lengths)), layout.headers.places)
        for places, inner in zip((firsts, layout.copies.patch_places, layout.headers.places), meters, strict=False):
            meter.costs[places] += inner.ideal_bits / max(len(places), 1)
    return meter


def layout_memory(size: int) -> int:
    """What the tables, the parts and the result take, besides the coder of any one part."""
    return 7 * size + (1 << 16)


def _range_fields(ranges: Ranges) -> list[int]:
    """Their number, and the steps from edge to edge, backwards from 0."""
    return [len(ranges), *np.diff([0, *(-edge for pair in reversed(ranges) for edge in reversed(pair))]).tolist()]


def _read_ranges(body: Reader) -> Ranges:
    edges = [-edge for edge in accumulate(body.varint(1 << 48) for _ in range(2 * body.varint(MOST_RANGES)))]
    return list(zip(edges[::-2], edges[-2::-2], strict=True))


def _skip_check(body: Reader) -> bool:
    return bool(body.take(4 * body.choice(2, "form of layout")))


def _read(body: Reader, size: int) -> tuple[_Recipe, Bundle]:
    has_check = _skip_check(body)
    memory, copied, in_headers = declared_memory(body), body.varint(size), body.varint(size)
    filters = tuple(Filter(body.choice(len(Filter), "filter number")) for _ in range(body.varint(MOST_PARTS)))
    sources, primer = _read_ranges(body), _read_ranges(body)
    longest = size + tables.WIDEST * (tables.most_numbers(size) + 2 * tables.most_patches(size))
    recipe, bundle = (
        _Recipe(copied, in_headers, filters, sources, primer),
        read_bundle(body, PART_METHODS, longest, memory),
    )
    sizes = [entry.size for entry in bundle.entries]
    if (
        len(sizes) != _OWN_STREAMS + len(filters)
        or sum(sizes[_OWN_STREAMS - 1 :]) > size + size // 64
        or has_check != bool(sources)
        or body.rest()
    ):
        raise DamagedError("a block's parts do not fill its body")
    return recipe, bundle


def _check_sources(draft: Draft, sources: Ranges) -> None:
    """A reader that seeks fetches only these, so it must not find a copy from elsewhere."""
    copies = draft.copies
    firsts = (copies.starts - copies.distances)[copies.is_far]
    lasts = np.minimum(firsts + copies.lengths[copies.is_far], 0)
    starts, stops = np.array([(-(1 << 62), -(1 << 62)), *sources]).T
    if (lasts > stops[np.searchsorted(starts, firsts, "right") - 1]).any():
        raise DamagedError("a block copies from bytes that it does not declare")


def _draft(body: Reader, size: int, side: SideInputs, is_cut: bool) -> Draft:
    recipe, bundle = _read(body, size)
    table, patches, text = (entry.decode(NO_SIDE_INPUTS) for entry in bundle.entries[:_OWN_STREAMS])
    layout, rest, of_headers = tables.read_table(table, patches, recipe.filters, size)
    draft = Draft(np.zeros(size, np.uint8), layout.copies, np.ones(size, np.bool_) if is_cut else None)
    _check_sources(draft, recipe.sources)
    if len(layout.headers.places):
        join_headers(layout.headers, of_headers, text, draft.data)
    for number, entry in enumerate(bundle.entries[_OWN_STREAMS:]):
        starts, lengths = layout.part_ranges(rest, number)
        if lengths.sum() != entry.size:
            raise DamagedError("a block's pieces do not fit together")
        its_side = NO_SIDE_INPUTS if number else side
        part, known = entry.salvage(its_side) if is_cut else (entry.decode(its_side), None)
        convert(part, layout.filters[number], *layout.addresses(rest, number), undo=True)
        scatter(part, draft.data, starts, lengths)
        if known is not None and draft.known is not None:
            if layout.filters[number] is not Filter.NONE and not known.all():  # a filter loses its step at a gap
                known[max(int(known.argmin()) - 8, 0) :] = False
            scatter(known.view(np.uint8), draft.known.view(np.uint8), starts, lengths)
    return draft


class LayoutMethod(Transform):
    def describe(self, recipe: Reader) -> str:
        return "mix"

    def memory(self, recipe: Reader, size: int) -> int:
        _skip_check(recipe)
        return layout_memory(size) + declared_memory(recipe)

    def bundle(self, body: Reader, size: int) -> Bundle:
        return _read(body, size)[1]

    def sources(self, body: Reader, size: int) -> Ranges:
        return _read(body, size)[0].sources

    def primer(self, body: Reader, size: int) -> Ranges:
        ranges = _read(body, size)[0].primer
        if sum(stop - start for start, stop in ranges) > LONGEST_PRIMER:
            raise DamagedError("a block asks for too much of its reference")
        return ranges

    def shares(self, body: Reader, size: int) -> list[Share]:
        """The table is charged to the copies or the headers, whichever hold more bytes."""
        recipe, bundle = _read(body, size)
        table, patches, text = (len(entry.body) for entry in bundle.entries[:_OWN_STREAMS])
        is_for_copies = recipe.copied >= recipe.in_headers
        own = [
            Share("copies", recipe.copied, patches + table * is_for_copies),
            Share("tar headers", recipe.in_headers, text + table * (not is_for_copies)),
        ]
        return [each for each in own if each.size] + [
            s for entry in bundle.entries[_OWN_STREAMS:] for s in entry.shares()
        ]

    def draft(self, body: bytes, size: int, side: SideInputs, is_cut: bool) -> Draft:
        if not is_cut and crc32(memoryview(body)[5:]).to_bytes(4, "little") != body[1:5]:
            raise DamagedError("a block fails its checksum")
        return _draft(Reader(body), size, side, is_cut)

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        data, copies, _ = _draft(body, size, side, is_cut=False)
        make_copies(data, copies, Window(), 0)
        return data

    def salvage(self, body: bytes, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Salvaged:
        data, copies, known = _draft(Reader(body), size, side, is_cut=True)
        assert known is not None
        lost = (~known).view(np.uint8)
        for array, is_mask in (data, False), (lost, True):
            make_copies(array, copies, Window(), 0, is_mask=is_mask)
        return Salvaged(data, lost == 0)


METHOD = LayoutMethod()
