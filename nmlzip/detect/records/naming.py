"""Name a text's outermost fields as its author would: by the header, the JSON path, or the word before."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Final

from nmlzip.detect.records import state as s
from nmlzip.detect.records.dialect import Dialect

_LONGEST: Final = 40
_HEAD: Final = 1 << 18  # a header lies within so many bytes of the start, and a line's start within so many of a field
_HEADER_LINES: Final = 16
_JSON_TOKEN: Final = re.compile(rb'"((?:[^"\\\n]|\\.)*)"( ?:)?|[][{}]')
_LISTED: Final = re.compile(rb"(?i)insert into\s+\S+?\s*\(([^()]*)\)\s*values|create table[^(]*\(([^;]*)\)[^;)]*;")
_VALUES: Final = re.compile(rb"(?i)(?:values\s*|^\s*|\),\s*)\(")
_LABEL: Final = re.compile(rb"(?<!\S)[A-Za-z_]+[:= ] ?$")
_WORD: Final = re.compile(rb"[^\s,;\])]*")


def field_names(text: bytes, dialect: Dialect, places: list[int]) -> list[tuple[str, int]]:
    """The name and position of the fields that first come at these places, in rising order."""
    namer = {s.JSON: _paths, s.LINES: _examples}.get(dialect.dialect, _headings)
    uses, names = Counter[str](), []
    for found, position in namer(text, dialect, places):
        name = found.decode("utf-8-sig", "replace").strip()
        name = name if len(name) <= _LONGEST else f"...{name[3 - _LONGEST :]}"
        uses[name] += 1
        names.append((name if uses[name] == 1 else f"{name} ({uses[name]})", position))
    return names


def _line_before(text: bytes, dialect: Dialect, place: int) -> bytes:
    return text[max(place - _HEAD, 0) : place].rpartition(bytes([dialect.line_end]))[2]


def _fields(line: bytes, dialect: Dialect) -> list[bytes]:
    quote, separator = bytes([dialect.quote]), bytes([dialect.separator])
    pieces = line.split(quote)
    pieces[1::2] = [piece.replace(separator, b" ") for piece in pieces[1::2]]
    return b"".join(pieces).split(separator)


def _header(text: bytes, dialect: Dialect) -> list[bytes]:
    """The first full row, if it holds no number. A title or comments may come before it."""
    if dialect.dialect == s.SQL:
        listed = _LISTED.search(text, 0, _HEAD)
        columns = re.sub(rb"\([^)]*\)", b"", listed[1] or listed[2] or b"").split(b",") if listed else []
        return [column.strip().partition(b" ")[0].strip(b'"`[]') for column in columns]
    lines = [line for line in text[:_HEAD].splitlines() if not line.startswith((b"# ", b"##"))]
    rows = (_fields(line, dialect) for line in lines[:_HEADER_LINES])
    row = next((row for row in rows if len(row) == dialect.table and (len(row) < 3 or any(row[1:]))), [])
    return [] if any(re.fullmatch(rb" *[-+]?[\d.,]+\s*", field) for field in row) else row


def _headings(text: bytes, dialect: Dialect, places: list[int]) -> Iterator[tuple[bytes, int]]:
    header = _header(text, dialect)
    for place in places:
        line = _line_before(text, dialect, place)
        if dialect.dialect == s.SQL and (opening := _VALUES.search(line)):
            line = line[opening.end() :]
        index = len(_fields(line, dialect)) - 1
        name = header[index] if index < len(header) and header[index].strip() else b"field %d" % (index + 1)
        yield name + b" and later" * (index >= dialect.last_index), index + 1


def _paths(text: bytes, _: Dialect, places: list[int]) -> Iterator[tuple[bytes, int]]:
    keys: list[bytes] = []
    start = 0
    for place in places:
        for token in _JSON_TOKEN.finditer(text, start, place):
            if token[2] and keys:
                keys[-1] = token[1]
            elif token[0] in b"[{":
                keys.append(b"")
            elif token[0] in b"]}":
                del keys[-1:]
        start = place
        yield b".".join(filter(None, keys[-s.PATH_DEPTH :])) or b"item", 0


def _examples(text: bytes, dialect: Dialect, places: list[int]) -> Iterator[tuple[bytes, int]]:
    for place in places:
        word = _LABEL.search(_line_before(text, dialect, place)[-_LONGEST:])
        example = _WORD.match(text[place : place + 24].lstrip())
        yield b"%b <%b>" % (word[0].strip() if word else b"", example[0] if example else b""), 0
