"""`nmlzip.distances`: how much of each item the others explain, as a matrix for clustering."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Final, cast

import numpy as np

from nmlzip.api.arguments import choose_resources, reference
from nmlzip.container.blocks import encoding_memory
from nmlzip.container.workers import Job, Resources, Workers
from nmlzip.methods.dna.method import Split
from nmlzip.models.options import DEFAULT_MODEL
from nmlzip.reporting.given import codes, genomes
from nmlzip.reporting.given.planning import Planned, with_reference
from nmlzip.reporting.inputs.alike import join
from nmlzip.reporting.inputs.reading import Reading, Stream, read_unstated, stated
from nmlzip.reporting.inputs.symbols import Symbols
from nmlzip.reporting.lengths import Request, coded_bits
from nmlzip.theory.special import Floats

_PRIMED_BLOCK: Final = 1 << 20  # in a larger block, `mix` learns from a reference only if it also copies much from it
_REFERENCE_COPIES: Final = 3  # the reference, and the index in which copies from it are found


def distances(
    items: Iterable[Any],
    *,
    model: str | None = None,
    order: int | None = None,
    column: str | None = None,
    symbols: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    alphabet: str | Iterable[Hashable] | None = None,
    alphabet_size: int | None = None,
    threads: int = 1,
    memlimit: int | None = None,
    **options: Any,
) -> Floats:
    """The normalised compression distance between each two items: `max(L(x|y), L(y|x)) / max(L(x), L(y))`, at most 1.

    The matrix is symmetric with a zero diagonal, so SciPy takes it: `linkage(squareform(matrix), "average")`.
    An item is bytes, a string of text, a `Path` or an open binary file; or all are sequences of integers or labels.

    `L` is `code_length` under `mix`, but two genomes are compared by their bases alone. Naming a `model` uses that one
    for all. The other options are those of `report`. The time grows with the number of items times their total size.
    """
    if "given" in options:
        raise TypeError("distances takes no given; each item is coded given each other one")
    is_listed = not isinstance(alphabet, str | None)
    listed = list(cast(Iterable[Hashable], alphabet)) if is_listed else alphabet  # it is read for every item
    reading = Reading(column, symbols, encoding, decimal, listed, alphabet_size)
    request = Request.of(model, order, reading, options, DEFAULT_MODEL)
    resources, planned = choose_resources(threads=threads, memlimit=memlimit), _plan(_listed(items), request)
    if len(planned) < 2:
        return np.zeros((len(planned), len(planned)))
    planned, places = _distinct(planned)
    if request.model == DEFAULT_MODEL and "block_size" not in request.options:
        planned = [Planned(replace(settled, block_size=_PRIMED_BLOCK), data) for settled, data in planned]
    may_be_genomes = model is None and request.model == DEFAULT_MODEL and planned[0].options.dtype is None
    found = [genomes.as_genome(codes.as_bytes(data)) if may_be_genomes else None for _, data in planned]
    is_genome = np.array([genome is not None for genome in found])
    are_genomes = np.outer(is_genome, is_genome)
    matrix = _normalised(_lengths(planned, ~are_genomes, resources))
    if is_genome.sum() > 1:
        lengths = _genome_lengths(list(filter(None, found)), planned[0].options.level, resources)
        matrix[are_genomes] = _normalised(lengths).ravel()
    np.fill_diagonal(matrix, 0)
    return matrix[np.ix_(places, places)]


def _listed(items: Iterable[Any]) -> list[Any]:
    if isinstance(items, str | bytes | bytearray | os.PathLike | Mapping | Set):
        hint = "; pass its values()" * isinstance(items, Mapping)
        raise TypeError(f"the items must be a list of things to compare, not {type(items).__name__}{hint}")
    items = list(items)
    if items and all(isinstance(item, str) and os.path.isfile(item) for item in items):
        raise ValueError(
            "a string is an item's text, but each of these names a file; "
            "pass Path(name) to compare the files, or name.encode() to compare the names"
        )
    return items


def _plan(items: list[Any], request: Request) -> list[Planned]:
    found = [_read(item, place, request.reading) for place, item in enumerate(items)]
    if all(isinstance(each, bytes) for each in found):
        options = request.for_bytes()
        return [Planned(options, np.frombuffer(cast(bytes, content), np.uint8)) for content in found]
    if any(isinstance(each, bytes) for each in found):
        raise TypeError("the items must all be bytes, text or files, or else all be sequences")
    return request.for_sequences(join(cast(list[Symbols], found), request.reading))


def _read(item: Any, place: int, reading: Reading) -> bytes | Symbols:
    if isinstance(item, os.PathLike):
        item = Path(item).read_bytes()
    elif isinstance(item, str) and not reading.is_text and isinstance(reading.alphabet, str | None):
        item = item.encode(errors="surrogatepass")  # the mixer knows text by its bytes
    try:
        found = read_unstated(item, reading)[0]
        if isinstance(found, Stream):
            return b"".join(found.pieces)
        stated(found, reading)  # so that a complaint counts from the start of this item
    except (TypeError, ValueError) as problem:
        raise (TypeError if isinstance(problem, TypeError) else ValueError)(f"item {place}: {problem}") from None
    return found


def _distinct(planned: Sequence[Planned]) -> tuple[list[Planned], list[int]]:
    """With each item's place among them. Equal items are one point, whatever a model makes of a repeat."""
    kept: dict[Hashable, tuple[int, Planned]] = {}
    keys = ((item.data.dtype, item.data.shape, item.data.tobytes()) for item in planned)
    places = [kept.setdefault(key, (len(kept), item))[0] for key, item in zip(keys, planned, strict=True)]
    return [item for _, item in kept.values()], places


