"""The body of a DNA block: its side streams as sections, then the bases."""

from typing import Any, Final, NamedTuple

import numpy as np

from nmlzip.coding import watch
from nmlzip.coding.fields import Reader, varint
from nmlzip.coding.meter import Meter
from nmlzip.errors import DamagedError
from nmlzip.models import sections
from nmlzip.models.base import Bytes, Coded, Method
from nmlzip.models.dna.bases import Recipe, choose_recipe, decode_bases, encode_bases
from nmlzip.models.dna.letters import Letters, are_bases, join_letters, split_letters
from nmlzip.models.dna.lines import Lines, Role, join_lines, roles_of, split_lines
from nmlzip.models.registry import MethodId
from nmlzip.models.sections import Section

_SIDE_STREAMS: Final = 5
_GLANCE: Final = 1000  # letters, to tell RNA from DNA
_TRANSFORM_COPIES: Final = 12
_HELD_COPIES: Final = 4
_LONGEST_READ: Final = 300  # FASTA records that are shorter on average are modelled as reads


class _Split(NamedTuple):
    side: tuple[Bytes, ...]
    bases: Bytes
    is_rna: bool
    are_reads: bool


def _split(data: Bytes) -> _Split | None:
    if (lines := split_lines(data)) is None:
        return None
    watch.current().check()
    glance = lines.sequence[:: len(lines.sequence) // _GLANCE + 1].tobytes().upper()
    is_rna = glance.count(b"U") > glance.count(b"T")
    if (letters := split_letters(lines.sequence, is_rna, len(data))) is None:
        return None
    are_reads = len(lines.qualities) > 0 or len(letters.bases) < _LONGEST_READ * lines.text.tobytes().count(b"\n")
    side = lines.layout, letters.cases, letters.others, lines.text, lines.qualities
    return _Split(side, letters.bases, is_rna, are_reads)


def encode_dna(data: Bytes, level: int, meter: Meter | None) -> Section | None:
    """None if the data has too many short lines, or too many runs, for this method."""
    if (split := _split(data)) is None:
        return None
    side = [sections.mixed_section(stream, level, meter) for stream in split.side]
    directory, payloads = sections.bundle(side)
    count = len(split.bases)
    recipe, bases_meter = choose_recipe(level, count, split.are_reads), sections.meter_like(meter, count)
    payloads += encode_bases(split.bases, recipe, bases_meter)
    coded = Coded(MethodId.DNA, bytes([*recipe, split.is_rna]) + varint(count) + directory, payloads)
    return Section(len(data), coded, bases_meter and _measure(data, split.is_rna, side, bases_meter))


def _measure(data: Bytes, is_rna: bool, side: list[Section], bases: Meter) -> Meter:
    """Bytes cost what they did in their streams. The layout, the runs and the added newline are spread over all."""
    meter, inner = Meter(), [section.meter for section in side if section.meter]
    for stream in bases, *inner:
        sections.add_totals(meter, stream)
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


def dna_memory(level: int, size: int) -> int:
    """The most that `encode_dna` allocates."""
    model = max(choose_recipe(level, size, are_reads).memory(size) for are_reads in (False, True))
    return _memory(size, max(model, sections.mixed_memory(level, size)))


def _memory(size: int, coding: int) -> int:
    """Splitting or joining the streams, or else holding them while one is coded."""
    return max(_TRANSFORM_COPIES * size, _HELD_COPIES * size + coding) + (1 << 16)


def _read_recipe(body: Reader, size: int) -> tuple[Recipe, bool, int]:
    """The model, whether U stands for T, and the number of bases: 14 bytes at most."""
    return Recipe.read(body), bool(body.varint(1)), body.varint(size)


class Dna(Method):
    def describe(self, recipe: Reader) -> str:
        return "dna"

    def memory(self, recipe: Reader, size: int) -> int:
        model, _, count = _read_recipe(recipe, size)
        return _memory(size, max(model.memory(count), sections.declared_memory(recipe)))

    def decode(self, body: Reader, size: int, predictor: Any = None) -> Bytes:
        recipe, is_rna, count = _read_recipe(body, size)
        side = sections.unbundle(body, sections.MIXED_METHODS, 3 * size + 1024)
        if len(side) != _SIDE_STREAMS:
            raise DamagedError("a DNA block has the wrong number of streams")
        layout, cases, others, text, qualities = side
        sequence = join_letters(Letters(cases, others, decode_bases(body.rest(), recipe, count)), is_rna, size)
        watch.current().check()
        return join_lines(Lines(layout, text, qualities, sequence), size)


METHOD = Dna()
