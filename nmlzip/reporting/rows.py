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


class Subject(NamedTuple):
    """How the input was read. The counts are None where it was read as bytes."""

    words: str = ""
    symbols: int | None = None
    alphabet_size: int | None = None
    noun: str = "byte"
    given: int | None = None  # how many bytes or symbols it is coded given

    @property
    def is_ranked_by_file(self) -> bool:
        """Otherwise some codes have no file, or no file is of the input itself, and the ideal lengths decide."""
        return self.symbols is None and self.given is None


@dataclass(frozen=True, kw_only=True)
class Row:
    """None marks a figure that means nothing for the model."""

    model: str
    order: int | None  # None also where the model chooses, and the blocks chose differently
    ml_bits: float | None  # the best source of the model's class in hindsight; for mix, of the order that MDL picks
    ideal_bits: float  # -log2 of the probability that the model gave the input
    payload_bits: int | None = None  # the real bitstream; None where formulas alone give the row
    file_bytes: int | None = None  # the file that `compress` writes; for a sequence, the payload with the same framing
    regret_bits: float | None  # ideal_bits - ml_bits
    bound_bits: float | None  # the model's proven worst regret in each context that the input visits, added up
    minimax_bits: (
        float | None
    )  # log C in each such context, added up: log C itself at order 0, and fNML's penalty above
    within_bound: bool  # the guarantee held on every block
    guarantee: str
    quantisation_bits: float | None = None  # with the next two, this leads from ideal_bits to 8 * file_bytes
    coder_bits: float | None = None
    framing_bits: int | None = None
    overhead_bound_bits: float | None = None  # the proven most for quantisation_bits + coder_bits
    bits_per_byte: float | None = None
    bits_per_sample: float | None = None
    alphabet: str | None
    blocks: int
    chosen: str  # what the blocks' headers name
    bits_per_symbol: float | None = (
        None  # of the ideal length, for a sequence, or for bytes that are coded given others
    )
    details: Mapping[str, Any]  # particular to the model, such as the candidates that MDL ranked
    trace: Trace | None = field(default=None, repr=False)

    @property
    def label(self) -> str:
        return self.model if self.order is None else f"{self.model}:{self.order}"

    @property
    def is_worst_case(self) -> bool:
        """Whether `bound_bits` follows from the input's length and alphabet alone."""
        return self.order == 0 and self.minimax_bits is not None and not self.details.get("has_prior")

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
