"""A language model that is ready to run. A process keeps the last one that it loaded."""

import hashlib
import struct
import threading
from functools import cached_property
from pathlib import Path
from typing import Final

from nmlzip.lm import hub
from nmlzip.lm.architecture import read_architecture
from nmlzip.lm.tensors import Tensors
from nmlzip.lm.tokenising import Tokenizer
from nmlzip.lm.vocabulary import read_vocabulary
from nmlzip.lm.weights import Weights

DIGEST_SIZE: Final = 8


class LanguageModel:
    def __init__(self, folder: Path) -> None:
        hub.require("safetensors")
        self._folder = folder
        self.shape = shape = read_architecture(folder)
        self.vocabulary = read_vocabulary(folder, shape.vocabulary_size)
        self.weights = Weights(shape, Tensors(folder))
        # The quantised weights are hashed, so it does not matter how the floats were stored or split into files.
        numbers = *shape[:11], *shape.rotary_scaling
        digest = hashlib.sha256(struct.pack(f"<{len(numbers)}d", *numbers))
        for array in self.vocabulary.starts, self.vocabulary.spellings, self.weights.factors, self.weights.matrices:
            digest.update(array.data)
        self.digest = digest.digest()[:DIGEST_SIZE]

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self._folder, self.vocabulary)


_lock: Final = threading.Lock()
_last: Final[dict[object, LanguageModel]] = {}


def load(folder: Path) -> LanguageModel:
    files = (path for pattern in ("config.json", "tokenizer.json", "*.safetensors") for path in folder.glob(pattern))
    key = frozenset((path, path.stat().st_size, path.stat().st_mtime_ns) for path in files)
    with _lock:
        if key not in _last:
            _last.clear()
            _last[key] = LanguageModel(folder)
        return _last[key]
