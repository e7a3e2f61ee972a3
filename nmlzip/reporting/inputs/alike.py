"""Several inputs read in the same way and numbered in one alphabet, so that one can be coded given another."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain
from mmap import mmap
from typing import Any, NamedTuple, cast

import numpy as np

from nmlzip.api.arguments import reference
from nmlzip.api.transport import read_pieces
from nmlzip.models.reference import Reference
from nmlzip.reporting.inputs import text
from nmlzip.reporting.inputs.reading import Reading, is_bytes, read_unstated, stated
from nmlzip.reporting.inputs.symbols import Symbols, number_symbols


class Alike(NamedTuple):
    parts: Sequence[Symbols]  # each as it was read
    joined: Symbols  # end to end, in the alphabet that was stated, or else in that of all the symbols that occur


def join(parts: Sequence[Symbols], reading: Reading) -> Alike:
    """The parts are from `read_unstated`."""
    if any(part.is_stated for part in parts):  # typed tosses
        indexes = np.concatenate([part.as_tosses().indexes for part in parts])
        joined = Symbols(indexes, 2, (), indexes, is_stated=True)
    elif all(part.is_array for part in parts):
        joined = number_symbols(np.concatenate([np.ravel(np.asarray(part.numbers)) for part in parts]))
    else:
        labels = [part.labels.tolist() if isinstance(part.labels, np.ndarray) else part.labels for part in parts]
        kinds, firsts = number_symbols(chain(*labels)), accumulate(map(len, labels), initial=0)
        places = np.concatenate([part.indexes + first for part, first in zip(parts, firsts, strict=False)])
        numbers = None if kinds.numbers is None else kinds.numbers[places]
        joined = replace(kinds, indexes=kinds.indexes[places], numbers=numbers)
    return Alike(parts, stated(replace(joined, noun=parts[-1].noun, origin=parts[-1].origin), reading))


def given_reference(given: Any) -> Reference:
    """As for `compress`, a string is a path. Like the input, it may also be an open file."""
    if _is_file(given):
        given = b"".join(read_pieces(given))
    if not (_is_content(given) or hasattr(given, "__array__") or hasattr(given, "tobytes")):
        raise TypeError(f"the input is bytes, so what is given must be bytes or a file, not {type(given).__name__}")
    try:
        return cast(Reference, reference(given))
    except OSError as error:
        if isinstance(given, str):
            error.add_note("A string for given= names a file. To give the text itself, pass text.encode().")
        raise


def join_given(found: Symbols, data: Any, given: Any, reading: Reading) -> Alike:
    """`found` is what `read_unstated` made of `data`. The given symbols come first."""
    stated(found, reading)  # so that a complaint counts from the start of the input that it is about
    try:
        earlier = _read_like(found, data, given, reading)
        stated(earlier, reading)
    except ValueError as problem:
        raise ValueError(f"in the given data, {problem}") from None
    return join([earlier, found], reading)


def _read_like(found: Symbols, data: Any, given: Any, reading: Reading) -> Symbols:
    if not _is_content(given):
        return number_symbols(given)
    content = given_reference(given).data.tobytes()
    if isinstance(data, str):
        return cast(Symbols, read_unstated(text.decode(content, reading.encoding), reading)[0])
    if _is_content(data):
        reading = reading._replace(symbols="tosses") if found.noun == "toss" else reading
        return cast(Symbols, read_unstated(content, reading)[0])
    if not found.is_array or found.numbers is None:
        raise TypeError("the input is a sequence, so what is given must be one too, and not bytes or a file")
    if len(content) % found.numbers.itemsize:
        raise ValueError(f"{len(content):,} bytes are not a whole number of the input's {found.numbers.dtype}")
    return number_symbols(np.frombuffer(content, found.numbers.dtype))


def _is_file(data: Any) -> bool:
    return hasattr(data, "read") and not isinstance(data, mmap | Reference)


def _is_content(data: Any) -> bool:
    return isinstance(data, str | os.PathLike | Reference) or _is_file(data) or is_bytes(data)
