"""Turn a request for several models and orders into the list of codes to run."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Final, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from nmlzip.api.arguments import choose_options
from nmlzip.container.blocks import encoding_memory
from nmlzip.exact.mdl import ALWAYS_SEARCHED
from nmlzip.models import registry
from nmlzip.models.options import DEFAULT_MODEL, Options, for_report
from nmlzip.reporting.inputs.symbols import Symbols
from nmlzip.theory.regret import ESTIMATORS

SEARCH: Final = "mdl"  # by default it searches all orders that can still win
DEFAULT_MODELS: Final = ("snml", "kt", "plugin", "nml", SEARCH, DEFAULT_MODEL)
DEFAULT_ORDERS: Final = (0, 1, 2)
MOST_CODED_SYMBOLS: Final = 256
_FOR_EVERY_MODEL: Final = ("level", "block_size")
_SMALLEST_SEARCHED: Final = 1 << 16
_OWN_MODEL: Final = "own"
_SERIES_MODEL: Final = "ar"

Planned = TypeVar("Planned")


class Run(NamedTuple):
    """One code for a sequence of symbols."""

    options: Options
    data: NDArray[Any] | None  # what its coder reads; None if no coder takes it, and formulas give its length


def plan(models: Sequence[str], orders: Sequence[int], data: object = None, **settings: Any) -> list[Options]:
    """Settled options for each model at each order, with every other option given to the models that take it.

    A pair that has no code is left out, unless that would leave out a model or an order that was asked for.
    """
    return _plan(models, orders, DEFAULT_MODELS, partial(_for_bytes, data), settings)


def plan_symbols(models: Sequence[str], orders: Sequence[int], symbols: Symbols, **settings: Any) -> list[Run]:
    """As `plan`, for a sequence. Numbers of many values also get autoregression, and measurements no Markov code."""
    defaults: Sequence[str] = DEFAULT_MODELS
    if symbols.is_series:
        series = [_SERIES_MODEL] * symbols.are_finite
        defaults = [*DEFAULT_MODELS[:-1] * (not symbols.are_measurements), *series, DEFAULT_MODEL]
    return _plan(models, orders, defaults, partial(_for_symbols, symbols), settings)


def search_options(alphabet: str | None, block_size: int | None) -> Options:
    """Of the search over all orders."""
    largest = registry.settle(Options(SEARCH, order=ALWAYS_SEARCHED, alphabet=alphabet or "used"))
    return replace(largest, order=None, block_size=min(filter(None, [block_size, largest.block_size])))


def within_memory(options: Options, limit: int) -> Options:
    """The search's winner may need large tables. Nobody asked for those, so its blocks shrink to fit the limit."""
    size = options.block_size or 0
    while is_search(options) and size > _SMALLEST_SEARCHED and encoding_memory(options, size) > limit:
        size //= 2
    return replace(options, block_size=size)


def is_search(options: Options) -> bool:
    return options.model == SEARCH and options.order is None


def _plan(
    models: Sequence[str],
    orders: Sequence[int],
    defaults: Sequence[str],
    settle: Callable[..., Planned],
    settings: dict[str, Any],
) -> list[Planned]:
    settings = {name: value for name, value in settings.items() if value is not None}
    if not models and orders:
        defaults = [model for model in defaults if model != SEARCH]
    chosen = [*(models or _default_models(defaults, settings)), *[_OWN_MODEL] * ("predictor" in settings)]
    chosen += ["lm"] * ("lm" in settings)
    asked = {*settings, *["order"] * bool(orders)}
    # An option that no model takes goes to all of them, and the registry's refusal says who does take it.
    shared = {*_FOR_EVERY_MODEL, *asked.difference(*(registry.model(model).takes for model in chosen))}
    runs: dict[tuple[str, int | None], Planned] = {}
    refusals: dict[tuple[str, int | None], ValueError] = {}
    for model in dict.fromkeys(chosen):
        takes = {*registry.model(model).takes, *shared}
        options = {name: value for name, value in settings.items() if name in takes}
        for order in _orders_of(model, orders if "order" in takes else ()):
            try:
                runs[model, order] = settle(model, order, options, searches=model == SEARCH and not models)
            except ValueError as refusal:
                refusals[model, order] = refusal
    for (model, order), problem in refusals.items():
        lost_model = model in (*models, _OWN_MODEL) and all(model != other for other, _ in runs)
        lost_order = all(order != other for _, other in runs)
        if lost_model or lost_order or not orders:
            raise problem
    return list(runs.values())


