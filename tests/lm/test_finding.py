"""Which model a file opens with, and what is said when a model is missing or unfit."""

import io
import json

import numpy as np
import pytest
from safetensors.numpy import save_file

import nmlzip
from nmlzip.api import recover
from nmlzip.lm.loading import load
from nmlzip.models.options import DEFAULT_LM, LM_VARIABLE
from tests.lm import tiny

TEXT = tiny.prose(600)
NORM = "model.norm.weight"


@pytest.fixture
def snapshots(tmp_path, monkeypatch):
    """The default model's place in an empty cache. A download fails the test."""
    monkeypatch.delenv(LM_VARIABLE)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_: pytest.fail("it downloads"))
    return tmp_path / "hub" / f"models--{DEFAULT_LM.replace('/', '--')}" / "snapshots"


def with_tensor(folder, name, value):
    tensors = tiny.tensors(tiny.CONFIG) | {name: value}
    save_file({name: each for name, each in tensors.items() if each is not None}, folder / "model.safetensors")


def with_tokenizer(folder, **changes):
    (folder / "tokenizer.json").write_text(json.dumps(tiny.tokenizer() | changes))


def test_the_default_is_fetched_to_compress_and_only_looked_for_to_decompress(snapshots, monkeypatch):
    fetched = []
    with monkeypatch.context() as patch:
        patch.setattr(
            "huggingface_hub.hf_hub_download", lambda _, n: fetched.append(n) or tiny.write(snapshots / "b") / n
        )
        archive = nmlzip.compress(TEXT, model="lm")
    assert fetched == ["config.json", "model.safetensors", "tokenizer.json"]
    tiny.write(snapshots / "a", rope_theta=500)  # another revision
    assert nmlzip.decompress(archive) == TEXT
    snapshots.rename(snapshots.with_name("gone"))
    with pytest.raises(nmlzip.NMLZipError, match=f"hf download {DEFAULT_LM}"):
        nmlzip.decompress(archive)


def test_a_failed_download_names_its_cause(snapshots, monkeypatch):
    def refuse(*_):
        raise ConnectionError("no network")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(nmlzip.NMLZipError, match=r"some/model .* no network"):
        nmlzip.compress(TEXT, lm="some/model")


def test_a_label_is_only_printed(snapshots, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    archive = nmlzip.compress(TEXT, lm=tiny.write(tmp_path / "mine\x1b[2J"))
    assert tmp_path.name.encode() not in archive
    with pytest.raises(nmlzip.NMLZipError, match=r"labelled 'mine\?\[2J'.* --lm"):
        nmlzip.decompress(archive)


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: tiny.write(folder, rope_theta=500),
        lambda folder: tiny.write(folder, num_hidden_layers=1),
        lambda folder: with_tensor(folder, NORM, np.ones(40, "f4")),
        lambda folder: with_tokenizer(folder, added_tokens=[{"id": 0, "content": "<s>"}]),
    ],
    ids=["config", "size", "weights", "vocabulary"],
)
def test_a_different_model_is_named_as_such_and_not_taken_for_damage(change, tmp_path):
    archive = nmlzip.compress(TEXT, model="lm")
    change(tiny.write(tmp_path))
    with pytest.raises(nmlzip.NMLZipError, match=f"{load(tiny.folder()).digest.hex()}.* a different one"):
        nmlzip.decompress(archive, lm=tmp_path)
    with pytest.raises(nmlzip.NMLZipError, match="a different one"):
        recover(io.BytesIO(archive), io.BytesIO(), lm=tmp_path)


def test_the_hash_ignores_the_type_of_the_floats_and_their_shards(tmp_path):
    (tiny.write(tmp_path) / "model.safetensors").unlink()
    first, *others = tiny.tensors(tiny.CONFIG).items()
    save_file({name: each.astype("f2") for name, each in others}, tmp_path / "model-1-of-2.safetensors")
    save_file({first[0]: (first[1].view("u4") >> 16).astype("u2")}, path := tmp_path / "model-2-of-2.safetensors")
    saved = path.read_bytes()
    size = int.from_bytes(saved[:8], "little")
    header = saved[8:][:size].replace(b'"U16"', b'"BF16"')  # NumPy has no such type
    path.write_bytes(len(header).to_bytes(8, "little") + header + saved[8 + size :])
    assert load(tmp_path).digest == load(tiny.folder()).digest


def with_config(folder, **changes):
    (folder / "config.json").write_text(json.dumps(tiny.CONFIG | changes))


UNFIT = {
    "model_type is 'gpt2'": lambda folder: with_config(folder, model_type="gpt2"),
    "attention_bias": lambda folder: with_config(folder, attention_bias=True),
    "rope_type is 'yarn'": lambda folder: with_config(folder, rope_scaling={"rope_type": "yarn"}),
    "must be from 1 to": lambda folder: with_config(folder, hidden_size=1 << 40),
    "do not fit": lambda folder: with_config(folder, num_key_value_heads=3),
    "config.json says": lambda folder: with_config(folder, intermediate_size=64),
    "more tokens": lambda folder: with_config(folder, vocab_size=100),
    "not valid JSON": lambda folder: (folder / "config.json").write_text("{"),
    "no tokenizer.json": lambda folder: (folder / "tokenizer.json").unlink(),
    "not byte-level": lambda folder: with_tokenizer(folder, pre_tokenizer={"type": "Metaspace"}),
    "no model.safetensors": lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"),
    "damaged or incomplete": lambda folder: (folder / "model.safetensors").write_bytes(b"version https://git-lfs"),
    "no tensor": lambda folder: with_tensor(folder, NORM, None),
    "is I8": lambda folder: with_tensor(folder, NORM, np.ones(40, "i1")),
    "NaN": lambda folder: with_tensor(folder, "model.embed_tokens.weight", np.full((300, 40), np.nan, "f4")),
}


@pytest.mark.parametrize("cause", UNFIT)
def test_an_unfit_model_is_refused_with_the_cause(cause, tmp_path):
    UNFIT[cause](tiny.write(tmp_path))
    with pytest.raises(nmlzip.NMLZipError, match=cause):
        nmlzip.compress(TEXT, lm=tmp_path)
