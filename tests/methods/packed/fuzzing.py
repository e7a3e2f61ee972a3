"""Damage packed files and their streams at random. Run it as `python -m tests.methods.packed.fuzzing SEED ROUNDS`."""

import random
import sys

import numpy as np

from nmlzip.detect.packed.tracker import SMALLEST_BUDGET, Tracker
from nmlzip.detect.packed.unpacking import unpack
from nmlzip.errors import NMLZipError
from nmlzip.methods.packed.layers import Streams, join, join_prefix
from tests.arrays import as_bytes
from tests.methods.packed.containers import samples


def mutated(generator, data):
    data = bytearray(data)
    for _ in range(generator.choice([1, 1, 2, 8])):
        at, how = generator.randrange(len(data) + 1), generator.randrange(8)
        if how < 3:
            data[at : at + 1] = bytes([generator.choice([0, 1, 127, 255, generator.randrange(256)])])
        elif how < 5 and at < len(data):
            data[at] ^= 1 << generator.randrange(8)
        elif how == 5:
            del data[at : at + generator.choice([1, 4, 1 << 20])]
        elif how == 6:
            data[at:at] = data[generator.randrange(len(data) + 1) :][: generator.randrange(80)]
        else:
            data[at : at + 8] = generator.randbytes(8)
    return bytes(data)


def fuzz_finders(generator, data):
    """Whatever is found must come back, from all of `plain` and from its start."""
    data = as_bytes(mutated(generator, data)[generator.choice([0, 0, 0, 9]) :])
    found = Tracker(SMALLEST_BUDGET).cut(data).found if len(data) and generator.random() < 0.3 else None
    if unpacked := unpack(data, found=found):
        streams = unpacked.streams
        assert np.array_equal(join(streams, len(data), unpacked.room), data)
        cut = streams._replace(plain=streams.plain[: generator.randrange(len(streams.plain))])
        assert data.tobytes().startswith(join_prefix(cut, len(data), unpacked.room).tobytes())


def fuzz_join(generator, data, streams):
    """Returns whether the streams were refused."""
    fields, which = [streams.plain.tobytes(), streams.table, streams.notes], generator.choice([0, 1, 1, 2])
    changed = generator.randbytes(4096) if generator.random() < 0.1 else mutated(generator, fields[which])
    fields[which] = changed if which == 1 else (changed + fields[which])[: len(fields[which])]
    is_whole = generator.random() < 0.7
    plain = as_bytes(fields[0] if is_whole else fields[0][: generator.randrange(len(fields[0]))])
    try:
        joined = (join if is_whole else join_prefix)(Streams(plain, *fields[1:]), len(data), 1 << 16)
    except NMLZipError:
        return True
    assert len(joined) == len(data) if is_whole else len(joined) <= len(data)
    return False


def fuzz(seed, rounds):
    generator, refused = random.Random(seed), 0
    for data in samples().values():
        streams = unpack(as_bytes(data)).streams
        for _ in range(rounds):
            fuzz_finders(generator, data)
            refused += sum(fuzz_join(generator, data, streams) for _ in range(4))
    return refused


if __name__ == "__main__":
    print(fuzz(*map(int, sys.argv[1:])), "damaged streams were refused")
