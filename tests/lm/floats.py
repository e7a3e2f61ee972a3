"""Llama in plain float64, as its papers give it."""

import numpy as np


def _frequencies(config, head):
    plain = config["rope_theta"] ** -(np.arange(0, head, 2) / head)
    if not (scaling := config.get("rope_scaling")):
        return plain
    turns = scaling["original_max_position_embeddings"] * plain / (2 * np.pi)
    kept = np.interp(turns, [scaling["low_freq_factor"], scaling["high_freq_factor"]], [0, 1])
    return plain * (kept + (1 - kept) / scaling["factor"])


def logits(config, tensors, tokens):
    count, heads = len(tokens), config["num_attention_heads"]
    head = config.get("head_dim", config["hidden_size"] // heads)
    turns = np.exp(1j * np.outer(np.arange(count), _frequencies(config, head)))

    def normalised(rows, name):
        return rows / np.sqrt((rows**2).mean(1, keepdims=True) + config["rms_norm_eps"]) * tensors[f"{name}.weight"]

    def times(rows, name):
        return rows @ tensors[f"{name}.weight"].T

    def by_heads(rows):
        rows = rows.reshape(count, -1, head).swapaxes(0, 1)
        return rows.repeat(heads // len(rows), axis=0)

    def turned(rows):
        return (rows[..., : head // 2] + 1j * rows[..., head // 2 :]) * turns

    stream = tensors["model.embed_tokens.weight"][tokens].astype(float)
    for layer in (f"model.layers.{index}" for index in range(config["num_hidden_layers"])):
        rows = normalised(stream, f"{layer}.input_layernorm")
        queries, keys, values = (by_heads(times(rows, f"{layer}.self_attn.{name}_proj")) for name in "qkv")
        shares = np.tril(np.exp((turned(queries) @ turned(keys).conj().swapaxes(1, 2)).real / np.sqrt(head)))
        attended = (shares / shares.sum(2, keepdims=True) @ values).swapaxes(0, 1).reshape(count, -1)
        stream += times(attended, f"{layer}.self_attn.o_proj")
        rows = normalised(stream, f"{layer}.post_attention_layernorm")
        gates, inner = times(rows, f"{layer}.mlp.gate_proj"), times(rows, f"{layer}.mlp.up_proj")
        stream += times(gates / (1 + np.exp(-gates)) * inner, f"{layer}.mlp.down_proj")
    output = "model.embed_tokens" if config["tie_word_embeddings"] else "lm_head"
    return times(normalised(stream, "model.norm"), output)
