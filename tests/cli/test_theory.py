"""`nmlzip theory`: each experiment's figures, table and picture."""

import json
from pathlib import Path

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
    nml, *others = found["models"]
    assert nml["least_regret"] == pytest.approx(2.08577067) == nml["worst_regret"] and found["holds"]
    assert all(row["least_regret"] < nml["worst_regret"] < row["worst_regret"] for row in others)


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
    ],
)
def test_mistakes(arguments, cause):
    assert run("theory", *arguments).complains(1, cause)
