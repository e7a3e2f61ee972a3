"""A quick model that needs no kernel and records its calls, for testing everything above the models."""

import io
import random
import threading
import zlib
from dataclasses import replace

import numpy as np
import pytest

import nmlzip
from nmlzip.coding import watch
from nmlzip.errors import DamagedError
from nmlzip.methods import registry as methods
from nmlzip.methods.base import Coded, Method
from nmlzip.models import registry
from nmlzip.models.base import Model
from tests.safety.forging import split

BLOCK = 1024
METHOD_NUMBER = 200
TABLES = 1 << 20


class Toy(Model, Method):
    """Deflate, standing in for the default model. At level 1 its output holds its input verbatim."""

    takes = ("dtype", "shape")

    def __init__(self):
        self.encoded = []  # (block, options)
        self.decoded = 0
        self.during_block = lambda: None

    def settle(self, options):
        return replace(options, block_size=options.block_size or BLOCK)

    def encoding_memory(self, options, size):
        return TABLES

    def encode(self, block, options):
        self.encoded.append((block, options))
        self._work(len(block.data))
        return Coded(METHOD_NUMBER, b"T", zlib.compress(block.data, options.level - 1))

    def account(self, block, options, costs=None):
        raise NotImplementedError

    def describe(self, recipe):
        return f"toy:{chr(recipe.byte())}"

    def memory(self, recipe, size):
        return TABLES

    def decode(self, body, size, side=None):
        self.decoded += 1
        self._work(size)
        body.byte()
        try:
            data = zlib.decompress(body.rest())
        except zlib.error:
            raise DamagedError("not deflate") from None
        return np.frombuffer(data.ljust(size)[:size], np.uint8)

    def _work(self, size):
        watch.current().advance(size // 2)
        self.during_block()
        watch.current().advance(size)  # more than the block holds, as after a trial


@pytest.fixture
def toy(monkeypatch):
    toy, model, method = Toy(), registry.model, methods.method
    monkeypatch.setattr(registry, "model", lambda name: toy if name == "mix" else model(name))
    monkeypatch.setattr(methods, "method", lambda number: toy if number == METHOD_NUMBER else method(number))
    return toy


def text(size, seed=0):
    return bytes(random.Random(seed).choices(b"eeeettaao  in\n", k=size))


def frames_of(data, **options):
    return [bytes(frame) for frame in split(nmlzip.compress(data, **options))]


def own_threads():
    """Some may be left from earlier tests, whose coders the collector has not yet found."""
    return {thread for thread in threading.enumerate() if thread.name.startswith("nmlzip")}


class OnlyRead:
    """A source that cannot seek, and gives short reads."""

    def __init__(self, data):
        self._file = io.BytesIO(data)

    def read(self, size):
        return self._file.read(min(size, 7))
