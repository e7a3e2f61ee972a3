"""Inputs, and short ways to run a model on one block."""

import json
from bisect import bisect
from pathlib import Path

import numpy as np

from nmlzip.coding.fields import Reader
from nmlzip.methods import registry as methods
from nmlzip.models import registry
from nmlzip.models.cutting import Block
from nmlzip.models.options import ReportOptions
from tests.arrays import as_bytes
from tests.safety.forging import split

ROOT = Path(__file__).parents[2]
REFERENCE = json.loads((ROOT / "tests/reference-values.json").read_text())
TEXT = (ROOT / "corpora/samples/prose.txt").read_bytes()
ESTIMATORS = ["snml", "kt", "plugin", "laplace"]
CLASS = (0.2, 0.4, 0.6, 0.8)


def noise(size, values=256, seed=0):
    return np.random.default_rng([size, seed]).integers(0, values, size, np.uint8).tobytes()


def markov(letters, order, length, seed=0, draws=0):
    """Text from a source of that order. `seed` picks the source, and `draws` the text."""
    table = (
        np.random.default_rng(seed).dirichlet([0.7] * len(letters), len(letters) ** order).cumsum(1)[:, :-1].tolist()
    )
    context, text = 0, bytearray()
    for draw in np.random.default_rng([seed, draws, 1]).random(length).tolist():
        symbol = bisect(table[context], draw)
        context = (context * len(letters) + symbol) % len(table)
        text.append(letters[symbol])
    return bytes(text)


def account(data, costs=None, **options):
    settled = registry.settle(ReportOptions(**options))
    return registry.model(settled.model).account(Block(as_bytes(data)), settled, costs)


def decode(coded, size):
    return methods.method(coded.method).decode(Reader(coded.recipe + coded.payload), size).tobytes()


def regret(result):
    return result.meter.ideal_bits - result.ml_bits


def frozen_frames(method):
    """The blocks of that method in the frozen files, but for those too long for a decoder in plain Python."""
    frames = [frame for path in sorted(ROOT.glob("tests/frozen/files*/*.nml")) for frame in split(path.read_bytes())]
    found = [each for each in frames if each.header.method == method and 0 < each.header.size < 10_000]
    assert found
    return [(header, bytes((byte - header.shifted) % 256 for byte in body)) for header, body in found]
