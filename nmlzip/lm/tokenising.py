"""Cut any bytes into symbols. Only an encoder does this, and it checks what the library gives."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import watch
from nmlzip.lm.architecture import LanguageModelError, read_json
from nmlzip.lm.vocabulary import Vocabulary

_PIECE: Final = 1 << 13  # characters; the library needs a hundred bytes for each
_BEFORE_LAST_SPACE: Final = re.compile(r".*\S(?= )", re.DOTALL)


class Tokenizer:
    def __init__(self, folder: Path, vocabulary: Vocabulary) -> None:
        import tokenizers

        path = folder / "tokenizer.json"
        # Each of these would change, add or drop text.
        recipe = read_json(path) | dict.fromkeys(("normalizer", "post_processor", "truncation", "padding"))
        for step in recipe["pre_tokenizer"], *recipe["pre_tokenizer"].get("pretokenizers", ()):
            if step["type"] == "ByteLevel":
                step["add_prefix_space"] = False
        recipe["model"]["dropout"] = None
        try:
            tokenizer: Any = tokenizers.Tokenizer.from_str(json.dumps(recipe))
            self._encode = getattr(tokenizer, "compile", lambda: tokenizer)().encode  # a step that came with 1.0
        except Exception as error:  # the library has no class of its own for this
            raise LanguageModelError(f"the tokenizers library cannot read {path}: {error}") from None
        self._vocabulary = vocabulary
        # The library drops a character if one of its bytes has no token. Surrogates stand for invalid UTF-8.
        lacking = np.flatnonzero(vocabulary.for_bytes[:128] >= vocabulary.tokens)
        self._runs = re.compile("([\udc80-\udcff" + "".join(f"\\x{byte:02x}" for byte in lacking) + "]+)")

    def symbols(self, data: bytes) -> NDArray[np.int32]:
        runs = []
        for piece in _pieces(data.decode(errors="surrogateescape")):
            watch.current().check()
            split = enumerate(self._runs.split(piece))
            runs.append(
                np.concatenate([self._bytewise(run) if index % 2 else self._tokens(run) for index, run in split])
            )
        return np.concatenate(runs)

    def _bytewise(self, text: str) -> NDArray[np.int32]:
        return self._vocabulary.for_bytes[np.frombuffer(text.encode(errors="surrogateescape"), np.uint8)]

    def _tokens(self, text: str) -> NDArray[np.int32]:
        """Where the tokens do not spell the text, it is halved until the fault is one character."""
        tokens = np.array(self._encode(text).ids, np.int32)
        if tokens.max(initial=0) < self._vocabulary.tokens and self._vocabulary.spell(tokens) == text.encode():
            return tokens
        if len(text) <= 1:
            return self._bytewise(text)
        return np.concatenate([self._tokens(text[: len(text) // 2]), self._tokens(text[len(text) // 2 :])])


def _pieces(text: str) -> Iterator[str]:
    """They end before a space where they can, since a token would begin there anyway."""
    start = 0
    while start < len(text):
        stop = start + _PIECE
        if stop < len(text) and (words := _BEFORE_LAST_SPACE.match(text, start, stop)):
            stop = words.end()
        yield text[start:stop]
        start = stop
