"""One code's account of one input. Figures are in bits unless named otherwise, and add up over blocks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple


class Checkpoint(NamedTuple):
    """The account as it would stand if the input ended here."""

    position: int
    regret_bits: float
    bound_bits: float | None
    minimax_bits: float | None


class Trace(NamedTuple):
    """How a code fared along the input, in a bounded number of points."""

    checkpoints: Sequence[Checkpoint] = ()
    spent: Sequence[tuple[int, float]] = ((0, 0.0),)  # positions, with the ideal bits spent before each
    excerpt: Sequence[tuple[str, float]] = ()  # characters, with their bits a byte; empty unless the input is text


@dataclass(frozen=True)
class Row:
    """None marks a figure that means nothing for the model."""

    model: str
    order: int | None  # None also where the model chooses, and the blocks chose differently
    ml_bits: float | None  # the best source of the model's class in hindsight
    ideal_bits: float  # -log2 of the probability that the model gave the input
    payload_bits: int  # the real bitstream
    file_bytes: int  # the file that `compress` writes with the same options
    regret_bits: float | None  # ideal_bits - ml_bits
    bound_bits: float | None  # the model's own proven worst regret
    minimax_bits: float | None  # log C, summed over the visited contexts
    within_bound: bool  # the guarantee held on every block
    guarantee: str
    quantisation_bits: float  # with the next two, this leads from ideal_bits to 8 * file_bytes
    coder_bits: float
    framing_bits: int
    overhead_bound_bits: float  # the proven most for quantisation_bits + coder_bits
    bits_per_byte: float | None
    bits_per_sample: float | None
    alphabet: str | None
    blocks: int
    chosen: str  # what the blocks' headers name
    details: Mapping[str, Any]  # particular to the model, such as the candidates that MDL ranked
    trace: Trace | None = field(default=None, repr=False)

    @property
    def label(self) -> str:
        return self.model if self.order is None else f"{self.model}:{self.order}"

    def figures(self) -> dict[str, Any]:
        """The fields that fit in a cell each."""
        return {name: getattr(self, name) for name in _FIGURES}


_FIGURES = [entry.name for entry in fields(Row) if entry.name not in ("details", "trace")]


def add_figures(first: Any, second: Any) -> Any:
    """The sum over two blocks, also entry by entry. A figure that either block lacks has no sum."""
    if first is None or second is None:
        return None
    if isinstance(first, Mapping):
        return {key: add_figures(value, second[key]) for key, value in first.items() if key in second}
    return list(map(add_figures, first, second)) if isinstance(first, Sequence) else first + second
