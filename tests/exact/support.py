"""Inputs, and short ways to run a model on one block."""

import json
from pathlib import Path

import numpy as np

from nmlzip.coding.fields import Reader
from nmlzip.methods import registry as methods
from nmlzip.models import registry
from nmlzip.models.base import Block
from nmlzip.models.options import Options
from tests.arrays import as_bytes

ROOT = Path(__file__).parents[2]
REFERENCE = json.loads((ROOT / "tests/reference-values.json").read_text())
TEXT = (ROOT / "corpora/samples/prose.txt").read_bytes()
ESTIMATORS = ["snml", "kt", "plugin", "laplace"]
CLASS = (0.2, 0.4, 0.6, 0.8)


def noise(size, values=256, seed=0):
    return np.random.default_rng([size, seed]).integers(0, values, size, np.uint8).tobytes()


def account(data, costs=None, **options):
    settled = registry.settle(Options(**options))
    return registry.model(settled.model).account(Block(as_bytes(data)), settled, costs)


def decode(coded, size):
    return methods.method(coded.method).decode(Reader(coded.recipe + coded.payload), size).tobytes()


def regret(result):
    return result.meter.ideal_bits - result.ml_bits
