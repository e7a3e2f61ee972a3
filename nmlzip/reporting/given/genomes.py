"""One genome given another, under the model that `mix` has for DNA. Names, line breaks and case do not count.

A file's reference gives DNA only exact copies of its bytes. Related genomes differ every few bases, break their lines
at other places, and may be written from the other strand, so here the model reads the given bases first instead.
"""

from typing import Final

import numpy as np

from nmlzip.coding.meter import Meter
from nmlzip.detect.dna import share_of_bases
from nmlzip.methods.base import Bytes
from nmlzip.methods.dna.bases import encode_bases
from nmlzip.methods.dna.method import Split, split_dna
from nmlzip.mix.dna import choose_recipe
from nmlzip.mix.levels import LEVELS

_MOSTLY_BASES: Final = 0.4  # FASTQ has as many qualities as bases
_BYTES_A_BASE: Final = 20  # the bases end to end and in pairs, and their costs


def as_genome(data: Bytes) -> Split | None:
    """None unless the data is FASTA, FASTQ or bare bases."""
    split = split_dna(data) if len(data) and share_of_bases(data) > _MOSTLY_BASES else None
    return split if split is not None and len(split.bases) else None


def genome_bits(genome: Split, given: Split | None, level: int) -> float:
    earlier = genome.bases[:0] if given is None else given.bases[len(given.bases) % 2 :]  # bases are coded in pairs
    bases = np.concatenate([earlier, genome.bases])
    costs = np.zeros(len(bases))
    encode_bases(bases, choose_recipe(LEVELS[level], len(bases), genome.are_reads), Meter(costs))
    return float(costs[len(earlier) :].sum())


def genome_memory(count: int, level: int) -> int:
    """For so many bases in all."""
    model = max(choose_recipe(LEVELS[level], count, are_reads).memory(count) for are_reads in (False, True))
    return model + _BYTES_A_BASE * count
