"""Generated data of each kind that the detector tells apart."""

import random

from nmlzip.detect.content import Kind
from tests.safety import samples

TOKENS = [random.Random(seed).randbytes(2 + seed % 5) for seed in range(300)]
KINDS = {
    Kind.PROSE: samples.text(70_000),
    Kind.WIDE_PROSE: samples.text(40_000).decode().translate({code: code + 975 for code in range(97, 123)}).encode(),
    Kind.CODE: samples.source_code(70_000),
    Kind.TABLE: samples.table(70_000),
    Kind.X86: samples.machine_code(70_000),
    Kind.DATABASE: samples.text(70_000).replace(b" ", b"\1"),
    Kind.BINARY: b"".join(random.Random(0).choices(TOKENS, k=20_000)),
    Kind.RECORDS: samples.records(6000),
    Kind.ARM64: samples.arm64_code(70_000),
}


def markov_letters(count):
    """Each letter is one of two that the three before it allow: 1 bit, where orders 0 to 2 see more."""
    chance, letters = random.Random(1), [0, 0, 0]
    for _ in range(count):
        letters.append((letters[-1] + letters[-2] + letters[-3] + chance.getrandbits(1)) % 5)
    return bytes(ord("a") + letter for letter in letters)
