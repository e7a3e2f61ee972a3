"""Turn a request for several models and orders into the list of codes to run."""

from collections.abc import Iterable, Sequence
from typing import Any, Final

from nmlzip.api.arguments import choose_options
from nmlzip.models import registry
from nmlzip.models.options import Options
from nmlzip.theory.regret import ESTIMATORS

DEFAULT_MODELS: Final = ("snml", "kt", "plugin", "nml", "mix")
DEFAULT_ORDERS: Final = (0, 1, 2)
_FOR_EVERY_MODEL: Final = ("level", "block_size")
_OWN_MODEL: Final = "own"


def plan(models: Sequence[str], orders: Sequence[int], data: object = None, **given: Any) -> list[Options]:
    """Settled options for each model at each order, with every other option given to the models that take it.

    A pair that has no code is left out, unless that would leave out a model or an order that was asked for.
    """
    given = {name: value for name, value in given.items() if value is not None}
    chosen = [*(models or _default_models(given)), *[_OWN_MODEL] * ("predictor" in given)]
    asked = {*given, *["order"] * bool(orders)}
    # An option that no model takes goes to all of them, and the registry's refusal says who does take it.
    shared = {*_FOR_EVERY_MODEL, *asked.difference(*(registry.model(model).takes for model in chosen))}
    runs: dict[tuple[str, int | None], Options] = {}
    refusals: dict[tuple[str, int | None], ValueError] = {}
    for model in dict.fromkeys(chosen):
        takes = {*registry.model(model).takes, *shared}
        options = {name: value for name, value in given.items() if name in takes}
        for order in _orders_of(model, orders if "order" in takes else ()):
            try:
                runs[model, order] = choose_options(data, model=model, order=order, **options)
            except ValueError as refusal:
                refusals[model, order] = refusal
    for (model, order), problem in refusals.items():
        lost_model = model in (*models, _OWN_MODEL) and all(model != other for other, _ in runs)
        lost_order = all(order != other for _, other in runs)
        if lost_model or lost_order or not orders:
            raise problem
    return list(runs.values())


def _default_models(given: dict[str, Any]) -> Iterable[str]:
    """A class or a grid asks for the codes that are built on one."""
    wanted = given.keys() & {"coins", "grid"}
    return [name for name in registry.MODELS if wanted & {*registry.model(name).takes}] if wanted else DEFAULT_MODELS


def _orders_of(model: str, asked: Sequence[int]) -> Sequence[int | None]:
    """The other models have an order of their own, or choose one."""
    return asked or (DEFAULT_ORDERS if model in ESTIMATORS else (None,))
