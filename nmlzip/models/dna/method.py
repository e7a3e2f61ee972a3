"""The body of a DNA block: its side streams as sections, then the bases."""

from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import watch
from nmlzip.coding.fields import Reader, varint
from nmlzip.coding.meter import Meter
from nmlzip.errors import DamagedError
from nmlzip.models import sections
from nmlzip.models.base import Bytes, Coded, Method
from nmlzip.models.dna.bases import Recipe, choose_recipe, decode_bases, encode_bases
from nmlzip.models.dna.letters import Letters, join_letters, split_letters
from nmlzip.models.dna.lines import Lines, Role, join_lines, split_lines
from nmlzip.models.mixer import mixer_memory
from nmlzip.models.registry import MethodId
from nmlzip.models.sections import Section

_SIDE_STREAMS: Final = 5
_LONGEST_READ: Final = 300  # FASTA records that are shorter on average are modelled as reads


def encode_dna(data: Bytes, level: int, meter: Meter | None) -> Section | None:
    """None if the data has too many short lines, or too few bases, for this method."""
    if (split := split_lines(data)) is None:
        return None
    lines, roles = split
    watch.current().check()
    glance = lines.sequence[:: len(lines.sequence) // 1000 + 1].tobytes().upper()
    is_rna = glance.count(b"U") > glance.count(b"T")
    if (split_again := split_letters(lines.sequence, is_rna, len(data))) is None:
        return None
    letters, is_base = split_again
    streams = lines.layout, letters.cases, letters.others, lines.text, lines.qualities
    side = [sections.mixed_section(stream, level, meter) for stream in streams]
    directory, payloads = sections.bundle(side)

    count = len(letters.bases)
    are_reads = len(lines.qualities) > 0 or count < _LONGEST_READ * lines.text.tobytes().count(b"\n")
    recipe, bases_meter = choose_recipe(level, count, are_reads), sections.meter_like(meter, count)
    payloads += encode_bases(letters.bases, recipe, bases_meter)
    coded = Coded(MethodId.DNA, bytes([*recipe, is_rna]) + varint(count) + directory, payloads)
    return Section(len(data), coded, bases_meter and _measure(side, bases_meter, roles, is_base))


def _measure(side: list[Section], bases: Meter, roles: Bytes, is_base: NDArray[np.bool_]) -> Meter:
    """Bytes cost what they did in their streams. The layout, the runs and the added newline are spread over all."""
    meter, inner = Meter(), [section.meter for section in side if section.meter]
    for stream in bases, *inner:
        sections.add_totals(meter, stream)
    *_, text, qualities = inner
    if bases.costs is not None:
        costs, letters = np.zeros(len(roles)), np.zeros(len(is_base))
        letters[is_base] = bases.costs
        costs[roles == Role.SEQUENCE] = letters
        costs[roles == Role.TEXT], costs[roles == Role.QUALITY] = text.costs, qualities.costs
        meter.costs = costs[:-1] + (meter.ideal_bits - costs[:-1].sum()) / (len(roles) - 1)
    return meter


def dna_memory(level: int, size: int) -> int:
    """The most that `encode_dna` allocates."""
    model = max(choose_recipe(level, size, are_reads).memory(size) for are_reads in (False, True))
    return _transform_memory(size) + max(model, mixer_memory(level, size))


def _transform_memory(size: int) -> int:
    """What the streams, and splitting or joining them, take."""
    return 9 * size + (1 << 16)


def _read_recipe(body: Reader, size: int) -> tuple[Recipe, bool, int]:
    """The model, whether U stands for T, and the number of bases: 14 bytes at most."""
    return Recipe.read(body), bool(body.varint(1)), body.varint(size)


class Dna(Method):
    def describe(self, recipe: Reader) -> str:
        return "dna"

    def memory(self, recipe: Reader, size: int) -> int:
        model, _, count = _read_recipe(recipe, size)
        return _transform_memory(size) + max(model.memory(count), sections.declared_memory(recipe))

    def decode(self, body: Reader, size: int, predictor: Any = None) -> Bytes:
        recipe, is_rna, count = _read_recipe(body, size)
        side = sections.unbundle(body, {MethodId.STORED, MethodId.MIXER}, 3 * size + 1024)
        if len(side) != _SIDE_STREAMS:
            raise DamagedError("a DNA block has the wrong number of streams")
        layout, cases, others, text, qualities = side
        sequence = join_letters(Letters(cases, others, decode_bases(body.rest(), recipe, count)), is_rna, size)
        watch.current().check()
        return join_lines(Lines(layout, text, qualities, sequence), size)


METHOD = Dna()
