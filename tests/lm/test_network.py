"""The network is the float model's, and its bits depend on nothing but the tokens."""

import itertools

import numpy as np
import pytest

from nmlzip.lm.layout import PAGE, PANEL, TILE
from nmlzip.lm.loading import load
from nmlzip.lm.network import Network
from tests.lm import floats, products, tiny
from tests.safety.elsewhere import call_with
from tests.safety.portability import TARGETS, can_run

TOKENS = np.random.default_rng(0).integers(tiny.CONFIG["vocab_size"], size=330)
ROUNDING = 0.07  # of a logit's spread; a wrong angle or mask costs several times as much
SCALING = {"factor": 8, "low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 64}


def logits(folder, tokens, steps=(PAGE,), threads=1, guesses=0):
    model, rows = load(folder), []
    with Network(model.shape, model.weights, 3, threads) as network:
        for step in itertools.cycle(steps):
            room = PAGE - len(rows) % PAGE
            if not len(batch := tokens[len(rows) :][: min(step, room)]):
                return np.array(rows)
            network.run(len(rows), np.r_[batch, np.arange(guesses)][:room])
            rows.extend(network.logits[: len(batch), : model.shape.vocabulary_size].copy())


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"tie_word_embeddings": False, "num_key_value_heads": 4, "hidden_size": 64},
        {"head_dim": 80, "num_key_value_heads": 1},
        {"rope_scaling": {"rope_type": "llama3", **SCALING}},
    ],
    ids=["usual", "untied", "wide heads", "llama 3"],
)
def test_logits_are_the_float_models(changes, tmp_path):
    config, tokens = tiny.CONFIG | changes, TOKENS[: 3 * PAGE]
    expected = floats.logits(config, tiny.tensors(config), tokens)
    assert (logits(tiny.write(tmp_path, **changes), tokens) - expected).std() < ROUNDING * expected.std()


def test_past_the_cache_a_position_sees_the_first_page_and_the_latest(tmp_path):
    config = tiny.CONFIG | {"num_hidden_layers": 1}  # so no key remembers a dropped page
    expected = floats.logits(config, tiny.tensors(config), np.r_[TOKENS[:PAGE], TOKENS[3 * PAGE : 5 * PAGE]])[-PAGE:]
    found = logits(tiny.write(tmp_path, **config), TOKENS[: 5 * PAGE])[-PAGE:]
    assert (found - expected).std() < ROUNDING * expected.std()


@pytest.mark.parametrize(
    "way", [{"steps": (1,)}, {"steps": (7, 2, 13)}, {"steps": (1, 3), "guesses": 9}, {"threads": 3}]
)
def test_bits_do_not_depend_on_batches_wrong_guesses_or_threads(way):
    assert logits(tiny.folder(), TOKENS, **way).tobytes() == logits(tiny.folder(), TOKENS).tobytes()


@pytest.mark.parametrize("target", ["generic x86-64", "AVX2 alone"])
def test_products_are_exact_on_another_cpu(target):
    if not can_run(target):
        pytest.skip(f"this CPU cannot run code for {target}")
    weights, rows = (np.random.default_rng(n).integers(-127, 128, (n, 192), np.int8) for n in (PANEL, TILE))
    weights[:2] = rows[:2] = [[127], [-127]]
    for sums in call_with(TARGETS[target][1], products.multiplied, weights, rows):
        assert (sums == rows[: len(sums)].astype(int) @ weights.T).all()