def _default_models(defaults: Sequence[str], settings: dict[str, Any]) -> Iterable[str]:
    """A class or a grid asks for the codes that are built on one."""
    wanted = settings.keys() & {"coins", "grid", "prior"}
    return [name for name in registry.MODELS if wanted & {*registry.model(name).takes}] if wanted else defaults


def _orders_of(model: str, asked: Sequence[int]) -> Sequence[int | None]:
    """The other models have an order of their own, or choose one."""
    return asked or (DEFAULT_ORDERS if model in ESTIMATORS else (None,))


def _for_bytes(
    data: object, model: str, order: int | None, settings: dict[str, Any], *, searches: bool = False
) -> Options:
    if searches:
        return search_options(settings.get("alphabet"), settings.get("block_size"))
    if model != _SERIES_MODEL:
        return choose_options(data, model=model, order=order, **settings)
    # It would refuse floats, so the default model reads the layout.
    settings = dict(settings)
    hints = choose_options(data, **{name: settings.pop(name) for name in ("dtype", "shape") if name in settings})
    options = choose_options(model=model, order=order, **settings)
    return registry.settle(for_report(options, dtype=hints.dtype, shape=hints.shape, rounds=True))


def _for_symbols(symbols: Symbols, model: str, order: int | None, settings: dict[str, Any], *, searches: bool) -> Run:
    takes = registry.model(model).takes
    if "dtype" in takes:
        samples = _samples(symbols, model)
        is_layout = symbols.is_array or symbols.is_series or model == _SERIES_MODEL
        return Run(_for_bytes(samples if is_layout else None, model, order, settings), samples)
    if model == _OWN_MODEL:
        options = _for_bytes(None, model, order, settings)
        return Run(options, _as_they_are(symbols, options))
    is_too_deep = model in (*ESTIMATORS, SEARCH) and isinstance(order, int | np.integer) and order > ALWAYS_SEARCHED
    has_coins = bool(settings.keys() & {"coins", "grid"})
    named = settings | {"alphabet": "used"} if "alphabet" in takes and not has_coins else settings
    options = _for_bytes(None, model, ALWAYS_SEARCHED if is_too_deep else order, named, searches=searches)
    options = for_report(options, alphabet_size=symbols.alphabet_size, fresh_start=symbols.fresh_start)
    if has_coins and "block_size" not in settings:  # a toss takes a byte here, and not a bit
        options = replace(options, block_size=8 * (options.block_size or 0))
    if is_too_deep:
        return Run(replace(options, order=int(order or 0)), None)
    if symbols.alphabet_size <= MOST_CODED_SYMBOLS:
        return Run(options, symbols.as_bytes)
    if "alphabet" not in takes:
        raise ValueError(f"{model} takes at most {MOST_CODED_SYMBOLS} symbols; use snml or kt")
    return Run(options, None)


def _samples(symbols: Symbols, model: str) -> NDArray[Any]:
    """What `mix` or `ar` reads: the numbers where their sizes matter, and otherwise the symbols' indexes."""
    if model == _SERIES_MODEL:
        if symbols.numbers is None:
            label = next(label for label in symbols.labels if not isinstance(label, int | float))
            raise ValueError(f"ar needs numbers, and {label!r:.40}{symbols.origin} is none")
        return symbols.numbers.view(np.uint8) if symbols.numbers.dtype == bool else symbols.numbers
    if symbols.numbers is not None and (symbols.is_array or symbols.is_series):
        return symbols.numbers
    indexes = symbols.indexes
    if not symbols.is_stated:  # in the order of first appearance, each new symbol would give itself away
        indexes = np.random.RandomState(0).permutation(symbols.alphabet_size)[indexes]
    return indexes.astype(np.min_scalar_type(indexes.max(initial=0)).newbyteorder("<"))


def _as_they_are(symbols: Symbols, options: Options) -> NDArray[Any]:
    """A predictor gives a weight to each integer from 0, so it must see the integers, and not their indexes."""
    size = np.size(options.predictor().predict())
    if not symbols.is_stated and symbols.numbers is None:
        raise ValueError("a predictor takes whole numbers; to give it labels, list them in order as alphabet=[...]")
    values = symbols.indexes if symbols.is_stated or symbols.numbers is None else symbols.numbers
    if (unknown := ~np.isin(values, np.arange(size))).any():
        raise ValueError(
            f"the data holds the symbol {values[unknown][0]}, but the predictor knows only 0 to {size - 1}"
        )
    return values.astype("u1" if size <= MOST_CODED_SYMBOLS else "<u2")
