"""What `-m lm` promises of its files."""

import io
import json
import random
import sys

import numpy as np
import pytest

import nmlzip
from nmlzip.api import inspect
from nmlzip.api.arguments import choose_options
from nmlzip.coding.watch import Watcher
from nmlzip.container.blocks import encoding_memory
from nmlzip.lm.loading import load
from nmlzip.lm.predictor import MEMBERS, REGRET_BITS
from nmlzip.rendering.document import Excerpt
from tests.lm import floats, tiny

INTERPRETER = 100 << 20  # with NumPy and LLVM
TEXT = tiny.prose(3000)
ODD = {
    "invalid UTF-8": b"\xff\xc3( \xed\xa0\x80 \xf0\x9f",
    "every byte": bytes(random.Random(0).sample(range(256), 256)),
    "no token": bytes([tiny.NO_TOKEN]) * 3,
    "not normalised": "e\u0301 \u212b \U0001f600".encode(),
    "special token": b"<|start|> x<|start|>",
    "white space": b"\xef\xbb\xbf\r\n\t  \0\r",
}


def is_lm(archive):
    return all(name.startswith("lm:") for name in inspect(io.BytesIO(archive)).models)


@pytest.mark.parametrize("name", ODD)
def test_any_bytes_come_back(name):
    data = ODD[name] + TEXT + ODD[name]
    archive = nmlzip.compress(data, model="lm")
    assert is_lm(archive) and nmlzip.decompress(archive) == data


def test_words_stay_tokens_across_the_tokenizers_pieces():
    data = tiny.prose(20_000).rpartition(b" ")[0]
    assert len(load(tiny.folder()).tokenizer.symbols(data)) == len(data.split())


def test_decoding_needs_no_tokenizer_library(tmp_path, monkeypatch):
    archive = nmlzip.compress(TEXT, model="lm")
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    assert is_lm(archive) and nmlzip.decompress(archive, lm=tiny.write(tmp_path)) == TEXT
    with pytest.raises(nmlzip.NMLZipError, match=r"nmlzip\[lm\]"):
        nmlzip.compress(TEXT, model="lm")


def test_threads_change_no_byte():
    archive = nmlzip.compress(TEXT, model="lm", block_size=2000)
    assert is_lm(archive) and nmlzip.compress(TEXT, model="lm", block_size=2000, threads=3) == archive
    assert nmlzip.decompress(archive, threads=3) == TEXT


@pytest.mark.parametrize("data", [b"", b"x", bytes(9000), random.Random(0).randbytes(2000), TEXT], ids=len)
def test_it_is_never_longer_than_level_9(data):
    archive = nmlzip.compress(data, model="lm")
    assert len(archive) <= len(nmlzip.compress(data, level=9)) and nmlzip.decompress(archive) == data
    (row,) = nmlzip.report(data, model="lm")
    assert row.within_bound and row.file_bytes == len(archive)


def test_the_first_member_is_the_language_model():
    text = TEXT[:1500]
    tokens = np.r_[0, load(tiny.folder()).tokenizer.symbols(text)]
    odds = np.exp(floats.logits(tiny.CONFIG, tiny.tensors(tiny.CONFIG), tokens[:-1]))
    expected = -np.log2(odds[np.arange(len(odds)), tokens[1:]] / odds.sum(1)).sum()
    (row,) = nmlzip.report(text, model="lm")
    assert row.details["member_bits"][0] == pytest.approx(expected, rel=0.002)
    assert row.ideal_bits <= min(row.details["member_bits"]) + REGRET_BITS
    assert nmlzip.code_length(text, lm=tiny.folder()) == pytest.approx(row.ideal_bits)


def test_a_repeat_beyond_the_context_is_nearly_free():
    text = TEXT.rpartition(b" ")[0]
    assert len(text.split()) > tiny.CONFIG["max_position_embeddings"]
    costs = nmlzip.symbol_costs(2 * text, model="lm")
    assert costs[len(text) :].sum() < 0.1 * costs[: len(text)].sum()
    archive = nmlzip.compress(2 * text, model="lm")
    assert is_lm(archive) and nmlzip.decompress(archive) == 2 * text


def test_the_default_model_and_the_tables_of_level_9_fit_in_800_mib(tmp_path):
    sizes = {"vocab_size": 49152, "hidden_size": 576, "intermediate_size": 1536, "num_hidden_layers": 30}
    sizes |= {"num_attention_heads": 9, "num_key_value_heads": 3, "max_position_embeddings": 8192}
    (tmp_path / "config.json").write_text(json.dumps(tiny.CONFIG | sizes))
    options = choose_options(lm=tmp_path)
    assert encoding_memory(options, options.block_size) + INTERPRETER <= 800 << 20


def test_the_report_notices_a_broken_bound(monkeypatch):
    monkeypatch.setattr("nmlzip.lm.model.REGRET_BITS", -500)
    assert not nmlzip.report(TEXT, model="lm").within_bound


def test_the_report_colours_each_token_by_its_cost():
    text = TEXT[:1000].rpartition(b" ")[0]
    report = nmlzip.report(text, lm=tiny.folder(), plots=True)
    row = report[-1]
    assert row.model == "lm" and row.bits_per_byte == 8 * row.file_bytes / len(text)
    assert all(name in str(report) for name in MEMBERS)
    (excerpt,) = (part for part in report.section().parts if isinstance(part, Excerpt))
    costs = np.array([bits for _, bits in excerpt.characters])
    assert costs.sum() == pytest.approx(row.ideal_bits)
    assert [0, *np.flatnonzero(np.diff(costs)) + 1] == [at for at, byte in enumerate(text) if byte == ord(" ")]


class Following(Watcher):
    def __init__(self, most=None):
        self.steps, self._most = [], most

    def advance(self, count):
        self.steps.append(count)

    def check(self):
        if len(self.steps) == self._most:
            raise KeyboardInterrupt


def test_progress_follows_the_slow_part_and_can_stop_it():
    nmlzip.compress(TEXT, model="lm", progress=(progress := Following()))
    assert sum(progress.steps) == len(TEXT) and max(progress.steps) < len(TEXT) / 4
    with pytest.raises(KeyboardInterrupt):
        nmlzip.compress(TEXT, model="lm", threads=2, progress=Following(most=2))


def test_it_gives_up_early_where_level_9_is_far_better():
    nmlzip.compress(np.arange(20_000, dtype="<u2").tobytes(), model="lm", progress=(progress := Following()))
    assert len(progress.steps) < 20
