"""A tiny Llama with seeded weights. A frozen file names it by its hash, so its defaults never change."""

import hashlib
import json
import random
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

CONFIG = {
    "model_type": "llama",
    "vocab_size": 300,
    "hidden_size": 40,
    "intermediate_size": 150,  # it pads to 192, which is no power of 2
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 192,  # so a short text outgrows the cache
    "rms_norm_eps": 1e-5,
    "rope_theta": 1000.0,
    "bos_token_id": 0,
    "tie_word_embeddings": True,
}
WORDS = (  # noqa: SIM905
    "because between children country different evening example following government however important knowledge "
    "language machine morning mountain nothing perhaps question remember several something thought together whether"
).split()
NO_TOKEN = 4  # a byte that the tokenizer lacks, as real ones lack a few


def prose(size, seed=0):
    """Its words are tokens, so even a model that knows nothing beats -9 on it."""
    chance = random.Random(seed)
    return "".join(" " + WORDS[int(chance.random() * len(WORDS))] for _ in range(size // 8 + 1)).encode()[:size]


def seeded(name, *shape):
    """From -1 to 1, and exact in each float type."""
    return np.frombuffer(hashlib.shake_128(name.encode()).digest(int(np.prod(shape))), np.int8).reshape(shape) / 128


def tensors(config):
    hidden, inner, heads = config["hidden_size"], config["intermediate_size"], config["num_attention_heads"]
    head = config.get("head_dim", hidden // heads)
    queries, keys = heads * head, config["num_key_value_heads"] * head
    shapes = {"model.embed_tokens": (config["vocab_size"], hidden), "model.norm": (hidden,)}
    if not config["tie_word_embeddings"]:
        shapes["lm_head"] = shapes["model.embed_tokens"]
    layer = {
        "input_layernorm": (hidden,),
        "self_attn.q_proj": (queries, hidden),
        "self_attn.k_proj": (keys, hidden),
        "self_attn.v_proj": (keys, hidden),
        "self_attn.o_proj": (hidden, queries),
        "post_attention_layernorm": (hidden,),
        "mlp.gate_proj": (inner, hidden),
        "mlp.up_proj": (inner, hidden),
        "mlp.down_proj": (hidden, inner),
    }
    for index in range(config["num_hidden_layers"]):
        shapes |= {f"model.layers.{index}.{name}": shape for name, shape in layer.items()}
    return {
        f"{name}.weight": (seeded(name, *shape) / 4 if shape[1:] else 1 + seeded(name, *shape) // 0.25 / 8).astype("f4")
        for name, shape in shapes.items()
    }


def tokenizer():
    hidden = [byte for byte in range(256) if not chr(byte).isprintable() or byte == 32]
    letters = [chr(256 + hidden.index(byte) if byte in hidden else byte) for byte in range(256) if byte != NO_TOKEN]
    tokens = ["<|start|>", *letters, *(chr(256 + 32) + word for word in WORDS)]
    byte_level = {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": True, "use_regex": True}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    vocabulary = {token: number for number, token in enumerate(tokens)}
    return {
        "version": "1.0",
        "added_tokens": [{"id": 0, "content": tokens[0], "special": True, **flags}],
        "normalizer": {"type": "NFC"},
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": [], "ignore_merges": True},
    }


def write(folder, **changes):
    from safetensors.numpy import save_file

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(CONFIG | changes))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer()))
    save_file(tensors(CONFIG | changes), folder / "model.safetensors")
    return folder


@cache
def _temporary():
    return tempfile.TemporaryDirectory(prefix="nmlzip-tests-")


@cache
def folder():
    return write(Path(_temporary().name, "tiny"))
