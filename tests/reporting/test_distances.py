"""`nmlzip.distances`: its formula, its ends, and that SciPy finds the groups that were put in."""

import io

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from nmlzip import code_length, distances
from nmlzip.errors import LimitError
from tests.exact.support import ROOT, TEXT, markov
from tests.sources import bases, fasta, letters, noise

PIECES = [TEXT[:900], TEXT[500:2000], TEXT[5000:5300]]


def groups(matrix, count):
    labels = fcluster(linkage(squareform(matrix), "average"), count, "maxclust").tolist()
    return [list(dict.fromkeys(labels)).index(label) for label in labels]


def mutated(codes, seed):
    return np.where(np.random.default_rng(seed).random(len(codes)) < 0.04, bases(len(codes), seed), codes)


@pytest.mark.parametrize(
    "options", [{"model": "mix"}, {"model": "kt", "order": 1}, {"model": "ctw", "order": 2}], ids=str
)
def test_it_is_built_on_the_conditional_lengths(options):
    matrix = distances(PIECES, **options)
    assert np.array_equal(matrix, matrix.T) and not matrix.diagonal().any()
    for i, j in (0, 1), (0, 2), (1, 2):
        x, y = PIECES[i], PIECES[j]
        given = max(code_length(x, given=y, **options), code_length(y, given=x, **options))
        assert matrix[i, j] == pytest.approx(min(1, given / max(code_length(x, **options), code_length(y, **options))))
    assert np.array_equal(matrix, distances(PIECES, threads=3, **options))


@pytest.mark.parametrize("size", [100, 5000, 100_000])
def test_equal_items_are_at_0_and_unrelated_noise_near_1(size):
    first = noise(size)
    same, nearly, unrelated = distances([first, first, first[:50] + b"!" + first[51:], noise(size, 1)])[0, 1:]
    assert same == 0 and 0 < nearly < 0.15 and unrelated > 0.98


def test_kinds_of_file_fall_into_their_groups():
    files = [(ROOT / "corpora/samples" / name).read_bytes() for name in ("prose.txt", "events.jsonl", "readings.csv")]
    items = [file[start : start + 2000] for file in files for start in (500, 3000, 6000)]
    assert groups(distances(items), 3) == [0, 0, 0, 1, 1, 1, 2, 2, 2]


def test_large_items_learn_from_one_another_with_nothing_to_copy():
    random = np.random.default_rng(0)
    vocabulary = random.integers(ord("a"), ord("z") + 1, (30_000, 12), np.uint8)
    vocabulary[:, -1] = ord(" ")
    items = [random.choice(vocabulary, 90_000).tobytes() for _ in range(2)]
    assert len(items[0]) > 1 << 20 and distances(items, level=1)[0, 1] < 0.95


def test_genomes_are_compared_by_their_bases():
    first, second = bases(6000, 1), bases(6000, 2)
    items = [
        fasta(letters(first)),
        fasta(letters(3 - mutated(first, 3)[::-1]).lower(), 70, b"the other strand"),
        letters(second),
        fasta(letters(mutated(second, 4)[33:]), 80),
        TEXT,
    ]
    matrix = distances(items)
    assert groups(matrix, 3) == [0, 0, 1, 1, 2] and max(matrix[0, 1], matrix[2, 3]) < 0.3 and matrix[0, 2] > 0.98


def test_sequences_share_one_alphabet():
    items = [list(markov(b"abcd"[: 3 + seed], 1, 800, seed, draws).decode()) for seed in (0, 1) for draws in (0, 1)]
    options = {"model": "kt", "order": 1}
    matrix = distances(items, **options)
    assert groups(matrix, 2) == [0, 0, 1, 1]
    assert matrix == pytest.approx(distances([np.array(list(map(ord, item))) for item in items], **options))


def test_an_item_is_text_bytes_or_a_file(tmp_path):
    (path := tmp_path / "item").write_bytes(PIECES[1])
    assert np.array_equal(distances(iter([PIECES[0].decode(), path, io.BytesIO(PIECES[2])])), distances(PIECES))
    by_words = distances([piece.split() for piece in PIECES], model="kt")
    assert np.array_equal(distances(PIECES, symbols="words", model="kt"), by_words)
    with pytest.raises(ValueError, match=r"Path\(name\)"):
        distances([str(path), str(path)])


@pytest.mark.filterwarnings("error")
def test_next_to_nothing():
    assert distances([]).shape == (0, 0) and distances([b"a"]).tolist() == [[0]]
    assert distances([b"", b"", b"a"]).tolist() == [[0, 0, 1], [0, 0, 1], [1, 1, 0]]
    assert distances([[], [1]], model="kt").tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("items", "options", "error", "message"),
    [
        ("text", {}, TypeError, "a list"),
        ({"a": b"a"}, {}, TypeError, "values"),
        ([b"a", [1]], {}, TypeError, "all be sequences"),
        ([b"a", None], {}, TypeError, "item 1"),
        ([b"a\n1\n", b"b\n1\n"], {"column": "a"}, ValueError, "item 1: there is no column"),
        (PIECES, {"given": b"a"}, TypeError, "no given"),
        (PIECES, {"order": 2}, ValueError, "takes no order"),
        (PIECES, {"memlimit": 1000}, LimitError, "limit"),
    ],
)
def test_bad_arguments(items, options, error, message):
    with pytest.raises(error, match=message):
        distances(items, **options)
