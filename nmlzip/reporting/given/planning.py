"""Settle each code for several sequences at once, so that one can be coded given another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.api.arguments import Given, choose_options, reference
from nmlzip.models import registry
from nmlzip.models.options import Options
from nmlzip.reporting.given.codes import takes_reference
from nmlzip.reporting.inputs.alike import Alike
from nmlzip.reporting.plan import plan_symbols


class Planned(NamedTuple):
    """One input as one code reads it."""

    options: Options
    data: NDArray[Any]


def plan_alike(models: Sequence[str], orders: Sequence[int], alike: Alike, **settings: Any) -> Iterator[list[Planned]]:
    """For each code, all of the inputs."""
    parts, joined = alike
    for options, data in plan_symbols(models, orders, joined, **settings):
        arrays = np.split(joined.compact_indexes if data is None else data, np.cumsum(list(map(len, parts)))[:-1])
        if "dtype" in registry.model(options.model).takes and joined.is_array:
            own = [np.asarray(part.numbers) for part in parts]
            # A reference is just what `compress` would be given. A regression needs samples of one type.
            arrays = own if takes_reference(options) else list(map(np.reshape, arrays, map(np.shape, own)))
        yield [Planned(_with_layout(options, array, settings), array) for array in arrays]


def _with_layout(options: Options, array: NDArray[Any], settings: dict[str, Any]) -> Options:
    """Of this input, where that of all the inputs together was filled in."""
    if options.dtype is None or settings.get("dtype") is not None:
        return options
    hints = choose_options(array, shape=settings.get("shape"))
    return replace(options, dtype=hints.dtype, shape=hints.shape)


def with_reference(options: Options, given: "Given | None") -> Options:
    return registry.settle(replace(options, given=reference(given)))
