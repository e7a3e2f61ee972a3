"""Run the deflate kernels over many streams at a time."""

from collections.abc import Callable
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import watch
from nmlzip.coding.coder import UNITS, Decoder, encode
from nmlzip.errors import DamagedError
from nmlzip.kernels.calling import Argument, Kernel
from nmlzip.kernels.state import State
from nmlzip.methods.base import Bytes
from nmlzip.methods.packed.deflate import state as s
from nmlzip.methods.packed.spans import Numbers

FIRST_STREAK: Final = 1 << 10
_RATES: Final = (1 << 17) // (2 * np.arange(256) + 3)  # 1 / (seen + 1.5)


class _BothWays(Kernel):
    """A model's kernel that finds its direction in its state, and so is compiled only once."""

    def bind(self, *arguments: Argument) -> Callable[[], int]:
        coder, _, state = arguments
        return super().bind(coder, state)


_READ: Final = Kernel("nmlzip.methods.packed.deflate.inflate", "read_streams")
_CODE: Final = _BothWays("nmlzip.methods.packed.deflate.notes", "code_chunk")


def padded(*pieces: Bytes) -> Bytes:
    return np.concatenate([*pieces, np.zeros(s.OVERRUN, np.uint8)])


def read_streams(source: Bytes, jobs: Numbers, output: Bytes, words: int = 0, **limits: Any) -> State:
    """Inflate, and fill in the jobs. `words` is a guess at the script's length."""
    script = np.empty(words + s.LARGEST_BATCH, np.uint32)
    reader = State(s.READER, source=source, output=output, script=script, jobs=jobs, **s.CONSTANTS, **limits)
    read, watcher = _READ.bind(reader), watch.current()
    while read() < jobs.size:
        watcher.check()
        if reader["used"] + s.LARGEST_BATCH > len(script):
            reader["script"] = script = np.concatenate(
                [script, np.empty(len(script) // 2 + s.LARGEST_BATCH, np.uint32)]
            )
    return reader


class Parsed(NamedTuple):
    """Streams as their plain bytes, which are padded, their script, and a row of the coder's jobs for each."""

    plain: Bytes
    script: NDArray[np.uint32]
    jobs: Numbers


def _coder(parsed: Parsed, **values: int | Bytes) -> State:
    return State(
        s.CODER,
        **parsed._asdict(),
        **s.CONSTANTS,
        spellings=s.SPELLINGS,
        multipliers=s.MULTIPLIERS,
        rates=_RATES,
        width=UNITS,
        streak=FIRST_STREAK,
        **values,
    )


def write_notes(parsed: Parsed) -> tuple[bytes, int]:
    """The notes, and how many tokens were not as predicted. A `ValueError` if the matcher needs too many steps."""
    coder = _coder(parsed, known=len(parsed.plain))
    with watch.without_progress():
        notes = encode(_CODE, len(parsed.plain), coder)
    if coder["phase"] != s.DONE:
        raise ValueError("a deflate stream takes too long to predict")
    return notes, coder["misses"]


def write_streams(plain: Bytes, jobs: Numbers, notes: memoryview, most: int) -> tuple[Bytes, Numbers]:
    """The streams one after another, in `most` bytes at most, and where each stops.

    Where `plain` lacks the end of the last, that is cut short and has no stop.
    """
    packed, source = np.empty(most + s.BATCH_BYTES, np.uint8), padded(plain)
    parsed = Parsed(source, np.zeros(s.LARGEST_BATCH, np.uint32), jobs)
    coder = _coder(parsed, known=len(plain), is_decoding=True, packed=packed)
    with watch.without_progress():
        Decoder(notes).run(_CODE, len(source), coder)
    if coder["phase"] == s.DAMAGED:
        raise DamagedError("the notes on a deflate stream contradict its contents")
    return packed[: coder["written"]], jobs[: coder["job"] // s.CODER_COLUMNS, s.PACKED_STOP]
