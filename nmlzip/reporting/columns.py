"""What each column of a table costs, and which others predict it: in words, as a table and as a graph."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Final

from nmlzip.coding.meter import FieldCost
from nmlzip.rendering.document import Answer, Element, Plot, Table, number, plural
from nmlzip.rendering.drawing import COLOURS, MODEL_COLOURS
from nmlzip.rendering.escaping import printable
from nmlzip.reporting.rows import Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LISTED: Final = 40
_MOST_DRAWN: Final = 24
_MOST_TOLD: Final = 4
_DETERMINED: Final = 0.25  # bits a cell: below this, a column follows from its predictors
_ROW_INCHES: Final = 0.22
_LONGEST_LABEL: Final = 22
_NUMBERED: Final = re.compile(r"\bfield \d+")
_NOTE: Final = (
    "Coded as: the prediction that is taken from a number; 'previous' is the same column's. Predicted by: the other "
    "columns in that sum, or in the context that MDL chose; of a later column, the row above counts. A column pays "
    "only for what the ones before it leave open. The layout is all that lies between fields."
)


class ColumnSums:
    """Adds up the columns of a file's blocks and tables by name. The dearest says how a column was coded."""

    def __init__(self) -> None:
        self._sums: dict[str, tuple[float, FieldCost]] = {}
        self._headings: dict[str, str] = {}

    def _headed(self, words: str) -> str:
        """Only a table's first block has its header."""
        return _NUMBERED.sub(lambda found: self._headings.get(found[0], found[0]), words)

    def add(self, costs: Sequence[FieldCost]) -> None:
        for cost in costs:
            if cost.position and not _NUMBERED.match(cost.name):
                self._headings[f"field {cost.position}"] = cost.name.removesuffix(" and later")
            predictors = list(map(self._headed, cost.predictors))
            cost = cost._replace(name=self._headed(cost.name), form=self._headed(cost.form), predictors=predictors)
            most, total = self._sums.get(cost.name, (-1.0, cost._replace(cells=0, bits=0.0)))
            summed = (cost if cost.bits > most else total)._replace(
                cells=total.cells + cost.cells, bits=total.bits + cost.bits
            )
            self._sums[cost.name] = max(most, cost.bits), summed

    @property
    def details(self) -> dict[str, Any]:
        return {"columns": [cost._asdict() for _, cost in self._sums.values()]} if self._sums else {}


def columns(rows: Sequence[Row]) -> Iterator[Element]:
    for row in (row for row in rows if "columns" in row.details):
        costs, file_bits = [FieldCost(**each) for each in row.details["columns"]], 8 * (row.file_bytes or 1)
        yield Answer("What do the columns say?", " ".join(_findings(costs, file_bits)))
        yield _table(costs, file_bits, row.label)
        if row.trace:
            shown = _dearest(costs, _MOST_DRAWN)
            caption = (
                "Each bar is a column's share of the file. An arrow leads to it from each column that predicts it."
            )
            draw = partial(_draw, shown, file_bits)
            yield Plot("What predicts each column", caption, draw, 1 + _ROW_INCHES * max(len(shown), 6))


def _dearest(costs: list[FieldCost], count: int) -> list[FieldCost]:
    """In the table's own order."""
    return [costs[at] for at in sorted(sorted(range(len(costs)), key=lambda at: -costs[at].bits)[:count])]


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _findings(costs: list[FieldCost], file_bits: int) -> Iterator[str]:
    dearest = sorted(costs, key=lambda cost: -cost.bits)[:3]
    told = [dearest[0], *(cost for cost in dearest[1:] if 20 * cost.bits > file_bits)]
    yield f"Of the file, {_listed([f'{cost.name} takes {cost.bits / file_bits:.0%}' for cost in told])}."
    determined = [cost for cost in costs if cost.predictors and cost.bits < _DETERMINED * cost.cells]
    if clauses := [f"{cost.name} follows from {_listed(cost.predictors)}" for cost in determined[:_MOST_TOLD]]:
        more = len(determined) - len(clauses)
        yield f"Almost free: {'; '.join(clauses + [f'and {more:,} more like them'] * bool(more))}."


def _table(costs: list[FieldCost], file_bits: int, label: str) -> Table:
    shown = _dearest(costs, _MOST_LISTED)
    cells = [
        [
            cost.name,
            number(cost.bits),
            number(cost.bits / cost.cells, 2),
            f"{cost.bits / file_bits:.1%}",
            cost.type,
            cost.form,
            ", ".join(cost.predictors) or "-",
        ]
        for cost in shown
    ]
    notes = [_NOTE]
    if hidden := len(costs) - len(shown):
        share = (sum(cost.bits for cost in costs) - sum(cost.bits for cost in shown)) / file_bits
        notes.append(f"Not shown: {plural(hidden, 'cheaper column')}, with {share:.1%} of the file. See --json.")
    headings = "column", "bits", "a cell", "of the file", "type", "coded as", "predicted by"
    return Table(f"The columns that {label} found", headings, cells, notes, (0, 4, 5, 6))


def _draw(costs: list[FieldCost], file_bits: int, axes: "Axes") -> None:
    shares, places = [100 * cost.bits / file_bits for cost in costs], {cost.name: at for at, cost in enumerate(costs)}
    widest = max(*shares, 1.0)
    bars = axes.barh(range(len(costs)), shares, 0.6, color=MODEL_COLOURS["mix"])
    axes.bar_label(bars, [f"{share:.1f}%" for share in shares], padding=3, fontsize=8)
    for target, cost in enumerate(costs):
        colour = COLOURS[target % len(COLOURS)]
        for source in (places[name] for name in cost.predictors if name in places):
            reach = 9 / (len(costs) * abs(target - source)) ** 0.5 * (1 if target > source else -1)
            arrow = {"arrowstyle": "-|>", "color": colour, "connectionstyle": f"arc3,rad={reach}"}
            axes.annotate("", (-widest / 100, target), (-widest / 100, source), arrowprops=arrow)
    names = [name if len(name) <= _LONGEST_LABEL else f"...{name[3 - _LONGEST_LABEL :]}" for name in places]
    axes.set_yticks(range(len(costs)), list(map(printable, names)), fontsize=9)
    axes.set(xlim=(-0.5 * widest, 1.2 * widest), ylim=(len(costs) - 0.4, -0.6), xticks=[])
    axes.spines[["left", "bottom"]].set_visible(False)
