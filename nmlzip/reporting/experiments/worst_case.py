"""`complexity` and `minimax`: the least worst-case regret, by formula and through the real coders."""

import math
from typing import TYPE_CHECKING, Final

import numpy as np

from nmlzip import api, theory
from nmlzip.api.arguments import choose_options
from nmlzip.models import registry
from nmlzip.models.base import Block
from nmlzip.rendering.document import Plot
from nmlzip.rendering.drawing import INK, label_axes
from nmlzip.reporting.experiments.outcome import Column, Outcome, Results
from nmlzip.theory.counts import within
from nmlzip.theory.regret import ESTIMATORS
from nmlzip.theory.special import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MODELS: Final = ("nml", *ESTIMATORS)
_APPROXIMATIONS: Final = {
    "Rissanen's eq. 9": theory.rissanen_approximation,
    "Szpankowski": theory.szpankowski_approximation,
}
_PLOTTED_LENGTHS: Final = 60
_BITS: Final = 8  # the real coders take whole bytes
_MODEL: Final = Column("model", "model", "s")


def complexity(n: int, m: int) -> Outcome:
    exact = theory.parametric_complexity(n, m)
    formulas = {"exact": exact} | {name: formula(n, m) for name, formula in _APPROXIMATIONS.items()}
    worst = {model: theory.worst_case_regret(model, n, m) for model in _MODELS}
    lengths = np.unique(np.geomspace(1, n, _PLOTTED_LENGTHS).round().clip(1, n).astype(np.int64))

    def draw_approximations(axes: "Axes") -> None:
        curve = theory.parametric_complexity(lengths, m)
        axes.plot(lengths, curve, color=INK, label="exact")
        for name, formula in _APPROXIMATIONS.items():
            axes.plot(lengths, formula(lengths, m), "--", label=name)
        label_axes(axes, "n", "bits", log_x=True)
        axes.set_ylim(-0.1 * exact, 1.1 * exact)  # both approximations run wild while n is small

    def draw_worst_cases(axes: "Axes") -> None:
        for model in _MODELS:
            axes.plot(lengths, theory.worst_case_regret(model, lengths, m), label=model)
        label_axes(axes, "n", "regret, bits", log_x=True)

    return Outcome(
        f"On {n:,} symbols from an alphabet of {m:,}, no code's worst regret is below log C = {exact:,.4f} bits.",
        [
            Results(
                "worst_cases",
                "Each model's proven worst regret",
                [_MODEL, Column("bits", "bits"), Column("above_log_c", "above log C")],
                [(model, bits, bits - exact) for model, bits in worst.items()],
            ),
            Results(
                "log_c",
                "log C beside its approximations, which bound nothing",
                [Column("formula", "formula", "s"), Column("bits", "bits"), Column("error", "error", "z,.6f")],
                [(name, bits, bits - exact) for name, bits in formulas.items()],
            ),
        ],
        [Plot(f"log C at m = {m:,}", "", draw_approximations), Plot("Worst-case regret", "", draw_worst_cases)],
        holds=all(within(exact, bits) for bits in worst.values()),
    )


def minimax() -> Outcome:
    exact = theory.parametric_complexity(_BITS, 2)
    rows, regrets, holds = [], {}, True
    for model in _MODELS:
        lengths, regret, restored = _code_every_byte(model)
        proven, total = theory.worst_case_regret(model, _BITS, 2), float(np.exp2(-lengths).sum())
        worst = int(regret.round(9).argmax())
        rows.append((model, total, float(regret.min()), float(regret[worst]), proven, f"{worst:08b}", restored))
        regrets[model] = regret
        holds &= math.isclose(total, 1) and math.isclose(regret[worst], proven) and restored == len(regret)
        holds &= within(exact, regret.min() if model == "nml" else regret.max())

    def draw(axes: "Axes") -> None:
        for model, regret in regrets.items():
            axes.plot(np.sort(regret), drawstyle="steps-mid", label=model)
        label_axes(axes, "sequences, from each model's best to its worst", "regret, bits")

    columns = [
        _MODEL,
        Column("total_probability", "sum of p", ".6f"),
        Column("least_regret", "least"),
        Column("worst_regret", "worst"),
        Column("proven_worst_regret", "proven worst"),
        Column("worst_sequence", "worst input", "s"),
        Column("restored", "decoded", "d"),
    ]
    return Outcome(
        f"Theorem 1: NML's regret is log C = {exact:.4f} bits on every sequence, and other codes do worse on some.",
        [
            Results(
                "models", f"Regret on all {2**_BITS} sequences of {_BITS} bits, through the real coders", columns, rows
            )
        ],
        [Plot("Only NML treats all sequences alike", "", draw)],
        holds,
    )


def _code_every_byte(model: str) -> tuple[Floats, Floats, int]:
    """Each sequence's ideal length and regret as its encoder measured them, and how many decode again."""
    options = choose_options(model=model, order=0, alphabet="bits")
    sequences = [bytes([value]) for value in range(2**_BITS)]
    accounts = [registry.model(model).account(Block(np.frombuffer(data, np.uint8)), options) for data in sequences]
    lengths = np.array([account.meter.ideal_bits for account in accounts])
    files = (api.compress(data, model=model, order=0, alphabet="bits") for data in sequences)
    restored = sum(api.decompress(file) == data for file, data in zip(files, sequences, strict=True))
    return lengths, lengths - np.array([account.ml_bits for account in accounts]), restored
