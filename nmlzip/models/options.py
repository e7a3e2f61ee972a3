"""The choices that, with the content, decide the compressed bytes. Importing this does not load NumPy."""

import os
from dataclasses import dataclass
from typing import Any, Final, NamedTuple

DEFAULT_LEVEL: Final = 6
DEFAULT_MODEL: Final = "mix"
DEFAULT_LM: Final = "HuggingFaceTB/SmolLM2-135M"
LM_VARIABLE: Final = "NMLZIP_LM"  # names the language model wherever the caller does not
MIN_BLOCK_SIZE: Final = 1 << 10
MAX_BLOCK_SIZE: Final = 1 << 26
MAX_WINDOW: Final = 1 << 36


class LMChoice(NamedTuple):
    """A language model, and how to run it."""

    name: str = DEFAULT_LM  # a folder, or a name on the hub
    threads: int = 1  # within one block; they never change the bytes


def choose_lm(name: str | os.PathLike[str] | None, threads: int = 1) -> LMChoice:
    if name is not None and not isinstance(name, str | os.PathLike):
        raise TypeError(f"lm must be a name or a folder, not {type(name).__name__}")
    return LMChoice((os.environ.get(LM_VARIABLE) or DEFAULT_LM) if name is None else os.fspath(name), threads)


@dataclass(frozen=True)
class Options:
    """None leaves a choice to the model; `registry.settle` checks the options and fills them in."""

    model: str = DEFAULT_MODEL
    level: int = DEFAULT_LEVEL
    order: int | None = None
    alphabet: str | None = None  # bytes, bits or used
    grid: str | None = None  # uniform or fisher
    coins: tuple[float, ...] | None = None  # a finite class: each member's probability of a one
    prior: tuple[float, ...] | None = None  # a weight for each coin; equal if None
    dtype: str | None = None  # as NumPy writes it, with the byte order: "<i2"
    shape: tuple[int, ...] | None = None
    block_size: int | None = None
    window: int | None = None  # how far back a block may copy from
    rsyncable: bool | None = None
    given: Any = None  # a `Reference`; it stays with the caller, and a worker gets the bytes that it needs
    predictor: Any = None  # makes the caller's own model
    lm: LMChoice | None = None


@dataclass(frozen=True)
class ReportOptions(Options):
    """What only a report asks of a model. Every field of `Options` is a keyword of `compress`, and these are not."""

    alphabet_size: int | None = None  # each byte is one symbol below this, whichever of them a block holds
    fresh_start: bool | None = None  # with that: no history is made up, so the first contexts occur only once
    rounds: bool | None = None  # samples that `ar` has no code for are first rounded to integers that it has


def for_report(options: Options, **changes: Any) -> ReportOptions:
    return ReportOptions(**vars(options) | changes)
