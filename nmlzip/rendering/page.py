"""Documents as HTML that needs no script, font or network."""

import html
from collections.abc import Iterable
from importlib.resources import files
from typing import Final

from nmlzip.rendering.document import Answer, Element, Excerpt, Plot, Section, Table
from nmlzip.rendering.drawing import inline_svg
from nmlzip.rendering.escaping import printable
from nmlzip.version import __version__

_DEAREST_SHADE: Final = 8  # page.css has a class for each whole number of bits up to this
_PAGE: Final = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{title}</title>
</head>
<body style="margin: 0; background: #f5f7fa">
{body}
</body>
</html>
"""


def to_page(title: str, sections: Iterable[Section]) -> str:
    header = f"<header><h1>{_text(title)}</h1></header>"
    footer = f"<footer>Made by nmlzip {__version__}</footer>"
    return _PAGE.format(title=_text(title), body=_styled(header, *map(_section, sections), footer))


def to_fragment(sections: Iterable[Section]) -> str:
    """For a notebook. Its styles reach nothing outside it."""
    return _styled(*map(_section, sections))


def _styled(*elements: str) -> str:
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    return "\n".join([f'<div class="nmlzip"><style>\n{style}</style>', *elements, "</div>"])


def _text(text: str) -> str:
    return html.escape(printable(text))


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{_text(text)}</{tag}>" if text else ""


def _section(section: Section) -> str:
    return "\n".join(["<section>", _element("h2", section.title), *map(_part, section.parts), "</section>"])


def _part(part: Element) -> str:
    match part:
        case Answer(question, text):
            return f"<article>{_element('h3', question)}{_element('p', text)}</article>"
        case Table():
            return _table(part)
        case Plot(title, caption):
            picture = f'<div role="img" aria-label="{_text(title)}">{inline_svg(part)}</div>'
            return f"<figure>{_element('h3', title)}{picture}{_element('figcaption', caption)}</figure>"
        case Excerpt():
            return _excerpt(part)
    return _element("p", part)


def _table(table: Table) -> str:
    def cells(tag: str, texts: Iterable[str]) -> str:
        return "".join(
            f"<{tag}{' class=words' if index in table.text_columns else ''}>{_text(text)}</{tag}>"
            for index, text in enumerate(texts)
        )

    rows = "\n".join(
        f"<tr{' class=marked' if index in table.marked_rows else ''}>{cells('td', row)}</tr>"
        for index, row in enumerate(table.rows)
    )
    grid = f"<table><thead><tr>{cells('th', table.headings)}</tr></thead><tbody>\n{rows}\n</tbody></table>"
    notes = "".join(_element("small", note) for note in table.notes)
    return f'<div class="card">{_element("h3", table.title)}<div class="scrolls" tabindex="0">{grid}</div>{notes}</div>'


def _excerpt(excerpt: Excerpt) -> str:
    def shaded(character: str, bits: float) -> str:
        shown = character if character in ("\n", "\t") else _text(character)
        return f'<span class="c{min(round(bits), _DEAREST_SHADE)}" title="{bits:.2f} bits">{shown}</span>'

    key = "".join(f'<span class="c{bits}">{bits}</span>' for bits in range(_DEAREST_SHADE + 1))
    body = "".join(shaded(character, bits) for character, bits in excerpt.characters)
    return (
        f'<figure class="card">{_element("h3", excerpt.title)}<pre tabindex="0">{body}</pre>'
        f'<div class="key">{key} or more bits a byte</div>{_element("figcaption", excerpt.caption)}</figure>'
    )
