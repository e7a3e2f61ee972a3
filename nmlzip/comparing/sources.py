"""Write files from sources whose entropy is known, with a manifest from which `compare` learns it."""

import hashlib
import json
import os
import random
import tomllib
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate, product
from math import log2
from pathlib import Path
from statistics import fmean
from typing import Final, TypeAlias

import numpy as np

from nmlzip.comparing import corpora
from nmlzip.comparing.results import Truth
from nmlzip.theory.counts import ml_bits
from nmlzip.theory.regret import ESTIMATORS, worst_sequence

Table: TypeAlias = dict[str, list[float]]

MANIFEST: Final = "nmlzip-sources.json"
DEFAULT_LENGTHS: Final = (1 << 10, 1 << 12, 1 << 14, 1 << 16)
LONGEST: Final = 1 << 26
BYTE_VALUES: Final = 256
MIXING_STEPS: Final = 1 << 12  # far more than any of the chains needs to forget where it began


@dataclass(frozen=True)
class Source:
    """One recipe of corpora/sources.toml."""

    letters: str
    tables: list[Table]
    period: int = 1

    @property
    def order(self) -> int:
        return max(len(context) for table in self.tables for context in table)

    @property
    def parameters(self) -> int:
        return sum(map(len, self.tables)) * (len(self.letters) - 1)

    def entropy_rate(self) -> float:
        """In bits per letter."""
        return fmean(self._entropy_rate(self._expanded(table)) for table in self.tables)

    def draw(self, length: int, chance: random.Random) -> tuple[bytes, float]:
        """A text, and -log2 of its probability. Only `random()` is used, which no version of Python changes."""
        tables = [self._expanded(table) for table in self.tables]
        past, text, bits = self.letters[0] * self.order, bytearray(), 0.0
        for position in range(length):
            probabilities = tables[position // self.period % len(tables)][past]
            choice = bisect(list(accumulate(probabilities[:-1])), chance.random())
            bits -= log2(probabilities[choice])
            text.append(ord(self.letters[choice]))
            past = (past + self.letters[choice])[1:]
        return bytes(text), bits

    def _expanded(self, table: Table) -> Table:
        """A row for every past of the full order."""
        pasts = map("".join, product(self.letters, repeat=self.order))
        return {past: row for past in pasts for context, row in table.items() if past.endswith(context)}

    def _entropy_rate(self, table: Table) -> float:
        pasts, rows = list(table), np.array(list(table.values()))
        moves = np.zeros((len(pasts), len(pasts)))
        for (start, past), (choice, letter) in product(enumerate(pasts), enumerate(self.letters)):
            moves[start, pasts.index((past + letter)[1:])] += rows[start, choice]
        stationary = np.linalg.matrix_power(moves, MIXING_STEPS)[0]
        return float(stationary @ -(rows * np.log2(rows)).sum(axis=1))


def recipes() -> dict[str, Source]:
    listed = tomllib.loads((corpora.DATA / "sources.toml").read_text("utf-8"))
    return {name: Source(**recipe) for name, recipe in listed.items()}


def generate(folder: Path, lengths: Sequence[int] = DEFAULT_LENGTHS, seed: int = 0) -> int:
    """Write every source at every length, in place of what an earlier call wrote there. Returns how many files."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in known_truths(folder):
        path.unlink()
    manifest = {}
    digits = len(str(max(lengths)))  # so that names sort by length
    for length in lengths:
        for data, truth in _files(length, seed):
            name = f"{truth.source}-{length:0{digits}}"
            (folder / name).write_bytes(data)
            manifest[name] = {"sha256": hashlib.sha256(data).hexdigest(), "truth": asdict(truth)}
    (folder / MANIFEST).write_text(json.dumps({"seed": seed, "files": manifest}, indent=1) + "\n")
    return len(manifest)


def _files(length: int, seed: int) -> Iterator[tuple[bytes, Truth]]:
    for name, source in recipes().items():
        # The seed leaves out the length, so each file continues the shorter ones.
        data, bits = source.draw(length, random.Random(f"{name} {seed}"))
        yield data, Truth(name, source.parameters, length * source.entropy_rate(), bits)
    for model in ESTIMATORS:
        # Nothing is drawn here. The best memoryless source stands in, which makes the redundancy the regret.
        symbols = worst_sequence(model, length, BYTE_VALUES).astype(np.uint8)
        bits = ml_bits([length], np.bincount(symbols))
        yield symbols.tobytes(), Truth(f"worst-{model}", BYTE_VALUES - 1, bits, bits)


def known_truths(folder: Path) -> dict[Path, Truth]:
    """For the files of a folder that are still as `generate` wrote them."""
    if not os.path.isfile(folder / MANIFEST):
        return {}
    try:
        entries = json.loads((folder / MANIFEST).read_bytes())["files"]
        return {
            path: Truth(**entry["truth"])
            for path in folder.iterdir()
            if (entry := entries.get(path.name)) and corpora.has_hash(path, entry["sha256"])
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        raise OSError(f"{folder / MANIFEST} is damaged; remove it, and generate the files again") from None
