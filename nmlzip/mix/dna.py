"""Code FASTA or FASTQ at a level."""

from nmlzip.coding.meter import Meter
from nmlzip.methods.base import Bytes
from nmlzip.methods.dna import method
from nmlzip.methods.dna.bases import Recipe
from nmlzip.methods.shared.part import Part
from nmlzip.mix.general import mixed_memory, mixed_part
from nmlzip.mix.levels import Level


def choose_recipe(level: Level, count: int, are_reads: bool) -> Recipe:
    """The level's recipe, with tables no larger than `count` bases can fill."""
    recipe, bits = Recipe(has_frames=1, order=4, rate=3, **level.seeding._asdict()), max(count.bit_length(), 8)
    if are_reads:  # too short to show their frame; but they overlap, and each must find its match quickly
        recipe = recipe._replace(has_frames=0, order=6, rate=40, step_bits=recipe.step_bits // 2, tolerance=13)
    return recipe._replace(order=min(recipe.order, bits // 2 - 2), seed_bits=min(recipe.seed_bits, bits + 1))


def encode_dna(data: Bytes, level: Level, meter: Meter | None) -> Part | None:
    """None if the method cannot hold the data."""
    if (split := method.split_dna(data)) is None:
        return None
    side = [mixed_part(stream, level, meter) for stream in split.side]
    return method.encode_dna(data, split, side, choose_recipe(level, len(split.bases), split.are_reads), meter)


def dna_memory(level: Level, size: int) -> int:
    """The most that `encode_dna` allocates."""
    model = max(choose_recipe(level, size, are_reads).memory(size) for are_reads in (False, True))
    return method.dna_memory(size, max(model, mixed_memory(level, size)))
