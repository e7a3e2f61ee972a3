"""The network of docs/format/lm.md, a position at a time. Only for a model that has no rope scaling and is tied."""

import hashlib
import math
from collections import defaultdict
from decimal import Decimal, localcontext

import numpy as np

F = np.float32
SIGNS = F(1) - F(2) * np.unpackbits(np.frombuffer(hashlib.shake_128(b"nmlzip").digest(64), np.uint8))
FAR = 1 << 20


def in_order(values):
    return np.cumsum(values, axis=0)[-1]


def lane_sum(values):
    sums = in_order(values.reshape(-1, 16))
    for half in 8, 4, 2, 1:
        sums = sums[:half] + sums[half:]
    return sums[0]


def two(power):
    return np.ldexp(F(1), np.maximum(power, -60))


def exp2(x):
    x = np.maximum(x, F(-60))
    r = x - np.rint(x)
    return np.ldexp(((F(0.05500893) * r + F(0.24221096)) * r + F(0.69328293)) * r + F(1), np.rint(x).astype(int))


def rotated(row, is_gathering=False):
    row, n = row.copy(), 1 << len(row).bit_length() - 1
    parts = [(row[:n], SIGNS[:n]), (row[-n:], SIGNS[n : 2 * n])][: 1 + (len(row) > n)]
    for part, signs in reversed(parts) if is_gathering else parts:
        flip = signs / np.sqrt(F(n))
        part *= 1 if is_gathering else flip
        for bit in range(n.bit_length() - 1):
            a, b = part.reshape(-1, 2, 1 << bit).swapaxes(0, 1)
            a[:], b[:] = a + b, a - b
        part *= flip if is_gathering else 1
    return row


def peak(row):
    return min(max(np.abs(row).max(), F(2**-40)), F(2**40))


def as_bytes(row):
    return np.rint(row.clip(-127, 127)).astype(int)


def quantise(row):
    row = rotated(row)
    return as_bytes(row * (F(127) / peak(row))), peak(row) / F(127)


def product(first, second):
    return np.array([first[0] * second[0] - first[1] * second[1], first[0] * second[1] + first[1] * second[0]])


