"""Every model and method, by name and number. Modules load on first use, so `--help` does not wait for them."""

from dataclasses import fields
from enum import IntEnum
from functools import cache, lru_cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Final, NamedTuple, cast

from nmlzip.errors import UnsupportedError
from nmlzip.models.options import MAX_BLOCK_SIZE, MIN_BLOCK_SIZE, Options

if TYPE_CHECKING:
    from nmlzip.models.base import Method, Model


class Entry(NamedTuple):
    location: str
    summary: str


MODELS: Final = {
    "mix": Entry("auto.model:MODEL", "context mixing, with a recipe chosen from the content"),
    "snml": Entry("estimators.model:MODEL", "sequential normalised maximum likelihood"),
    "kt": Entry("estimators.model:MODEL", "Krichevsky-Trofimov, the Jeffreys mixture"),
    "plugin": Entry("estimators.model:MODEL", "plug-in maximum likelihood with an escape"),
    "laplace": Entry("estimators.model:MODEL", "Laplace's rule of succession"),
    "nml": Entry("memoryless.model:NML", "true normalised maximum likelihood, at order 0"),
    "two-part": Entry("memoryless.model:TWO_PART", "the counts or the best coin, then the data"),
    "bayes": Entry("memoryless.model:BAYES", "the mixture of a finite class of coins"),
    "mdl": Entry("mdl:MODEL", "the estimator, order and alphabet with the shortest code"),
    "ctw": Entry("ctw.model:MODEL", "context-tree weighting"),
    "ar": Entry("ar.model:MODEL", "autoregression with Gaussian noise, for sampled signals"),
    "own": Entry("own:MODEL", "your own predictor, from Python"),
}


class MethodId(IntEnum):
    """The number in a block's header. These are part of the format."""

    STORED = 0
    ESTIMATOR = 1
    MIXER = 2
    PARTS = 3
    NML = 4
    TWO_PART = 5
    COINS = 6
    CTW = 7
    AR = 8
    SIGNAL = 9
    DNA = 10
    OWN = 11
    ADDITIVE = 12


METHODS: Final[dict[int, str]] = {
    MethodId.STORED: "stored:METHOD",
    MethodId.ESTIMATOR: "estimators.model:METHOD",
    MethodId.MIXER: "mixer.method:METHOD",
    MethodId.PARTS: "auto.parts:METHOD",
    MethodId.NML: "memoryless.counted:NML_METHOD",
    MethodId.TWO_PART: "memoryless.counted:TWO_PART_METHOD",
    MethodId.COINS: "memoryless.coins:METHOD",
    MethodId.CTW: "ctw.model:METHOD",
    MethodId.AR: "ar.method:METHOD",
    MethodId.SIGNAL: "signals.method:METHOD",
    MethodId.DNA: "dna.method:METHOD",
    MethodId.OWN: "own:METHOD",
    MethodId.ADDITIVE: "additive.method:METHOD",
}


@cache
def model(name: str) -> "Model":
    if name not in MODELS:
        raise ValueError(f"there is no model {name!r}; choose from {', '.join(MODELS)}")
    return cast("Model", resolve_name(f"nmlzip.models.{MODELS[name].location}"))


@cache
def method(number: int) -> "Method":
    if number not in METHODS:
        raise UnsupportedError(f"model number {number}")
    return cast("Method", resolve_name(f"nmlzip.models.{METHODS[number]}"))


def settle(options: Options) -> Options:
    """The options with every default filled in. Raises `TypeError` or `ValueError` if they name no code."""
    for name in "level", "order", "block_size":
        value = getattr(options, name)
        if type(value) is not int and (value is not None or name == "level"):
            raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if not 1 <= options.level <= 9:
        raise ValueError(f"level must be from 1 to 9, not {options.level}")
    if options.block_size is not None and not MIN_BLOCK_SIZE <= options.block_size <= MAX_BLOCK_SIZE:
        raise ValueError(f"the block size must be from {MIN_BLOCK_SIZE >> 10} KiB to {MAX_BLOCK_SIZE >> 20} MiB")
    return (_settle_cached if options.predictor is None else _settle)(model(options.model), options)


def _settle(chosen: "Model", options: Options) -> Options:
    for name in sorted({field.name for field in fields(options)} - {"model", "level", "block_size", *chosen.takes}):
        if getattr(options, name) is not None:
            takers = [other for other in MODELS if name in model(other).takes]
            raise ValueError(f"model {options.model} takes no {name}; it is for {', '.join(takers)}")
    return chosen.settle(options)


_settle_cached = lru_cache(_settle)  # a predictor is neither sure to hash nor ours to keep alive
