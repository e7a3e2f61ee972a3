"""Write long runs of zeros to a new file as holes."""

import os
from itertools import pairwise
from typing import Any, Final

import numpy as np

from nmlzip.cli.streams import Sink, blaming

_PAGE: Final = 1 << 12  # most file systems allocate in these
_SHORTEST_HOLE: Final = 2  # pages; a shorter one would only scatter the file


class SparseSink:
    """For a regular file that starts empty."""

    def __init__(self, file: Sink) -> None:
        self._file = file
        self._size = 0

    def write(self, data: Any) -> int:
        content, done = np.frombuffer(data, np.uint8), 0
        for start, stop in self._holes(content):
            self._file.write(content[done:start].data)
            with blaming(self._file.name):
                os.lseek(self._file.descriptor, stop - start, os.SEEK_CUR)
                if stop == len(content):  # no write follows to set the length
                    os.ftruncate(self._file.descriptor, self._size + stop)
            done = stop
        self._file.write(content[done:].data)
        self._size += len(content)
        return len(content)

    def _holes(self, content: Any) -> list[tuple[int, int]]:
        first = -self._size % _PAGE
        if (count := (len(content) - first) // _PAGE) < _SHORTEST_HOLE:
            return []
        is_blank = content[first : first + count * _PAGE].reshape(count, _PAGE).max(axis=1) == 0
        edges = np.flatnonzero(np.diff(is_blank, prepend=False, append=False)).tolist()
        runs = [(start, stop) for start, stop in pairwise(edges) if is_blank[start] and stop - start >= _SHORTEST_HOLE]
        return [(first + start * _PAGE, first + stop * _PAGE) for start, stop in runs]
