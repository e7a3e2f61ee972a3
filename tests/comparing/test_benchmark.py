"""The checks of benchmarks/everything.py, on made-up figures, and that the scripts beside it still import."""

import runpy
from pathlib import Path

import pytest

from benchmarks.parts.figures import Figure, TenfoldCheck, check_slowdown, memory_flag

FOLDER = Path(__file__).parents[2] / "benchmarks"
SCRIPTS = "everything", "exact", "interfaces", "long_pipe", "planning", "report", "tune_mixer"


def timed(seconds):
    return Figure("compress", "", seconds, "xz", 1)


def test_only_more_than_twelvefold_growth_is_flagged():
    check = TenfoldCheck()
    seconds = {100: 0.001, 10**5: 1, 10**6: 12, 10**7: 156}
    flags = [check(timed(time), size, lambda time=time: time).flag for size, time in seconds.items()]
    assert flags == ["", "", "", "13.0 times as long as a tenth of the input"]


def test_growth_is_judged_on_the_shorter_of_two_times_at_both_sizes():
    check = TenfoldCheck()
    check(timed(1), 10, lambda: 2)
    assert check(timed(20), 100, lambda: 11) == timed(11)
    check(timed(1), 30, lambda: 0.5)
    assert check(timed(20), 300, lambda: 11).flag.startswith("22.0 times")


def test_an_input_is_flagged_only_if_it_is_slow_twice():
    times = [(3.1, 4), (3.1, 2.9), (2.9, 4)]
    flags = [check_slowdown(timed(first), 1, lambda second=second: second).flag for first, second in times]
    assert flags == ["3.1 times the usual", "", ""]


def test_growing_memory_is_flagged():
    assert memory_flag(50 << 20, 54 << 20) and not memory_flag(3 << 20, 54 << 20)


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_finds_what_it_imports(name, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    assert callable(runpy.run_path(str(FOLDER / f"{name}.py"))["main"])
