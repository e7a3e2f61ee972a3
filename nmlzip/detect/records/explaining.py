"""Say in words what a schema does with each field. The numbers that were cut out of a field count as part of it."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.meter import FieldCost
from nmlzip.detect.records import state as s
from nmlzip.detect.records.dialect import Dialect
from nmlzip.detect.records.naming import field_names
from nmlzip.methods.base import Numbers
from nmlzip.methods.records import columns as c

LAYOUT: Final = "(layout)"
_MOST_NAMED: Final = 512  # fields; the cheapest of the others are counted as one
_NOTATIONS: Final = "integer", "hexadecimal", "hexadecimal", "time of day", "time of day"
_FEW_ENTRIES: Final = 4  # a string that comes so often, on average, is a category


class _Explainer:
    def __init__(self, dialect: Dialect, found: Numbers, table: Numbers, fields: list[int], names: dict[int, str]):
        self._dialect, self._found, self._table, self._fields, self._names = dialect, found, table, fields, names

    def _name(self, register: int) -> str:
        return self._names.get(self._fields[register // c.REGISTERS - 1], "another field")

    def type_of(self, column: int) -> str:
        row, found = self._table[column].tolist(), self._found[column]
        if not row[c.HAS_NUMBERS]:
            return "category" if _FEW_ENTRIES * found[s.ENTRIES] <= found[s.CELLS] else "text"
        if row[c.NOTATION] >= c.FIRST_PATTERN:
            return "time" if self._dialect.patterns[row[c.NOTATION] - c.FIRST_PATTERN].is_time else "address"
        return "decimal" if row[c.DECIMALS] else _NOTATIONS[row[c.NOTATION]]

    def form_of(self, column: int) -> str:
        """Coefficients are those between the numbers as they are written."""
        row, words = self._table[column].tolist(), []
        for register, coefficient in zip(row[c.TERMS : c.FEATURES : 2], row[c.TERMS + 1 : c.FEATURES : 2], strict=True):
            if register:
                other, kind = register // c.REGISTERS - 1, register % c.REGISTERS
                factor = (
                    coefficient
                    / (1 << row[c.PRECISION])
                    * 10.0 ** int(self._table[other, c.DECIMALS] - row[c.DECIMALS])
                )
                term = "previous" if other == column else self._name(register)
                if kind == c.RECALLED:
                    keys = self._named(row, row[c.KEY], self._fields[column])
                    term += "".join(f" with this {key}" for key in keys) or " of its kind"
                elif kind == c.STEP:
                    term = "previous step" if other == column else f"step of {term}"
                size = f"{abs(factor):.3g}"
                words.append(f"{'-' if factor < 0 else '+'} {'' if size == '1' else size + ' '}{term}")
        return " ".join(sorted(words, key=lambda word: word[0])).removeprefix("+ ") or "value"

    def _named(self, row: list[int], features: int, own: int, more: tuple[int, ...] = ()) -> list[str]:
        registers = [*more, *(row[c.FEATURES + 2 * at] for at in range(c.MOST_FEATURES) if features >> at & 1)]
        others = (each for each in registers if each >= c.REGISTERS and self._fields[each // c.REGISTERS - 1] != own)
        return list(dict.fromkeys(map(self._name, others)))

    def predictors_of(self, column: int) -> list[str]:
        """Other fields: in its sum, its key, and its last and longest contexts."""
        row = self._table[column].tolist()
        contexts = [0, *filter(None, row[c.CONTEXTS :])]
        last = contexts[-1] | max(contexts, key=lambda context: context.bit_count() * (context.bit_count() > 1))
        return self._named(row, row[c.KEY] | last, self._fields[column], tuple(row[c.TERMS : c.FEATURES : 2]))


def explain(
    text: bytes, dialect: Dialect, found: Numbers, table: Numbers, bits: NDArray[np.float64]
) -> list[FieldCost]:
    """`found` has the splitter's row for each column, `table` the schema's, and `bits` its cost."""
    fields = list(range(len(found)))  # the outermost field that each column lies in
    for column, owner in enumerate(found[:, s.OWNER].tolist()):
        fields[column] = fields[owner] if owner else column
    totals, leaders = np.bincount(fields, bits, len(found)), {}
    for column in np.lexsort((found[:, s.NUMBERS], np.round(bits / found[fields, s.CELLS].clip(1), 2))).tolist():
        leaders[fields[column]] = column  # its dearest part
    named = sorted(sorted(set(fields) - {0}, key=lambda field: -totals[field])[:_MOST_NAMED])
    labels = dict(zip(named, field_names(text, dialect, found[named, s.FIRST_PLACE].tolist()), strict=True))
    labels = {0: (LAYOUT, 0)} | labels
    names = {field: name for field, (name, _) in labels.items()}
    explainer, costs = _Explainer(dialect, found, table, fields, names), []
    for field, (name, position) in labels.items():
        leader = leaders[field]
        is_constant = found[field, s.CELLS] > 64 * found[field, s.ENTRIES] and found[leader, s.ENTRIES] <= 2
        is_constant &= totals[field] < 512 and not found[leader, s.UNIT]
        kind = explainer.type_of(leader) + " in text" * (not table[field, c.HAS_NUMBERS] and leader != field)
        kind, form = ("constant", "value") if is_constant and field else (kind, explainer.form_of(leader))
        cells, predictors = int(found[field, s.CELLS]), explainer.predictors_of(leader)
        kind = kind if field else "template"
        costs.append(FieldCost(name, position, kind, form, predictors, cells, float(totals[field])))
    if others := sorted(set(fields) - {0, *named}):
        costs.append(
            FieldCost("(others)", 0, "", "", [], int(found[others, s.CELLS].sum()), float(totals[others].sum()))
        )
    return costs
