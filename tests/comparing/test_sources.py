import random
import runpy
from collections import Counter
from math import log2
from pathlib import Path

import pytest

from nmlzip.comparing import corpora, sources


def binary_entropy(p):
    return -p * log2(p) - (1 - p) * log2(1 - p)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(
    ("name", "parameters", "rate"),
    [
        ("bernoulli", 1, binary_entropy(0.2)),
        ("markov0", 3, 1.75),
        ("markov1", 2, 0.75 * binary_entropy(0.1) + 0.25 * binary_entropy(0.3)),
        ("switching", 2, (binary_entropy(0.1) + binary_entropy(0.2)) / 2),
    ],
)
def test_known_entropies(name, parameters, rate):
    source = sources.recipes()[name]
    assert (source.parameters, source.entropy_rate()) == (parameters, pytest.approx(rate))


@pytest.mark.parametrize("name", [name for name in sources.recipes() if name != "switching"])
def test_the_text_has_the_stated_entropy(name):
    source, length = sources.recipes()[name], 40_000
    text, bits = source.draw(length, random.Random(1))
    grams = Counter(text[start : start + source.order + 1] for start in range(length - source.order))
    contexts = Counter(text[start : start + source.order] for start in range(length - source.order))
    empirical = -sum(count * log2(count / contexts[gram[:-1]]) for gram, count in grams.items())
    assert empirical == pytest.approx(bits, abs=20)
    assert bits / length == pytest.approx(source.entropy_rate(), abs=0.015)


def test_the_seed_decides_the_files(command):
    for folder, seed in ("first", "1"), ("again", "1"), ("other", "2"):
        assert command("corpus", "generate", folder, "--length", "300", "--seed", seed).status == 0
    assert contents("first") == contents("again") != contents("other")


def test_generating_again_replaces_only_its_own_files():
    sources.generate(Path("made"), [100])
    Path("made/tree-100").write_text("edited")
    assert Path("made/tree-100") not in sources.known_truths(Path("made"))
    sources.generate(Path("made"), [200])
    assert [name for name in contents("made") if "100" in name] == ["tree-100"]


def test_a_damaged_manifest_is_named(command):
    sources.generate(Path("made"), [100])
    Path("made", sources.MANIFEST).write_text("[]")
    assert command("compare", "made", "--coders", "gzip").complains(1, sources.MANIFEST, "damaged")


def test_redundancy_grows_like_half_k_log_n(compared, command):
    sources.generate(Path("made"), [256, 65536])
    files = "made/markov2-00256", "made/markov2-65536", "--coders", "kt:2:used"
    short, long = (row["ideal_redundancy_bits"] for row in compared(*files)["rows"])
    assert (long - short) / 8 == pytest.approx(4 / 2, abs=0.75)
    result = command("compare", *files, "--html", "page.html")
    assert ["(k/2)", "log", "n", "16.0", "32.0", "2.0"] in map(str.split, result.out.decode().splitlines())
    assert "Redundancy on markov2" in Path("page.html").read_text()


def test_each_worst_case_attains_its_bound(compared):
    sources.generate(Path("made"), [1000])
    for model in sources.ESTIMATORS:
        (row,) = compared(f"made/worst-{model}-1000", "--coders", f"{model}:0")["rows"]
        assert row["ideal_redundancy_bits"] == pytest.approx(row["bound_bits"])


def test_the_synthetic_corpus_is_generated_when_first_used(compared, command):
    assert b"not generated" in command("corpus", "list").out
    rows = compared("synthetic", "--coders", "gzip-1")["rows"]
    assert len(rows) == 44 and all(
        row["redundancy_bits"] == 8 * row["compressed_bytes"] - row["source_bits"] for row in rows
    )
    assert b"not generated" not in command("corpus", "list").out


def test_the_samples_follow_from_their_recipe():
    runpy.run_path(corpora.DATA / "make_samples.py")["write_samples"](Path())
    assert contents(".").items() < contents(corpora.folder("samples")).items()
