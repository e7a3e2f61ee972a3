"""Keep other people's text from acting on a terminal or a spreadsheet."""

from typing import Final

_FORMULA_STARTS: Final = ("=", "+", "-", "@")


def printable(text: str) -> str:
    """The text with control characters and a name's undecodable bytes escaped, so that it is one harmless line."""
    return text if text.isprintable() else "".join(map(_escaped, text))


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe tells a spreadsheet that the cell is no formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _escaped(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) & 0xFF:02x}"
    return character if character.isprintable() else character.encode("unicode_escape").decode()
