"""The checks of benchmarks/everything.py, on made-up figures."""

from benchmarks.parts.figures import Figure, TenfoldCheck, memory_flag, slowdown_flag


def test_only_more_than_twelvefold_growth_is_flagged():
    check = TenfoldCheck()
    seconds = {100: 0.001, 10**5: 1, 10**6: 12, 10**7: 156}
    flags = [check(Figure("compress", "", time, "xz", 1), size).flag for size, time in seconds.items()]
    assert flags == ["", "", "", "13.0 times as long as a tenth of the input"]


def test_slow_inputs_and_growing_memory_are_flagged():
    assert slowdown_flag(3.1, 1) and not slowdown_flag(2.9, 1)
    assert memory_flag(50 << 20, 54 << 20) and not memory_flag(3 << 20, 54 << 20)
