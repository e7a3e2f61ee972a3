"""What to show, apart from how. Every string here is plain text, which each renderer escapes for its medium."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Answer(NamedTuple):
    question: str
    text: str


class Table(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    text_columns: Collection[int] = (0,)  # the others hold numbers, and align right
    marked_rows: Collection[int] = ()


class Plot(NamedTuple):
    title: str
    caption: str
    draw: Callable[["Axes"], object]  # labelled artists get a legend
    height: float = 3.7  # in inches


class Excerpt(NamedTuple):
    title: str
    caption: str
    characters: Sequence[tuple[str, float]]  # each with its cost in bits a byte


Element: TypeAlias = str | Answer | Table | Plot | Excerpt  # a string is a paragraph


class Section(NamedTuple):
    title: str
    parts: Sequence[Element]


def number(value: float | None, decimals: int = 0) -> str:
    """With thousands separated, no negative zero, and a dash for a figure that means nothing."""
    return "-" if value is None else f"{value:z,.{decimals}f}"


def signed(bits: float) -> str:
    """A step up or down. Only a small one keeps a decimal."""
    return f"{bits:+z,.{int(abs(bits) < 10)}f}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"
