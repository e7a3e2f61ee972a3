"""How much to measure, and on what."""

import io
import wave
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Final, NamedTuple

import numpy as np

VOCABULARY: Final = 20_000
SMALLEST_SHARE: Final = 8_000  # bytes of each of the user's files in a mixed input
SAMPLE_RATE: Final = 44_100


class Scale(NamedTuple):
    sizes: tuple[int, ...]
    largest_for_slow: int  # for the slowest models and peers; a larger input is also timed only once
    pattern_size: int
    memory_block: int
    memory_coders: tuple[str, ...] | None  # None is all
    small_files: int
    enough_seconds: float  # spent repeating one short measurement


FULL: Final = Scale((100, 10**5, 10**6, 10**7, 10**8), 10**7, 4 * 10**6, 1 << 20, None, 5000, 0.5)
QUICK: Final = Scale((100, 10**5, 10**6), 10**6, 200_000, 1 << 18, ("nmlzip-1", "nmlzip-6", "kt:2", "nml"), 1000, 0.05)


class Workload:
    def __init__(self, scale: Scale, coders: Sequence[str], folder: Path | None, scratch: Path) -> None:
        self.scale, self.coders, self.scratch = scale, coders, scratch
        self.files = sorted(path for path in folder.rglob("*") if path.is_file()) if folder else []

    def usual(self, size: int) -> bytes:
        """Equal shares of the user's files, so that every size has the same mixture; then generated text."""
        files = self.files[: max(1, size // SMALLEST_SHARE)]
        shares = b"".join(_head(path, size // len(files)) for path in files)
        return shares + self.text(size - len(shares))

    def usual_file(self, size: int) -> Path:
        path = self.scratch / f"usual-{size}"
        if not path.exists():
            path.write_bytes(self.usual(size))
        return path

    def ordinary(self, size: int) -> Iterator[tuple[str, bytes]]:
        """The inputs whose median time is a model's usual."""
        yield "text", self.text(size)
        yield from ((path.name[:20], _head(path, size)) for path in self.files if path.stat().st_size >= size)

    def unusual(self, size: int) -> Iterator[tuple[str, bytes]]:
        chance = np.random.default_rng(1)
        yield "zeros", bytes(size)
        yield "noise", chance.bytes(size)
        yield "short period", (b"period7" * size)[:size]
        yield "one huge line", self.text(size).replace(b"\n", b" ")
        yield "sound", sound(size)
        yield "DNA", chance.choice(np.frombuffer(b"ACGT", np.uint8), size).tobytes()

    def text(self, size: int) -> bytes:
        """Invented words with Zipf's frequencies, each often followed by a favourite successor."""
        words, successors = self._language
        chance = np.random.default_rng(2)
        text = bytearray()
        while len(text) < size:
            picks = (VOCABULARY ** chance.random(1 << 14)).astype(int)
            picks[1:] = np.where(chance.random(len(picks) - 1) < 0.4, successors[picks[:-1]], picks[1:])
            text += b"".join(words[picks])
        return bytes(text[:size])

    @cached_property
    def _language(self) -> tuple[np.ndarray, np.ndarray]:
        chance = np.random.default_rng(3)
        syllables = [first + second for first in "tnshrdlcmwfgpb" for second in "eaoiu"]
        endings = chance.choice([" ", ", ", ".\n"], VOCABULARY, p=[0.85, 0.07, 0.08])
        words = [("".join(chance.choice(syllables, chance.integers(1, 5))) + ending).encode() for ending in endings]
        return np.array(words, object), (VOCABULARY ** chance.random(VOCABULARY)).astype(int)


def samples(count: int) -> np.ndarray:
    """Two tones and some hiss."""
    time = np.arange(count) / SAMPLE_RATE
    tones = 6000 * np.sin(2 * np.pi * 220 * time) + 2500 * np.sin(2 * np.pi * 587 * time)
    return (tones + np.random.default_rng(4).normal(0, 40, count)).astype("<i2")


def sound(size: int) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        writer.writeframes(samples(size // 2).tobytes())
    return file.getvalue()[:size]


def _head(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)
