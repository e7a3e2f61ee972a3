"""How often MDL finds the true model in seeded trials, beside how often the best fit alone does."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nmlzip.rendering.drawing import label_axes
from nmlzip.reporting.experiments.outcome import LENGTH, Column, Results
from nmlzip.theory.special import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def success_rates(
    truth: int, sizes: Sequence[int], samples: Callable[[int], Iterable[tuple[Floats, Floats]]]
) -> list[tuple[Any, ...]]:
    rows = []
    for n in sizes:
        by_length, by_fit = np.array(list(samples(n))).argmin(axis=2).T
        shares = by_length < truth, by_length == truth, by_length > truth, by_fit == truth
        rows.append((n, *(float(share.mean()) for share in shares)))
    return rows


def rates_results(title: str, rates: Sequence[Sequence[Any]]) -> Results:
    headings = {
        "too_low": "too low",
        "correct": "correct",
        "too_high": "too high",
        "fit_correct": "correct by fit alone",
    }
    return Results("choices", title, [LENGTH, *(Column(key, text, ".0%") for key, text in headings.items())], rates)


def draw_rates(rates: Sequence[Sequence[Any]], axes: "Axes") -> None:
    sizes, _, by_length, _, by_fit = np.array(rates).T
    axes.plot(sizes, 100 * by_length, "o-", label="shortest code")
    axes.plot(sizes, 100 * by_fit, "o-", label="best fit alone")
    label_axes(axes, "n", "per cent correct", log_x=True)
