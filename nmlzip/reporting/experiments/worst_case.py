"""`complexity`, `markov` and `minimax`: the least worst-case regret, by formula and through the real coders."""

import math
from typing import TYPE_CHECKING, Final

import numpy as np

from nmlzip import theory
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.exact.alphabets import Alphabet
from nmlzip.exact.estimators.model import Code
from nmlzip.exact.memoryless import counted
from nmlzip.methods import registry as methods
from nmlzip.rendering.document import Plot, plural
from nmlzip.rendering.drawing import COLOURS, INK, MODEL_COLOURS, label_axes
from nmlzip.reporting.experiments.outcome import LENGTH, Column, Outcome, Results
from nmlzip.theory.counts import within
from nmlzip.theory.regret import ESTIMATORS
from nmlzip.theory.selection import every_length, fit_and_penalty
from nmlzip.theory.special import Floats, log_sum

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MODELS: Final = ("nml", *ESTIMATORS)
_APPROXIMATIONS: Final = {
    "Rissanen's eq. 9": theory.rissanen_approximation,
    "Szpankowski": theory.szpankowski_approximation,
}
_PLOTTED_LENGTHS: Final = 60
_MOST_CODED: Final = 256  # sequences for each model; formulas give the rest
_CHAIN_LENGTHS: Final = (4, 10, 16, 100, 1000)
_ENUMERATED_CHAINS: Final = ((10, 1), (16, 1), (16, 2))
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
            axes.plot(lengths, theory.worst_case_regret(model, lengths, m), color=MODEL_COLOURS[model], label=model)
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


def markov(length: int) -> Outcome:
    lengths = sorted({*(n for n in _CHAIN_LENGTHS if n < length), length})
    rows = [(n, theory.parametric_complexity(n, 2), theory.markov_complexity(n), *_penalty_range(n)) for n in lengths]
    enumerated = []
    for n, order in _ENUMERATED_CHAINS:
        fits, penalties = fit_and_penalty(n, order)
        enumerated.append((n, order, log_sum(-fits), float(penalties.min()), float(penalties.max())))

    def draw(axes: "Axes") -> None:
        _, coins, exact, least, most = np.array(rows).T
        axes.fill_between(lengths, least, most, color=COLOURS[2], alpha=0.3, label="fNML penalties")
        axes.plot(lengths, exact, "o-", color=INK, label="log C, order 1")
        axes.plot(lengths, coins, ":", color=INK, label="log C, order 0")
        label_axes(axes, "n", "bits", log_x=True)

    penalty_columns = Column("least_penalty", "least fNML penalty"), Column("most_penalty", "most")
    columns = [LENGTH, Column("log_c_order_0", "log C, order 0"), Column("log_c_order_1", "log C, order 1")]
    enumerated_columns = [LENGTH, Column("order", "order", "d"), Column("log_c", "log C"), *penalty_columns]
    return Outcome(
        f"On {length:,} bits, the least worst-case regret against binary Markov sources of order 1 is "
        f"log C = {rows[-1][2]:.6f} bits. A report's fNML penalty is another figure: it adds up log C over the "
        "contexts that one input visits, so it depends on the input, and may lie on either side.",
        [
            Results("lengths", "By counting the sequences of each type, in bits", [*columns, *penalty_columns], rows),
            Results("enumerated", "By going through every sequence", enumerated_columns, enumerated),
        ],
        [Plot("The exact log C, and the penalties of single inputs", "", draw)],
        holds=all(math.isclose(bits, theory.markov_complexity(n)) for n, order, bits, *_ in enumerated if order == 1),
    )


def _penalty_range(n: int) -> tuple[float, float]:
    """At order 1. The first bit follows a 0, and the other visits may be shared out in any way."""
    after_zero = np.arange(1, n + 1)
    penalties = theory.parametric_complexity(after_zero, 2) + theory.parametric_complexity(n - after_zero, 2)
    return float(penalties.min()), float(penalties.max())


def minimax(length: int) -> Outcome:
    exact, fits = theory.parametric_complexity(length, 2), fit_and_penalty(length, 0)[0]
    rows, regrets, holds = [], {}, True
    for model in (*_MODELS, "two-part"):
        lengths = every_length(model, length)
        regret = regrets[model] = lengths - fits
        proven, total = theory.worst_case_regret(model, length, 2), float(np.exp2(-lengths).sum())
        worst = int(regret.round(9).argmax())
        coded = {worst, *np.linspace(0, len(fits) - 1, min(len(fits), _MOST_CODED)).round().astype(int).tolist()}
        restored = sum(_coder_agrees(model, number, length, lengths) for number in coded)
        rows.append((model, total, float(regret.min()), float(regret[worst]), proven, f"{worst:0{length}b}", restored))
        holds &= within(total, 1) if model == "two-part" else math.isclose(total, 1)
        holds &= math.isclose(regret[worst], proven) and restored == len(coded)
        holds &= within(exact, regret.min() if model == "nml" else regret.max())

    def draw(axes: "Axes") -> None:
        places = np.unique(np.linspace(0, len(fits) - 1, 1024).round().astype(int))
        for model, regret in regrets.items():
            axes.plot(places, np.sort(regret)[places], drawstyle="steps-mid", color=MODEL_COLOURS[model], label=model)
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
    note = (
        "Decoded: the sequences that the real coder wrote at exactly this length and read back, which are all of them "
        f"up to {_MOST_CODED}. The two-part code also treats all sequences alike, but it leaves probability unused."
    )
    return Outcome(
        f"Theorem 1: NML's regret is log C = {exact:.4f} bits on every sequence, and no code has a better worst case.",
        [Results("models", f"Regret on all {len(fits):,} sequences of {plural(length, 'bit')}", columns, rows, note)],
        [Plot("NML is level, with the lowest worst case", "", draw)],
        holds,
    )


def _coder_agrees(model: str, number: int, length: int, lengths: Floats) -> bool:
    """Whether the sequence, with its first bit highest in `number`, is coded at its length and decodes again."""
    bits, alphabet, meter = (
        (number >> np.arange(length)[::-1] & 1).astype(np.uint8),
        Alphabet("used", 2, b"\0\1"),
        Meter(),
    )
    if model in ESTIMATORS:
        method, recipe, payload = Code(model, 0, alphabet).encode(bits, meter)
    else:
        method, recipe, payload = counted.encode(bits, model, alphabet, meter)
    decoded = methods.method(method).decode(Reader(recipe + payload), length)
    return math.isclose(meter.ideal_bits, lengths[number]) and np.array_equal(decoded, bits)
