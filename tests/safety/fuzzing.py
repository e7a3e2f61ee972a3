"""Mutate headers, recipes and payloads, repair the framing, and decode with every index checked.

Usage: python -m tests.safety.fuzzing [CASES [FIRST_CASE]]

A case depends only on its number, so `1 N` repeats case N.
"""

import faulthandler
import io
import random
import sys
from collections import Counter
from contextlib import suppress
from zlib import crc32

import nmlzip
from nmlzip.api import inspect, recover
from nmlzip.container.header import FrameType, Place
from nmlzip.methods import registry
from tests.safety.elsewhere import CHECKED, call_with
from tests.safety.forging import flipped, join, split
from tests.safety.samples import EVERY, archive, in_blocks

MEMORY = 1 << 28
HANG_SECONDS = 300  # far more than compiling takes
EDGES = 0, 1, 2, 3, 7, 8, 9, 15, 16, 24, 31, 32, 63, 64, 0x7F, 0x80, 0xFE, 0xFF


def _spot(chance, body):
    """Mostly near the start, where the recipe is."""
    return chance.randrange(min(len(body), chance.choice([4, 16, 64, len(body)])) or 1)


def flip_a_bit(chance, frame, _):
    return frame.holding(frame.body and flipped(frame.body, 8 * _spot(chance, frame.body) + chance.randrange(8)))


def set_a_byte(chance, frame, _):
    at = _spot(chance, frame.body)
    return frame.holding(frame.body[:at] + bytes([chance.choice(EDGES)]) + frame.body[at + 1 :])


def widen_a_number(chance, frame, _):
    at, high_digits = _spot(chance, frame.body), bytes(chance.randrange(128, 256) for _ in range(chance.randint(1, 9)))
    return frame.holding(frame.body[:at] + high_digits + frame.body[at:])


def drop_bytes(chance, frame, _):
    at = _spot(chance, frame.body)
    return frame.holding(frame.body[:at] + frame.body[at + chance.choice([1, 2, 4, 8, 64]) :])


def replace_the_tail(chance, frame, _):
    at = _spot(chance, frame.body)
    count = len(frame.body) - at + 4 * chance.choice([0, 0, 0, 1, 500])
    return frame.holding(frame.body[:at] + chance.choice([bytes(count), b"\xff" * count, chance.randbytes(count)]))


def splice(chance, frame, other):
    return frame.holding(frame.body[: _spot(chance, frame.body)] + other.body[_spot(chance, other.body) :])


def claim_another_size(chance, frame, _):
    size = frame.header.size
    return frame.claiming(size=chance.choice([1, 2, 17, size // 2, max(0, size - 1), size + 1, size + 64, 3 * size]))


def claim_something_else(chance, frame, _):
    claims = {
        "method": chance.choice(list(registry.METHODS)),
        "type": chance.choice(list(FrameType)),
        "shifted": True,
        "extras": frame.header.extras._replace(**{chance.choice(["window", "capacity"]): chance.getrandbits(12)}),
        "place": Place(chance.getrandbits(chance.choice([8, 20, 62])), *frame.header.place[1:]),
    }
    name = chance.choice(["method", *claims])
    return frame.claiming(**{name: claims[name]})


MUTATIONS = (
    *[flip_a_bit, set_a_byte, replace_the_tail] * 2,
    *[widen_a_number, drop_bytes, splice, claim_another_size, claim_something_else],
)


def _rechecked(frame):
    """A body with far copies has a checksum of its own."""
    if frame.header.method != registry.MethodId.LAYOUT or not frame.body.startswith(b"\1"):
        return frame
    return frame.holding(b"\1" + crc32(frame.body[5:]).to_bytes(4, "little") + frame.body[5:])


def _mutant(chance, frames, others):
    frames, index = list(frames), chance.randrange(len(frames))
    for mutate in chance.choices(MUTATIONS, k=chance.choice([1, 1, 2, 3])):
        frames[index] = _rechecked(mutate(chance, frames[index], chance.choice(others)))
    return join(*frames)


def _verdict(sample, mutant, also_recover):
    with suppress(nmlzip.NMLZipError):
        inspect(io.BytesIO(mutant))
    if also_recover:
        with suppress(nmlzip.NMLZipError):
            recover(io.BytesIO(mutant), io.BytesIO(), memlimit=MEMORY, **sample.supplies)
    try:
        assert sample.decompress(mutant, memlimit=MEMORY) == sample.data, "it decodes to other bytes"
    except nmlzip.NMLZipError as error:
        return "decoded, then refused" if "checksum" in str(error) or "ends before" in str(error) else "refused"
    return "the original"


def _run(seeds, numbers):
    faulthandler.enable()
    verdicts, faults = Counter(), []
    others = [frames[0] for _, _, frames in seeds]
    for number in numbers:
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        name, sample, frames = seeds[number % len(seeds)]
        try:
            verdicts[_verdict(sample, _mutant(random.Random(number), frames, others), len(frames) > 1)] += 1
        except BaseException as fault:  # constriction's panic is no Exception
            faults.append(f"case {number}, {name}: {fault!r}")
    faulthandler.cancel_dump_traceback_later()
    return verdicts, faults


def fuzz(numbers):
    """How many cases had each sound verdict, and a line for each that had none."""
    seeds = [(name, sample, split(archive(name))) for name, sample in EVERY.items()]
    seeds += [(f"{name} in blocks", in_blocks(name)[0], split(in_blocks(name)[1])) for name in ("noise", "kt")]
    return call_with(CHECKED, _run, seeds, numbers)


def main(count=100_000, first=0):
    verdicts, faults = fuzz(range(first, first + count))
    print(*faults, f"{count} cases, {len(faults)} faults: {dict(verdicts)}", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
