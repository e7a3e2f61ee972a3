"""The sizes of a Llama-style network, from its `config.json`."""

import json
import math
from pathlib import Path
from typing import Any, Final, NamedTuple

from nmlzip.errors import NMLZipError
from nmlzip.lm.layout import PAGE, PANEL, WIDEST, WIDEST_HEAD

LARGEST_VOCABULARY: Final = 1 << 19
_MOST_LAYERS: Final = 1 << 8
_ONLY_CHOICES: Final = {"model_type": "llama", "hidden_act": "silu", "attention_bias": False, "mlp_bias": False}
_SCALING_FIELDS: Final = "factor", "low_freq_factor", "high_freq_factor", "original_max_position_embeddings"


class LanguageModelError(NMLZipError):
    """The language model is missing, is not the one that wrote the file, or is of a kind that nmlzip cannot run."""


def padded(width: int) -> int:
    return width + -width % PANEL


class Architecture(NamedTuple):
    vocabulary_size: int
    hidden_size: int
    inner_size: int
    layers: int
    heads: int
    key_heads: int
    head_size: int
    start_token: int
    is_tied: bool  # the output matrix is the embedding
    epsilon: float
    rotary_base: float
    rotary_scaling: tuple[float, ...]  # Llama 3's four numbers, or nothing
    context: int  # the most positions that it was trained on

    @property
    def head_width(self) -> int:
        return padded(self.head_size)

    @property
    def widest(self) -> int:
        """The most outputs of a matrix within a layer."""
        attention = (self.heads + 2 * self.key_heads) * self.head_width
        return max(attention, 2 * padded(self.inner_size), padded(self.hidden_size))

    @property
    def weight_count(self) -> int:
        """With the padding."""
        layer = 2 * (self.heads + self.key_heads) * self.head_width + 3 * padded(self.inner_size)
        return padded(self.hidden_size) * (self.layers * layer + (2 - self.is_tied) * padded(self.vocabulary_size))

    def cache_size(self, pages: int) -> int:
        return pages * PAGE * self.layers * self.key_heads * (2 * self.head_width + 12)


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        raise LanguageModelError(f"the language model in {path.parent} has no {path.name}") from None
    except (ValueError, RecursionError) as error:
        raise LanguageModelError(f"{path} is not valid JSON: {error}") from None


def read_architecture(folder: Path) -> Architecture:
    path = folder / "config.json"
    config = read_json(path)
    try:
        return _checked(_parsed(config))
    except KeyError as error:
        raise LanguageModelError(f"{path} does not give {error}") from None
    except (ValueError, TypeError, AttributeError, ArithmeticError) as error:
        raise LanguageModelError(f"nmlzip cannot run the language model in {folder}: {error}") from None


def _parsed(config: dict[str, Any]) -> Architecture:
    for name, only in _ONLY_CHOICES.items():
        if (choice := config[name] if name == "model_type" else config.get(name, only)) != only:
            raise ValueError(f"its {name} is {choice!r}, and only {only!r} is supported")
    rotary = config.get("rope_parameters") or config.get("rope_scaling") or {}
    if (scaling := rotary.get("rope_type", rotary.get("type", "default"))) not in ("default", "llama3"):
        raise ValueError(f"its rope_type is {scaling!r}, and only 'default' and 'llama3' are supported")
    heads = int(config["num_attention_heads"])
    return Architecture(
        vocabulary_size=int(config["vocab_size"]),
        hidden_size=int(config["hidden_size"]),
        inner_size=int(config["intermediate_size"]),
        layers=int(config["num_hidden_layers"]),
        heads=heads,
        key_heads=int(config.get("num_key_value_heads") or heads),
        head_size=int(config.get("head_dim") or config["hidden_size"] // heads),
        start_token=int(config.get("bos_token_id") or 0),
        is_tied=bool(config.get("tie_word_embeddings")),
        epsilon=float(config.get("rms_norm_eps", 1e-6)),
        rotary_base=float(rotary.get("rope_theta") or config.get("rope_theta", 10000)),
        rotary_scaling=tuple(float(rotary[name]) for name in _SCALING_FIELDS if scaling == "llama3"),
        context=int(config.get("max_position_embeddings", 2048)),
    )


def _is_sound(factor: float = 1, low: float = 0, high: float = 1) -> bool:
    return factor >= 1 and low < high


def _checked(shape: Architecture) -> Architecture:
    for what, size, largest in (
        ("vocabulary", shape.vocabulary_size, LARGEST_VOCABULARY),
        ("hidden size", shape.hidden_size, WIDEST),
        ("intermediate size", shape.inner_size, WIDEST),
        ("number of layers", shape.layers, _MOST_LAYERS),
        ("head size", shape.head_size, WIDEST_HEAD),
        ("number of heads", shape.heads, WIDEST // WIDEST_HEAD),
        ("number of key heads", shape.key_heads, shape.heads),
    ):
        if not 1 <= size <= largest:
            raise ValueError(f"its {what} is {size}, and must be from 1 to {largest}")
    numbers = shape.epsilon, shape.rotary_base - 1, *shape.rotary_scaling
    if shape.head_size % 2 or shape.heads % shape.key_heads or not 0 <= shape.start_token < shape.vocabulary_size:
        raise ValueError("the sizes in its config.json do not fit each other")
    if not all(0 < number < math.inf for number in numbers) or not _is_sound(*shape.rotary_scaling[:3]):
        raise ValueError("its rms_norm_eps, rope_theta or rope_scaling is out of range")
    return shape
