"""The bytes that each symbol stands for. This is all that decoding takes from a tokenizer, and needs no library."""

from pathlib import Path
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.lm.architecture import LanguageModelError, read_json
from nmlzip.methods.base import Bytes

# A byte-level tokenizer writes a visible Latin-1 byte as itself, and the others as the characters from U+0100 on.
_HIDDEN: Final = [*range(33), *range(127, 161), 173]
_TO_LATIN_1: Final = {256 + index: byte for index, byte in enumerate(_HIDDEN)}
_UNUSED: Final = b"\0"  # every symbol makes at least one byte, so decoding comes to an end


class Vocabulary(NamedTuple):
    """The model's tokens, then a literal for each byte, since a tokenizer may lack a few."""

    spellings: Bytes
    starts: NDArray[np.int32]  # of each symbol's spelling, and the end of the last
    for_bytes: NDArray[np.int32]  # the first symbol that spells each byte alone

    @property
    def tokens(self) -> int:
        return len(self.starts) - 257

    def spell(self, symbols: NDArray[np.int32]) -> bytes:
        starts, spellings = self.starts.data, self.spellings.data
        return b"".join(spellings[starts[symbol] : starts[symbol + 1]] for symbol in symbols.tolist())

    def as_tokens(self, symbols: NDArray[np.int32]) -> NDArray[np.int32]:
        """What the network is shown: a question mark for a literal."""
        return np.where(symbols < self.tokens, symbols, self.for_bytes[ord("?")] % self.tokens)


def _is_byte_level(step: dict[str, Any] | None) -> bool:
    return step is not None and (step["type"] == "ByteLevel" or any(map(_is_byte_level, step.get("pretokenizers", ()))))


def read_vocabulary(folder: Path, tokens: int) -> Vocabulary:
    path = folder / "tokenizer.json"
    tokenizer = read_json(path)
    try:
        if not _is_byte_level(tokenizer.get("pre_tokenizer")):
            raise LanguageModelError(
                f"nmlzip cannot run the language model in {folder}: its tokenizer is not byte-level"
            )
        added = {token["id"]: token["content"].encode() for token in tokenizer.get("added_tokens", ())}
        spelled = {
            number: text.translate(_TO_LATIN_1).encode("latin-1")
            for text, number in tokenizer["model"]["vocab"].items()
            if number not in added
        }
    except (LookupError, TypeError, AttributeError, ValueError):
        raise LanguageModelError(f"{path} does not hold the vocabulary of a byte-level tokenizer") from None
    spelled |= added
    if not all(number in range(tokens) for number in spelled):
        raise LanguageModelError(f"{path} has more tokens than the {tokens} that config.json gives the model")
    spellings = [spelled.get(number) or _UNUSED for number in range(tokens)] + [bytes([byte]) for byte in range(256)]
    for_bytes = np.arange(tokens, tokens + 256, dtype=np.int32)
    for number in sorted((number for number, spelling in spelled.items() if len(spelling) == 1), reverse=True):
        for_bytes[spelled[number][0]] = number
    starts = np.cumsum([0, *map(len, spellings)], dtype=np.int32)
    return Vocabulary(np.frombuffer(b"".join(spellings), np.uint8), starts, for_bytes)