def _normalised(lengths: Floats) -> Floats:
    """From `L(x|y)` in row `y` and column `x`, with `L(x)` on the diagonal. A code may ignore `y`, so 1 is the most."""
    given, alone = np.maximum(lengths, lengths.T), np.maximum.outer(lengths.diagonal(), lengths.diagonal())
    return np.divide(given, alone, np.ones_like(given), where=given < alone)


def _lengths(planned: Sequence[Planned], is_wanted: np.ndarray, resources: Resources) -> Floats:
    options, largest = max(planned, key=lambda item: item.data.nbytes)
    if codes.takes_reference(options):
        size = min(largest.nbytes, cast(int, options.block_size))
        memory = encoding_memory(with_reference(options, largest), size) + _REFERENCE_COPIES * largest.nbytes
    else:
        codes.require_memory(options, largest, largest, resources.memlimit, each=False)
        memory = codes.memory(options, largest, largest, each=False)
    is_wanted = is_wanted | np.diag(is_wanted.any(axis=0))
    return _run([partial(_row, planned, place, row) for place, row in enumerate(is_wanted)], memory, resources)


def _row(planned: Sequence[Planned], place: int, is_wanted: np.ndarray) -> Floats:
    """Every item given one. In this order, a mixer that has learned from a small item is kept and used again."""
    (options, given), row = planned[place], np.zeros(len(planned))
    known = reference(given) if codes.takes_reference(options) else None
    for other in np.flatnonzero(is_wanted).tolist():
        options, data = planned[other]
        if known is None:
            row[other] = codes.Pair(data, given[:0] if other == place else given).length(options).bits
        else:
            row[other] = coded_bits(options if other == place else with_reference(options, known), data, each=False)
    return row


def _genome_lengths(found: Sequence[Split], level: int, resources: Resources) -> Floats:
    def row(given: Split) -> Floats:
        return np.array([genomes.genome_bits(each, None if each is given else given, level) for each in found])

    memory = genomes.genome_memory(2 * max(len(genome.bases) for genome in found), level)
    return _run([partial(row, given) for given in found], memory, resources)


def _run(rows: Sequence[Callable[[], Floats]], memory: int, resources: Resources) -> Floats:
    workers, done = Workers[Floats](resources), []
    try:
        workers.require(memory)
        for row in rows:
            while not workers.has_room(memory):
                done.append(workers.take())
            workers.submit(Job(row, (), memory, 1, 0))
        return np.array(done + [workers.take() for _ in range(len(workers))])
    finally:
        workers.stop()
