import pytest

from nmlzip.comparing.results import Row, add_up


def row(file, coder, size, compressed, seconds=1.0):
    return Row(file, coder, "corpus", size, compressed, seconds, seconds / 2, verified=True)


def test_the_total_weighs_by_size_and_the_mean_does_not():
    (total,) = add_up("corpus", [row("large", "a", 900, 225), row("small", "a", 100, 100), row("empty", "a", 0, 25)])
    assert total.total_bits_per_byte == pytest.approx(2.8)
    assert total.mean_bits_per_byte == pytest.approx(5.0)
    assert total.decompress_bytes_per_second == pytest.approx(1000 / 1.5)


def test_only_coders_that_nobody_beats_on_both_are_marked():
    results = {
        "small": (10, 9),
        "fast": (50, 1),
        "twin": (50, 1),
        "between": (30, 5),
        "slower": (30, 6),
        "bad": (60, 7),
    }
    totals = add_up("corpus", [row("file", coder, 100, *result) for coder, result in results.items()])
    assert [total.coder for total in totals if total.unbeaten] == ["small", "between", "fast", "twin"]


def test_an_unfinished_file_counts_for_nobody():
    totals = add_up("corpus", [row("first", "a", 100, 10), row("first", "b", 100, 20), row("second", "a", 100, 90)])
    assert [(total.coder, total.compressed_bytes) for total in totals] == [("a", 10), ("b", 20)]
