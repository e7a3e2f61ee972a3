"""Arrange a comparison for each medium: totals come last on a terminal, and first in a document."""

import json
from collections.abc import Iterator, Sequence
from typing import Final

from nmlzip.comparing import plots, tables
from nmlzip.comparing.growth import growths
from nmlzip.comparing.results import OVERALL, Comparison, Row, add_up
from nmlzip.rendering import page, text
from nmlzip.rendering.document import Element, Section, Table

INTERRUPTED: Final = "Interrupted: the totals cover only the files that every coder had finished."
REDUNDANCY: Final = (
    "Redundancy is a length less that of the same text under its true source, which on average is the entropy. "
    "With k parameters to learn, no code does much better than (k/2) log n on most sources."
)


def to_json(comparison: Comparison) -> str:
    return json.dumps(comparison.as_dict(), indent=1) + "\n"


def to_csv(comparison: Comparison) -> str:
    return text.to_csv(row.as_dict() for row in comparison.rows)


def to_text(comparison: Comparison, each_file: bool) -> str:
    """Problems are left to the caller, for standard error."""
    sections = _sections(comparison, each_file, with_plots=False)
    parts = [tables.coders_table(comparison), *(part for section in sections for part in reversed(section.parts))]
    return text.to_text([Section("", parts)]) + "\n"


def to_markdown(comparison: Comparison, each_file: bool) -> str:
    parts = (part for section in _document(comparison, each_file, with_plots=False) for part in section.parts)
    return "\n\n".join(text.table_markdown(part) if isinstance(part, Table) else str(part) for part in parts) + "\n"


def to_page(comparison: Comparison, each_file: bool) -> str:
    return page.to_page("Coders compared", _document(comparison, each_file, with_plots=True))


def _document(comparison: Comparison, each_file: bool, with_plots: bool) -> Iterator[Section]:
    if comparison.all_problems():
        yield Section("", [tables.problems_table(comparison)])
    yield from _sections(comparison, each_file, with_plots)
    yield Section("Method", [tables.coders_table(comparison)])


def _sections(comparison: Comparison, each_file: bool, with_plots: bool) -> list[Section]:
    corpora = comparison.corpora()
    sections = [Section(name, list(_parts(name, rows, each_file, with_plots))) for name, rows in corpora.items()]
    if len(corpora) > 1 and (overall := add_up(OVERALL, comparison.rows)):
        sections.append(Section(OVERALL, [tables.totals_table(OVERALL, overall)]))
    if comparison.interrupted:
        sections.append(Section("", [INTERRUPTED]))
    return sections


def _parts(corpus: str, rows: Sequence[Row], each_file: bool, with_plots: bool) -> Iterator[Element]:
    totals = add_up(corpus, rows)
    if totals:
        yield tables.totals_table(corpus, totals)
    if with_plots and any(total.unbeaten for total in totals):
        yield from (plots.frontier_plot(totals), plots.heat_map(rows))
    yield tables.matrix_table(corpus, rows, totals)
    if sources := growths(rows):
        yield REDUNDANCY
        if with_plots:
            yield from (plots.growth_plot(growth) for growth in sources if len(growth.reference.bits) > 1)
        yield from map(tables.growth_table, sources)
    if any(row.ideal_bits is not None for row in rows):
        yield tables.theory_table(corpus, rows, each_file)
    if each_file:
        yield tables.files_table(corpus, rows)
