"""Every model by its name. Modules load on first use, so `--help` does not wait for them."""

from dataclasses import fields
from functools import cache, lru_cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Final, NamedTuple, cast

from nmlzip.models.options import MAX_BLOCK_SIZE, MAX_WINDOW, MIN_BLOCK_SIZE, Options

if TYPE_CHECKING:
    from nmlzip.models.base import Model


class Entry(NamedTuple):
    location: str
    summary: str


MODELS: Final = {
    "mix": Entry("mix.model:MODEL", "context mixing, with a recipe chosen from the content"),
    "snml": Entry("exact.estimators.model:MODEL", "sequential normalised maximum likelihood"),
    "kt": Entry("exact.estimators.model:MODEL", "Krichevsky-Trofimov, the Jeffreys mixture"),
    "plugin": Entry("exact.estimators.model:MODEL", "plug-in maximum likelihood with an escape"),
    "laplace": Entry("exact.estimators.model:MODEL", "Laplace's rule of succession"),
    "nml": Entry("exact.memoryless.model:NML", "true normalised maximum likelihood, at order 0"),
    "two-part": Entry("exact.memoryless.model:TWO_PART", "the counts or the best coin, then the data"),
    "bayes": Entry("exact.memoryless.model:BAYES", "the mixture of a finite class of coins"),
    "mdl": Entry("exact.mdl:MODEL", "the estimator, order and alphabet with the shortest code"),
    "ctw": Entry("exact.ctw.model:MODEL", "context-tree weighting"),
    "ar": Entry("exact.ar.model:MODEL", "autoregression with Gaussian noise, for samples"),
    "lm": Entry("lm.model:MODEL", "a language model: smallest on text, and very slow"),
    "own": Entry("exact.own:MODEL", "your own predictor, from Python"),
}


@cache
def model(name: str) -> "Model":
    if name not in MODELS:
        raise ValueError(f"there is no model {name!r}; choose from {', '.join(MODELS)}")
    return cast("Model", resolve_name(f"nmlzip.{MODELS[name].location}"))


def settle(options: Options) -> Options:
    """The options with every default filled in. Raises `TypeError` or `ValueError` if they name no code."""
    for name in "level", "order", "block_size", "window":
        value = getattr(options, name)
        if type(value) is not int and (value is not None or name == "level"):
            raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if not 1 <= options.level <= 9:
        raise ValueError(f"level must be from 1 to 9, not {options.level}")
    if options.block_size is not None and not MIN_BLOCK_SIZE <= options.block_size <= MAX_BLOCK_SIZE:
        raise ValueError(f"the block size must be from {MIN_BLOCK_SIZE >> 10} KiB to {MAX_BLOCK_SIZE >> 20} MiB")
    if not 0 <= (options.window or 0) <= MAX_WINDOW:
        raise ValueError(f"the window must be from 0 to {MAX_WINDOW >> 30} GiB")
    is_plain = options.predictor is None and options.given is None and options.lm is None
    return (_settle_cached if is_plain else _settle)(model(options.model), options)


def _settle(chosen: "Model", options: Options) -> Options:
    for name in sorted({field.name for field in fields(options)} - {"model", "level", "block_size", *chosen.takes}):
        if getattr(options, name) is not None:
            takers = [other for other in MODELS if name in model(other).takes]
            raise ValueError(f"model {options.model} takes no {name}; it is for {', '.join(takers)}")
    return chosen.settle(options)


_settle_cached = lru_cache(_settle)  # a predictor or a reference is not ours to keep alive, and a folder may change
