"""Quantise a model's tensors, and list the steps of a pass over them.

That takes well under a second for each 100 million weights, so nothing is kept on disk.
"""

import hashlib
from functools import cache
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import watch
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import State, aligned_zeros
from nmlzip.lm import layout
from nmlzip.lm.architecture import Architecture, LanguageModelError, padded
from nmlzip.lm.layout import PAGE, PANEL, RECALL, SCRATCH, WIDEST
from nmlzip.lm.tensors import Tensors

_QUANTISE_ROWS: Final = Kernel("nmlzip.lm.kernels.vectors", "quantise_rows")
_EMBEDDING: Final = "model.embed_tokens.weight"


@cache
def signs() -> NDArray[np.float32]:
    """Those of the rotation. Any fixed bits that look random would do."""
    bits = np.unpackbits(np.frombuffer(hashlib.shake_128(b"nmlzip").digest(WIDEST // 8), np.uint8))
    return (1 - 2 * bits.astype(np.float32)).astype(np.float32)


def _head_places(shape: Architecture) -> NDArray[Any]:
    """Where a head's entries go. Each half is padded apart, since the rotary embedding pairs them."""
    half = np.arange(shape.head_size // 2)
    return np.concatenate([half, half + shape.head_width // 2])


def _matrices(shape: Architecture) -> dict[str, tuple[int, int]]:
    """The shape of each matrix of a layer."""
    queries, keys = shape.heads * shape.head_size, shape.key_heads * shape.head_size
    hidden, inner = shape.hidden_size, shape.inner_size
    attention = {"q": (queries, hidden), "k": (keys, hidden), "v": (keys, hidden), "o": (hidden, queries)}
    feed_forward = {"gate": (inner, hidden), "up": (inner, hidden), "down": (hidden, inner)}
    blocks = {"self_attn": attention, "mlp": feed_forward}
    return {f"{block}.{name}_proj": size for block, sizes in blocks.items() for name, size in sizes.items()}


class Weights:
    """All that a pass reads and never changes. Every block of a process shares one."""

    def __init__(self, shape: Architecture, tensors: Tensors) -> None:
        self._shape, self._tensors, self._scratch = shape, tensors, State(SCRATCH)
        sizes = {_EMBEDDING: (shape.vocabulary_size, shape.hidden_size)}
        output = _EMBEDDING if shape.is_tied else "lm_head.weight"
        sizes[output] = sizes[_EMBEDDING]
        for layer in range(shape.layers):
            sizes |= {f"model.layers.{layer}.{name}.weight": size for name, size in _matrices(shape).items()}
        for name, size in sizes.items():  # before anything is allocated on the word of config.json
            tensors.check(name, *size)
        self._sizes = sizes
        self.matrices = aligned_zeros(shape.weight_count, np.uint8)
        self._factors: list[NDArray[np.float32]] = []
        self._matrices_used = self._factors_used = 0
        self._steps: list[tuple[int, ...]] = []
        # Where a pass keeps its values: the residual stream, a layer's wide rows, attention's outputs, the results.
        self._wide = PAGE * padded(shape.hidden_size)
        self._attended = self._wide + PAGE * shape.widest
        self.cosines_start = self._attended + PAGE * shape.heads * shape.head_width
        self.logits_start = self.cosines_start + PAGE * RECALL
        embedding = self._matrix(_EMBEDDING)
        self._steps.append((layout.EMBED, 0, 0, *embedding))
        for layer in range(shape.layers):
            self._add_layer(layer)
        self._normalise("model.norm")
        self._steps.append(
            (layout.PROJECT, 0, self.logits_start, *(embedding if shape.is_tied else self._matrix(output)))
        )
        self.factors = np.concatenate(self._factors)
        self.steps = np.array(self._steps, np.int64)

    def _add_layer(self, layer: int) -> None:
        prefix, wide, attended = f"model.layers.{layer}.", self._wide, self._attended

        def product(kind: int, target: int, *names: str) -> tuple[int, ...]:
            return kind, 0, target, *self._matrix(*(f"{prefix}{name}_proj.weight" for name in names))

        self._normalise(prefix + "input_layernorm")
        self._steps += [
            product(layout.PROJECT, wide, "self_attn.q", "self_attn.k", "self_attn.v"),
            (layout.CACHE, wide, 0, 0, 0, layer, 0),
            (layout.ATTEND, wide, attended, 0, 0, layer, 0),
            (layout.QUANTISE, attended, 0, self._shape.heads * self._shape.head_width, 0, 0, 0),
            product(layout.ACCUMULATE, 0, "self_attn.o"),
        ]
        self._normalise(prefix + "post_attention_layernorm")
        if layer == self._shape.layers * 7 // 8:  # states that are alike here are most often followed by one token
            hidden = padded(self._shape.hidden_size)
            self._steps += [
                (layout.RECORD, 0, 0, hidden, 0, 0, 0),
                (layout.COMPARE, 0, self.cosines_start, hidden, RECALL, 0, 0),
            ]
        self._steps += [
            product(layout.PROJECT, wide, "mlp.gate", "mlp.up"),
            (layout.GATE, wide, 0, padded(self._shape.inner_size), 0, 0, 0),
            product(layout.ACCUMULATE, 0, "mlp.down"),
        ]

    def _normalise(self, module: str) -> None:
        name, size = f"{module}.weight", self._shape.hidden_size
        self._tensors.check(name, size)
        gains = np.zeros(padded(size), np.float32)
        gains[:size] = self._tensors.rows(name, 0, size).ravel()
        _check_numbers(name, bool(np.isfinite(gains).all()))
        self._steps.append((layout.NORMALISE, 0, 0, len(gains), 0, 0, self._factors_used))
        self._add_factors(gains)

    def _add_factors(self, factors: NDArray[np.float32]) -> None:
        self._factors.append(factors)
        self._factors_used += len(factors)

    def _matrix(self, *names: str) -> tuple[int, int, int, int]:
        """Quantise these tensors, one below the other. Returns a step's DEPTH, WIDTH, MATRIX and FACTORS."""
        start, first_scale = self._matrices_used, self._factors_used
        for name in names:
            outputs = self._sizes[name][0]
            by_heads = name.endswith(("q_proj.weight", "k_proj.weight", "v_proj.weight"))
            count = self._shape.head_size if by_heads else 4 * PANEL
            for first in range(0, outputs, count):
                watch.current().check()
                rows = self._tensors.rows(name, first, min(first + count, outputs))
                rows = self._pad(self._pad(rows, 0, by_heads), 1, name.endswith("o_proj.weight"))
                self._add_panels(name, rows)
        width = self._factors_used - first_scale
        return (self._matrices_used - start) // width, width, start, first_scale

    def _pad(self, rows: NDArray[np.float32], axis: int, by_heads: bool) -> NDArray[np.float32]:
        shape, size = self._shape, rows.shape[axis]
        width = size // shape.head_size * shape.head_width if by_heads else padded(size)
        if width == size:
            return rows
        places = np.add.outer(np.arange(0, width, shape.head_width), _head_places(shape)).ravel()
        result = np.zeros((width, rows.shape[1]) if axis == 0 else (len(rows), width), np.float32)
        result.swapaxes(0, axis)[places if by_heads else slice(size)] = rows.swapaxes(0, axis)
        return result

    def _add_panels(self, name: str, rows: NDArray[np.float32]) -> None:
        rounded, scales = np.empty(rows.shape, np.int8), np.empty(len(rows), np.float32)
        _check_numbers(name, bool(_QUANTISE_ROWS(self._scratch, signs(), rows, rows.shape[1], rounded, scales)))
        groups = (rounded.view(np.uint32) ^ 0x80808080).reshape(-1, PANEL, rows.shape[1] // 4).swapaxes(1, 2)
        self.matrices[self._matrices_used :][: rows.size].view(np.uint32).reshape(groups.shape)[:] = groups
        self._matrices_used += rows.size
        self._add_factors(scales)


def _check_numbers(name: str, are_sensible: bool) -> None:
    if not are_sensible:
        raise LanguageModelError(f"the language model's tensor {name} holds a huge or infinite number, or NaN")
