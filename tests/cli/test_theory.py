"""`nmlzip theory`: each experiment's figures, table and picture."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from nmlzip import theory as mathematics
from nmlzip.cli.theory import theory
from tests.cli.shell import run

pytestmark = pytest.mark.usefixtures("scratch")


def figures(*arguments):
    """Also draws the picture, to save a second run."""
    result = CliRunner().invoke(theory, [*arguments, "--json", "--plot", "plot.svg"], catch_exceptions=False)
    assert result.exit_code == 0 and "</svg>" in Path("plot.svg").read_text()
    return json.loads(result.stdout)


def test_complexity():
    found = figures("complexity", "1e6", "256")
    worst = {row["model"]: round(row["bits"], 2) for row in found["worst_cases"]}
    assert worst == {"nml": 1707.40, "snml": 1783.31, "kt": 1832.95, "plugin": 2883.12, "laplace": 3406.60}
    assert [round(row["error"], 2) for row in found["log_c"]] == [0, -1.96, 0] and found["holds"]


def test_minimax():
    found = figures("minimax")
    nml, *others, two_part = found["models"]
    assert nml["least_regret"] == pytest.approx(2.08577067) == nml["worst_regret"] and found["holds"]
    assert all(row["least_regret"] < nml["worst_regret"] < row["worst_regret"] for row in others)
    assert two_part["least_regret"] == pytest.approx(math.log2(9)) == two_part["worst_regret"]


@pytest.mark.parametrize(("length", "complexity", "decoded"), [(1, 1, 2), (10, 2.22039673, 256)])
def test_minimax_at_other_lengths(length, complexity, decoded):
    found = figures("minimax", "--length", str(length))
    assert (found["models"][0]["worst_regret"], found["models"][0]["restored"]) == (pytest.approx(complexity), decoded)
    assert found["holds"]


def test_markov():
    found = figures("markov")
    assert round(found["lengths"][-1]["log_c_order_1"], 6) == 11.250692 and found["holds"]
    assert [round(value, 3) for value in found["enumerated"][-1].values()] == [16, 2, 5.736, 2.512, 6.746]


def test_redundancy():
    found = figures("redundancy")
    assert [round(row["gap_nats"], 4) for row in found["inside"] if row["n"] == 100][:2] == [0.5025, 0.5032]
    for row in found["inside"] + found["outside"]:
        assert row["n"] < 10_000 or row["gap_nats"] == pytest.approx(row["limit"], abs=2e-4)


def test_richer_class():
    found = figures("richer-class")
    assert found["holds"] and found["codes"][-1]["mean_regret"] < 0
    assert found["codes"][-1]["worst_regret"] == pytest.approx(5.736, abs=1e-3)


def test_normal():
    found = figures("normal")
    assert [round(row["c_by_integration"], 6) for row in found["lengths"] if row["n"] == 25] == [6.984134]
    assert found["holds"]


def test_distinguishable():
    found = figures("distinguishable")
    assert sorted({row["volume"] for row in found["counts"]}) == pytest.approx([math.pi, 2 * math.pi, math.pi**2])
    assert all(abs(row["ratio"] - 1) < 0.003 for row in found["counts"] if row["n"] == 10**6)
    assert all(abs(row["ratio"] - 1) < 0.001 for row in found["divergences"] if row["step"] < 0.001)


def test_denoising():
    for row in figures("denoising", "--trials", "3")["signals"]:
        assert row["mdl"] < min(row["visushrink_soft"], 1.3 * row["bayesshrink_soft"], 0.4)


def test_a_finite_class_with_a_prior():
    found = figures("finite-class", "--class", "1,0.5,0", "--prior", "1,6,1")
    assert found["holds"] and [row["naming_bits"] for row in found["coins"]] == pytest.approx([3, math.log2(8 / 6), 3])
    assert found["lengths"][-1]["bayes_worst_regret"] == pytest.approx(3)


def write_points():
    rng = np.random.default_rng(0)
    year, other = np.arange(2000, 2060), rng.normal(size=60)
    height = (3 + 2 * (year - 2030) + (year - 2030) ** 2 / 2 + rng.normal(size=60)) / 1000
    rows = np.c_[year, other, height, 5 - 3 * other + rng.normal(0, 0.1, 60)]
    np.savetxt("points.csv", rows, "%.8g", ",", header="year,other,height,weight", comments="")


def test_regression_on_a_table():
    write_points()
    found = figures("regression", "points.csv", "--x", "year", "--y", "height")
    assert (found["chosen_degree"], found["centre"]) == (2, 2030)
    assert found["coefficients"] == pytest.approx([0.003, 0.002, 0.0005], rel=0.1)
    found = figures("regression", "points.csv", "--x", "year", "--x", "other", "--x", "height", "--y", "weight")
    assert found["chosen_columns"] == ["other"]
    assert [found["intercept"], *found["coefficients"]] == pytest.approx([5, -3], abs=0.05)


def test_finite_class():
    found = figures("finite-class")
    (row,) = (row for row in found["lengths"] if row["n"] == 10)
    assert [round(row[key], 4) for key in ("nml_regret", "bayes_worst_regret", "two_part_regret")] == [
        1.3149,
        1.9196,
        2,
    ]
    assert found["holds"]


def test_fisher():
    found = figures("fisher")
    (row,) = (row for row in found["grids"] if row["n"] == 10_000)
    assert [round(row[key], 2) for key in ("uniform", "fisher", "nml")] == [78.96, 8.42, 6.98]
    assert all(abs(row["ratio"] - 1) < 0.07 for row in found["divergences"] if row["step"] == 0.001)


def test_prior():
    found = figures("prior")
    edge = found["mixtures"][-1]
    assert (round(edge["coins_minus_nml"], 3), round(edge["kt_minus_nml"], 2), found["holds"]) == (-0.249, 0.5, True)


def test_lower_bound():
    found = figures("lower-bound")
    assert [row["exceptional_types"] for row in found["codes"]] == [17, 219, 2671, 0, 0, 0] and found["holds"]


def test_selection():
    found = figures("selection", "--trials", "20")
    shortest, *_, longest = found["choices"]
    assert shortest["correct"] < 0.5 and (longest["correct"], longest["fit_correct"]) == (1, 0)
    assert round(found["second_level"][2]["log_normaliser"], 4) == 0.8516


def test_regression():
    found = figures("regression", "--degree", "4", "--points", "500", "--trials", "20")
    (chosen,) = (row for row in found["degrees"] if row["chosen"])
    assert chosen["degree"] == 4 and chosen["error"] == min(row["error"] for row in found["degrees"])
    assert found["choices"][-1]["correct"] >= 0.9 and found["choices"][-1]["fit_correct"] == 0


def test_the_table_and_the_exit_status():
    result = run("theory", "complexity", "100", "2")
    assert result.status == 0 and f"{mathematics.parametric_complexity(100, 2):.4f}" in result.out.decode()
    wrong = "from nmlzip.theory import coins\ncoins.confusion = lambda members, n: 0.5"
    result = run("theory", "finite-class", prelude=wrong)
    assert result.status == 1 and b"CONTRADICT" in result.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["complexity", "1.5", "2"], "1.5"),
        (["complexity", "10", "1e9"], "range"),
        (["finite-class", "--class", "0.5,2"], "from 0 to 1"),
        (["lower-bound", "--epsilon", "nan"], "between 0 and 1"),
        (["fisher", "--plot", "notes.txt"], ".png"),
        (["regression", "--x", "year"], "name the FILE"),
        (["regression", "points.csv", "--y", "height"], "--x time"),
        (["regression", "points.csv", "--x", "year", "--y", "height", "--degree", "2"], "demonstration"),
        (["regression", "points.csv", "--x", "yaer", "--y", "height"], "points.csv: there is no column 'yaer'"),
        (["regression", "points.csv", "--x", "year", "--y", "Year"], "both"),
        (["regression", "gone.csv", "--x", "a", "--y", "b"], "No such file"),
    ],
)
def test_mistakes(arguments, cause):
    write_points()
    assert run("theory", *arguments).complains(1, cause)