def padded(array, axis, size=None, width=None):
    """Each run of `size` entries is padded to `width`; by default the whole axis, to a multiple of 64."""
    array = np.moveaxis(array, axis, -1)
    size, width = size or array.shape[-1], width or -(-array.shape[-1] // 64) * 64
    runs = np.pad(array.reshape(-1, size), [(0, 0), (0, width - size)])
    return np.moveaxis(runs.reshape(*array.shape[:-1], -1), -1, axis)


class PlainNetwork:
    def __init__(self, config, tensors, pages):
        self.config, self.pages, self.position, self.cache = config, pages, 0, defaultdict(list)
        self.head = config["hidden_size"] // config["num_attention_heads"]
        self.width = -(-self.head // 64) * 64
        halves, self.weights = (self.head // 2, self.width // 2), {}
        for name, tensor in tensors.items():
            name = name.removeprefix("model.").removesuffix(".weight").removesuffix("_proj")
            tensor = padded(tensor, 0, *halves * name.endswith((".q", ".k", ".v")))
            if tensor.ndim == 2:
                rows = map(quantise, padded(tensor, 1, *halves * name.endswith(".o")))
                tensor = tuple(map(np.array, zip(*rows, strict=True)))
            self.weights[name] = tensor
        with localcontext(prec=30):
            base = Decimal(config["rope_theta"]).ln()
            f = padded(np.array([float((base * -j / halves[0]).exp()) for j in range(halves[0])]), 0, *halves)
        self.powers = [step := np.array([1 + 0 * f, 0 * f])]
        for n in range(24, 0, -1):
            step = np.array([1 - step[1] * f / n, step[0] * f / n])
        for _ in range(64):
            self.powers.append(product(self.powers[-1], step))

    def digest(self, spellings):
        names = "vocab_size hidden_size intermediate_size num_hidden_layers num_attention_heads num_key_value_heads"
        names += " head_dim bos_token_id tie_word_embeddings rms_norm_eps rope_theta"
        numbers = np.array([(self.config | {"head_dim": self.head})[name] for name in names.split()], "<f8")
        parts = [numbers, np.cumsum([0, *map(len, spellings)]).astype("<u4"), np.frombuffer(b"".join(spellings), "u1")]
        used = [each for name, each in self.weights.items() if name != "norm"] + [self.weights["norm"]]
        parts += [each[1] if isinstance(each, tuple) else each for each in used]
        for rows, _ in (each for each in used if isinstance(each, tuple)):
            parts.append((rows + 128).astype("u1").reshape(len(rows) // 64, 64, -1, 4).swapaxes(1, 2))
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).digest()[:8]

    def times(self, name, quantised):
        (rows, scales), (row, scale) = self.weights[name], quantised
        return (rows @ row).astype(F) * scales * scale

    def norm(self, name, x):
        mean = lane_sum(x * x) / F(self.config["hidden_size"])
        return quantise(x * (F(1) / np.sqrt(mean + F(self.config["rms_norm_eps"]))) * self.weights[name])

    def turned(self, head, page):
        turn = self.powers[0]
        for _ in range(page):
            turn = product(turn, self.powers[64])
        return quantise(product(head.reshape(2, -1), product(turn, self.powers[self.position % 64]).astype(F)).ravel())

    def attend(self, query, cache):
        last = self.position // 64
        highest, totals, output = -FAR, np.zeros(16, F), np.zeros(self.width, F)
        for page in 0, *range(max(last - self.pages + 2, 1), last + 1):
            keys, scales, exponents, values = map(np.array, zip(*cache[64 * page :][:64], strict=True))
            row, scale = self.turned(query, last if page else min(last, self.pages - 1))
            scale *= F(1.4426950408889634 / math.sqrt(self.head))
            scores = (keys @ row).astype(F) * scales * scale + exponents.astype(F)
            level = int(scores.max() + F(FAR + 1)) - FAR
            if level > highest:
                totals, output, highest = totals * two(highest - level), output * two(highest - level), level
            shares, unit = exp2(np.minimum(scores - F(level), 0)) * F(126.9), two(level - highest)
            totals += in_order(padded(shares * two(-exponents), 0).reshape(4, 16)) * unit
            output += (as_bytes(shares) @ values).astype(F) * unit
        return output * (F(1) / lane_sum(totals))

    def step(self, token):
        """The logits, and the position's state."""
        rows, scales = self.weights["embed_tokens"]
        x, layers = rotated(rows[token].astype(F) * scales[token], is_gathering=True), self.config["num_hidden_layers"]
        for layer in range(layers):
            at = f"layers.{layer}."
            y = self.norm(at + "input_layernorm", x)
            queries, keys, values = (self.times(f"{at}self_attn.{name}", y).reshape(-1, self.width) for name in "qkv")
            for head, (key, value) in enumerate(zip(keys, values, strict=True)):
                e = math.ceil(math.log2(peak(value) / F(127)))
                self.cache[layer, head].append((*self.turned(key, self.position // 64), e, as_bytes(value * two(-e))))
            heads = [self.attend(q, self.cache[layer, h * len(keys) // len(queries)]) for h, q in enumerate(queries)]
            x = x + self.times(at + "self_attn.o", quantise(np.concatenate(heads)))
            y = self.norm(at + "post_attention_layernorm", x)
            if layer == 7 * layers // 8:
                state = y[0]
            g = self.times(at + "mlp.gate", y)
            inner = g * self.times(at + "mlp.up", y) / (exp2(np.minimum(g * F(-1.442695), 60)) + F(1))
            x = x + self.times(at + "mlp.down", quantise(inner))
        self.position += 1
        return self.times("embed_tokens", self.norm("norm", x))[: self.config["vocab_size"]], state
