"""Text as characters, words, lines or typed tosses."""

import json
import re
import unicodedata
from dataclasses import replace
from typing import Final

import numpy as np

from nmlzip.reporting.inputs.symbols import Symbols, number_symbols

HEAD_BYTES: Final = 1 << 12  # enough to tell typed tosses from other data
_SEPARATORS: Final = " \t\r\n\f\v\xa0,;\"'[]"
_TOSS: Final = re.compile(r"[01]\.0+(?:e[+-]0+)?(?![0-9])|heads|tails|true|false|[01ht]")
_ONES: Final = ("1", "h", "true")
_TOSSES_FOR_A_SLIP: Final = 4  # with fewer than this for each other character, the text is something else


def decode(content: bytes, encoding: str | None = None, errors: str = "strict") -> str:
    """With every line end as a newline. A byte-order mark names the encoding, which is otherwise UTF-8."""
    encoding = encoding or json.detect_encoding(content)
    try:
        text = content.decode(encoding, errors)
    except LookupError:
        raise ValueError(f"there is no encoding {encoding!r}; try cp1252 or utf-16") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line:,} is not {encoding} text; name its encoding, as in --encoding cp1252") from None
    return tidy(text)


def tidy(text: str) -> str:
    """Without the differences that an editor makes unseen."""
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def split(text: str, unit: str) -> Symbols:
    text = text.replace("\xa0", " ")
    if unit == "tosses":
        return typed_tosses(text)
    if unit == "chars":
        lines = (line.rstrip() for line in text.split("\n"))
        remark = "Any line end counts as one newline. Blanks at the end of a line or of the text do not count."
        return replace(characters("\n".join(lines).strip("\n")), remarks=(remark,))
    if unit == "words":
        return replace(number_symbols(text.split()), noun="word")
    return replace(number_symbols(filter(None, map(str.strip, text.split("\n")))), noun="line")


def characters(text: str) -> Symbols:
    found = number_symbols(np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4"))
    return replace(found, labels=list(map(chr, found.labels)), numbers=None, is_array=False, noun="character")


def looks_like_tosses(head: bytes, encoding: str | None = None) -> bool:
    """Whether the start of an input is typed tosses, but perhaps for a few slips."""
    rest, tosses = _TOSS.subn("", decode(head[:HEAD_BYTES], encoding, "replace").lower())
    return tosses > 0 and _TOSSES_FOR_A_SLIP * len(_squeeze(rest)) <= tosses


def typed_tosses(text: str) -> Symbols:
    """0 and 1, or T and H, with or without spaces, commas and line ends between them."""
    text = text.lower()
    squeezed = _squeeze(text).encode(errors="replace")
    for zero, one in b"01", b"th":  # the usual case, without a step in Python for each toss
        if not squeezed.translate(None, bytes([zero, one])):
            return _tosses(np.frombuffer(squeezed, np.uint8) == one)
    blanked = _TOSS.sub(lambda toss: " " * len(toss[0]), text)
    tosses = _TOSS.findall(text)
    if slip := re.search(f"[^{re.escape(_SEPARATORS)}]", blanked):
        start = text.rfind("\n", 0, slip.start()) + 1
        shown = text[max(start, slip.start() - 10) : slip.end() + 10].partition("\n")[0]
        line = text.count("\n", 0, start) + 1
        raise ValueError(
            f"line {line:,} has {slip[0]!r} among the tosses, in {shown!r}; remove it, or use --column for a table, "
            "or --alphabet bits for the file's own bits"
        )
    if len({toss[0].isdigit() for toss in tosses}) > 1:
        raise ValueError("the tosses are written partly in digits and partly in letters; use one or the other")
    return _tosses(np.array([toss.startswith(_ONES) for toss in tosses]))


def _squeeze(text: str) -> str:
    return text.translate(dict.fromkeys(map(ord, _SEPARATORS)))


def _tosses(are_ones: np.ndarray) -> Symbols:
    indexes = are_ones.astype(np.int64)
    remark = f"Ones, or heads, number {int(indexes.sum()):,}."
    return Symbols(indexes, 2, (), indexes, is_stated=True, noun="toss", remarks=(remark,))
