"""Small seeded inputs and options that, between them, reach every model and method. `test_damage` checks that."""

import base64
import io
import random
import struct
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

import nmlzip
from nmlzip.exact.ar.method import Recipe
from nmlzip.models.options import MIN_BLOCK_SIZE
from tests import sources
from tests.lm import tiny
from tests.methods.packed import containers


def text(size, seed=0):
    chance = random.Random(seed)
    words = ["".join(chance.choices("eettaaoinshrdlucm", k=chance.randint(1, 8))) for _ in range(200)]
    lines = (" ".join(chance.choices(words, range(200, 0, -1), k=9)).capitalize() for _ in range(size // 16 + 1))
    return ".\n".join(lines).encode()[:size]


def source_code(size):
    names = text(size).decode().lower().replace(".", "").split()
    lines = (f"    if ({a}[i] != NULL) {{\n\t{b} = {a}->{b}(x);\n    }}\n" for a, b in pairwise(names))
    return "".join(lines).encode()[:size]


def table(size):
    chance = random.Random(1)
    return "".join(f"{row},{chance.choice('ABC')},{chance.randrange(900)}.5\n" for row in range(size)).encode()[:size]


def machine_code(size):
    """Common x86-64 instructions, and calls to a few fixed addresses."""
    chance, code = random.Random(2), bytearray()
    instructions = [bytes.fromhex(each) for each in ("55", "4889e5", "488b45f8", "4885c0", "0f84", "4889c7", "c3")]
    while len(code) < size:
        code += b"".join(chance.choices(instructions, k=4))
        code += struct.pack("<Bi", 0xE8, chance.choice([16, 900, 4000]) - len(code) - 5)
    return bytes(code[:size])


def arm64_code(size):
    """Common instructions with a few registers, and calls to a few fixed addresses."""
    chance, code = random.Random(2), []
    while 4 * len(code) < size:
        code += [
            each | chance.randrange(4) for each in chance.choices([0xF9400260, 0xAA1303E0, 0x91004260, 0xB9400A80], k=5)
        ]
        code.append(0x94000000 | (chance.choice([16, 900, 4000]) - len(code)) % (1 << 26))
    return np.array(code, "<u4").tobytes()[:size]


def log_lines(count):
    chance, events = (
        random.Random(9),
        [b"connection opened by", b"request served for", b"cache miss for", b"slow reply to"],
    )
    return [
        b"2026-03-01T10:%02d:%02d INFO %b 10.0.0.%d\n"
        % (n // 600, n // 10 % 60, chance.choice(events), chance.randrange(20))
        for n in range(count)
    ]


def flushed(pieces, **options):
    with nmlzip.open(sink := io.BytesIO(), "wb", **options) as file:
        for piece in pieces:
            file.write(piece)
            file.flush()
    return sink.getvalue()


def orders(count):
    """A table with a counter, a time, an address, categories, a sum, round numbers, gaps and free text."""
    chance, notes, lines = random.Random(10), text(4000).decode().replace("\n", " ").split(), []
    prices = {f"{word}-{len(word)}": chance.randrange(900, 90000) for word in notes[:30]}
    for n in range(count):
        item, tax, size = (
            chance.choice(list(prices)),
            chance.randrange(300),
            chance.randrange(1, 9) << chance.randrange(20),
        )
        note = " ".join(chance.choices(notes, k=3)) if n % 9 == 0 else "NA"
        lines.append(
            f"{n:05},{1 + n // 240:02}/Feb/2024:{n // 10 % 24:02}:{n % 10 * 6:02}:00,10.0.{n % 3}.{len(item)},{item},"
            f'{prices[item] / 100},{tax / 100:.2f},{(prices[item] + tax) / 100:.2f},{size},{n * n:x},"{note}"\n'
        )
    return ("id,time,client,item,price,tax,total,size,tag,note\n" + "".join(lines)).encode()


def records(count):
    chance = random.Random(3)
    return b"".join(
        struct.pack("<IH5sB", 7 * n, chance.randrange(9), b"name", chance.randrange(256)) for n in range(count)
    )


def walk(*shape):
    """Integers that change little along every axis."""
    values = np.random.default_rng(4).integers(-3, 4, shape)
    for axis in range(len(shape)):
        values = values.cumsum(axis)
    return values


def wav(frames):
    return sources.wav((walk(frames, 2) * 37 + walk(2, frames).T).astype("<i2"))


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def pgm(side):
    return b"P5 %d %d 255\n" % (side, side) + (walk(side, side) // 2 + 128).astype(np.uint8).tobytes()


def fasta(count):
    bases = "".join(random.Random(5).choices("ACGT", k=count))
    bases += "NNNN" + bases[count // 2 :: -1].translate(str.maketrans("ACGT", "tgca"))
    return sources.fasta(bases.encode(), name=b"one")


def shuffled(pieces, size):
    """A long input with a short code, and no repeat so long that the planner would take it from the mixer."""
    return b"".join(random.Random(8).choices(pieces, k=size // min(map(len, pieces))))[:size]


def few_symbols(count):
    """Typed bits, each of which usually repeats the one five places back."""
    chance, bits = random.Random(8), [0, 1, 1, 0, 1]
    while len(bits) < count:
        bits.append(bits[-5] ^ (chance.random() < 0.2))
    return bytes(b"01"[bit] for bit in bits)


class LastByteAgain:
    """A caller's own model."""

    def __init__(self):
        self.weights = np.ones(256)

    def predict(self):
        return self.weights / self.weights.sum()

    def update(self, symbol):
        self.weights = np.ones(256)
        self.weights[symbol] = 9999


class Sample(NamedTuple):
    data: bytes
    options: dict

    def compress(self, **more):
        return nmlzip.compress(self.data, **self.options | more)

    @property
    def supplies(self):
        """The options that a decoder needs too."""
        return {name: self.options.get(name) for name in ("predictor", "given", "lm")}

    def decompress(self, archive, **more):
        return nmlzip.decompress(archive, **self.supplies, **more)


class Flushed(Sample):
    def compress(self, **more):
        return flushed(self.data.splitlines(keepends=True), **self.options | more)


class Released(Sample):
    """A file of a method that nothing writes any more."""

    def compress(self):
        return self.options["archive"]


def _released(name):
    archive = (Path(__file__).parents[1] / "frozen" / "files" / f"{name}.nml").read_bytes()
    return Released(nmlzip.decompress(archive), {"archive": archive})


class WithoutIntercept(Sample):
    """Method 8, which `ar` no longer writes, but which must go on withstanding damage."""

    def compress(self, **more):
        with mock.patch("nmlzip.exact.ar.model.fitted_recipe", lambda at, *_: Recipe(4, at.type, at.grid.channels)):
            return super().compress(**more)


def _sample(data, **options):
    return Sample(data, options)


NOISE = random.Random(6).randbytes(20_000)
BIASED = bytes(random.Random(7).choices(b"\0\1\x10\x81", [9, 3, 3, 1], k=300))
COINS = (0.1, 0.4, 0.8)
REFERENCE = NOISE[:9000] + source_code(5000) + text(2500)

SAMPLES = {
    "noise": _sample(NOISE[:40]),
    "constant": _sample(bytes(3000)),
    "short text": _sample(b"to be or not to be, " * 4),
    "text": _sample(text(3000)),
    "text -1": _sample(b"".join(b"%d %s\n" % (line, text(200)) for line in range(330)), level=1),
    "text -9": _sample(text(3000), level=9),
    "source code": _sample(source_code(3000)),
    "table": _sample(table(3000)),
    "x86": _sample(machine_code(6000)),
    "arm64": _sample(arm64_code(6000)),
    "base64": _sample(base64.encodebytes(text(3000))),
    "utf-16": _sample(text(3000).decode().encode("utf-16")),
    "record": _sample(text(3000)[2800:], given=REFERENCE),
    "delta": _sample(source_code(9000) + REFERENCE[40:] + text(2000, 1) + REFERENCE[:9000], given=REFERENCE),
    "records": _sample(records(400)),
    "wav": _sample(wav(1500)),
    "wav -9": _sample(wav(1500), level=9),
    "npy integers": _sample(npy(walk(40, 40).astype(">i4"))),
    "npy floats": _sample(npy((walk(40, 40) / 7).astype("<f4"))),
    "npy doubles": _sample(npy(walk(600) / 100)),
    "raw samples": _sample(walk(8, 12, 14).astype("<i2").tobytes(), dtype="<i2", shape=(8, 12, 14)),
    "pgm": _sample(pgm(64)),
    "fasta": _sample(fasta(5000)),
    "repeats": _sample(NOISE * 8),
    "tar": _sample(sources.tar([text(3000), wav(5000), NOISE])),
    "snml": _sample(text(300), model="snml"),
    "kt": _sample(BIASED, model="kt", order=0),
    "kt sparse": _sample(text(300), model="kt", order=8, alphabet="used"),
    "plugin": _sample(text(300), model="plugin", order=1),
    "laplace": _sample(BIASED, model="laplace", order=9, alphabet="bits"),
    "nml": _sample(BIASED, model="nml"),
    "nml bits": _sample(BIASED, model="nml", alphabet="bits"),
    "nml class": _sample(BIASED, model="nml", coins=COINS),
    "two-part": _sample(BIASED, model="two-part", alphabet="used"),
    "two-part grid": _sample(BIASED, model="two-part", alphabet="bits", grid="fisher"),
    "two-part class": _sample(BIASED, model="two-part", coins=COINS),
    "bayes": _sample(BIASED, model="bayes", coins=COINS),
    "bayes prior": _sample(BIASED, model="bayes", coins=COINS, prior=(1, 5, 2)),
    "bayes certain coins": _sample(BIASED, model="bayes", coins=(0, *COINS, 1)),
    "few symbols": _sample(few_symbols(4000)),
    "mdl": _sample(text(300), model="mdl"),
    "ctw": _sample(text(300), model="ctw"),
    "ar intercept": _sample(wav(200), model="ar"),
    "ar": WithoutIntercept(wav(200), {"model": "ar"}),
    "lm": _sample(tiny.prose(150) + b"\xff" + tiny.prose(50), model="lm", lm=tiny.folder()),
    "own": _sample(b"a" * 20 + b"b" * 10, model="own", predictor=LastByteAgain),
}
# These are not made into three blocks: they have several already, or are slow, or no level writes them.
OTHERS = {
    "far copies": _sample(
        NOISE[:3000] + text(3000) + NOISE[:1500] + b"!" + NOISE[1501:3000] + text(2000), block_size=3000, window=7000
    ),
    "flushed": Flushed(b"".join(log_lines(40)), {"block_size": 1024}),
    "flushed given": Flushed(b"".join(log_lines(9)), {"given": REFERENCE}),
    "orders": _sample(orders(260)),
    "zip": _sample(containers.zipped([text(3000), table(2000)])),
    "png": _sample(containers.png(containers.pixels(60, 60, 3, is_photo=True), 2)),
    "words": _sample(shuffled([text(150, seed) for seed in range(3)], 1 << 20)),
    "long code -9": _sample(shuffled([source_code(size) for size in (150, 170)], 1 << 20), level=9),
    "cursors": _sample(shuffled([machine_code(150), machine_code(170)], 1 << 20)),
    "old mixer": _released("text"),
    "old deep mixer": _released("mixer-x86"),
    "old parts": _released("long-repeat"),
}
EVERY = SAMPLES | OTHERS
# Each model's first sample.
MODELS = {sample.options.get("model", "mix"): name for name, sample in reversed(SAMPLES.items())}


@cache
def archive(name):
    return EVERY[name].compress()


@cache
def in_blocks(name):
    """The sample repeated or cut to make three blocks, and its archive."""
    data, options = SAMPLES[name]
    block_size = max(MIN_BLOCK_SIZE, len(data))
    sample = type(SAMPLES[name])((data * (3 * block_size // len(data)))[: 2 * block_size + 30], options)
    return sample, sample.compress(block_size=block_size)
