"""The body of a DNA block: its side streams as parts, then the bases."""

from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding import watch
from nmlzip.coding.fields import Reader, varint
from nmlzip.coding.meter import Meter, add_totals, meter_like
from nmlzip.errors import DamagedError
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, SideInputs
from nmlzip.methods.dna.bases import Recipe, decode_bases, encode_bases
from nmlzip.methods.dna.letters import Letters, are_bases, join_letters, split_letters
from nmlzip.methods.dna.lines import Lines, Role, join_lines, roles_of, split_lines
from nmlzip.methods.registry import MethodId
from nmlzip.methods.shared.bundle import MIXED_METHODS, Bundle, Transform, declared_memory, read_bundle, write_bundle
from nmlzip.methods.shared.part import Part

_SIDE_STREAMS: Final = 5
_GLANCE: Final = 1000  # letters, to tell RNA from DNA
_TRANSFORM_COPIES: Final = 12
_HELD_COPIES: Final = 4
_LONGEST_READ: Final = 300  # FASTA records that are shorter on average are modelled as reads


class Split(NamedTuple):
    side: tuple[Bytes, ...]
    bases: Bytes
    is_rna: bool
    are_reads: bool


def split_dna(data: Bytes) -> Split | None:
    """None if the data has too many short lines, or too many runs, for this method."""
    if (lines := split_lines(data)) is None:
        return None
    watch.current().check()
    glance = lines.sequence[:: len(lines.sequence) // _GLANCE + 1].tobytes().upper()
    is_rna = glance.count(b"U") > glance.count(b"T")
    if (letters := split_letters(lines.sequence, is_rna, len(data))) is None:
        return None
    are_reads = len(lines.qualities) > 0 or len(letters.bases) < _LONGEST_READ * lines.text.tobytes().count(b"\n")
    side = lines.layout, letters.cases, letters.others, lines.text, lines.qualities
    return Split(side, letters.bases, is_rna, are_reads)


def encode_dna(data: Bytes, split: Split, side: list[Part], recipe: Recipe, meter: Meter | None) -> Part:
    """`side` holds the coded side streams of the split."""
    directory, payloads = write_bundle(side)
    count = len(split.bases)
    bases_meter = meter_like(meter, count)
    payloads += encode_bases(split.bases, recipe, bases_meter)
    coded = Coded(MethodId.DNA, bytes([*recipe, split.is_rna]) + varint(count) + directory, payloads)
    return Part(len(data), coded, bases_meter and _measure(data, split.is_rna, side, bases_meter))


def _measure(data: Bytes, is_rna: bool, side: list[Part], bases: Meter) -> Meter:
    """Bytes cost what they did in their streams. The layout, the runs and the added newline are spread over all."""
    meter, inner = Meter(), [part.meter for part in side if part.meter]
    for stream in bases, *inner:
        add_totals(meter, stream)
    *_, text, qualities = inner
    if bases.costs is not None:
        roles = roles_of(data)
        is_base = are_bases(data[roles[:-1] == Role.SEQUENCE], is_rna)
        costs, letters = np.zeros(len(roles)), np.zeros(len(is_base))
        letters[is_base] = bases.costs
        costs[roles == Role.SEQUENCE] = letters
        costs[roles == Role.TEXT], costs[roles == Role.QUALITY] = text.costs, qualities.costs
        meter.costs = costs[:-1] + (meter.ideal_bits - costs[:-1].sum()) / len(data)
    return meter


def dna_memory(size: int, coding: int) -> int:
    """Splitting or joining the streams, or else holding them while one is coded."""
    return max(_TRANSFORM_COPIES * size, _HELD_COPIES * size + coding) + (1 << 16)


def _read_recipe(body: Reader, size: int) -> tuple[Recipe, bool, int]:
    """The model, whether U stands for T, and the number of bases: 14 bytes at most."""
    return Recipe.read(body), bool(body.varint(1)), body.varint(size)


def _read_streams(body: Reader, size: int) -> Bundle:
    streams = read_bundle(body, MIXED_METHODS, 3 * size + 1024)
    if len(streams.entries) != _SIDE_STREAMS:
        raise DamagedError("a DNA block has the wrong number of streams")
    return streams


class Dna(Transform):
    def describe(self, recipe: Reader) -> str:
        return "dna"

    def memory(self, recipe: Reader, size: int) -> int:
        model, _, count = _read_recipe(recipe, size)
        return dna_memory(size, max(model.memory(count), declared_memory(recipe)))

    def bundle(self, body: Reader, size: int) -> Bundle:
        _read_recipe(body, size)
        return _read_streams(body, size)

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        recipe, is_rna, count = _read_recipe(body, size)
        layout, cases, others, text, qualities = _read_streams(body, size).decode(side)
        sequence = join_letters(Letters(cases, others, decode_bases(body.rest(), recipe, count)), is_rna, size)
        watch.current().check()
        return join_lines(Lines(layout, text, qualities, sequence), size)


METHOD = Dna()
