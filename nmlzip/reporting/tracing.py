"""What the plots need to know about a code, gathered block by block in memory that does not grow."""

import math
from collections.abc import Callable, Iterator
from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.models import registry
from nmlzip.models.base import Account
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options
from nmlzip.reporting.rows import Checkpoint, Trace, add_figures

_MOST_STRETCHES: Final = 160
_SHORTEST_PREFIX: Final = 8
_QUICK_PREFIX: Final = 1 << 15
_QUICK_RATIO: Final = 1.3
_SLOW_RATIO: Final = 1.7  # the long prefixes add up to 1.4 times the block
_CHECKPOINT_SPACING: Final = 1.05
_EXCERPT_BYTES: Final = 1500
_TEXT_SHARE: Final = 0.95


def trace_block(block: Block, options: Options, account: Account, costs: NDArray[np.float64]) -> Trace:
    """The block's own trace: positions count from the start of the input, and bits from the start of the block."""
    start, stop = block.offset, block.offset + len(block.data)
    checkpoints = [*_prefix_checkpoints(block, options, account), *_checkpoint(stop, account)]
    return Trace(checkpoints, _spent(costs, start), () if start else _excerpt(block, costs))


def trace_symbols(costs: NDArray[np.float64], checkpoint: Callable[[int], Checkpoint]) -> Trace:
    """The trace of a whole sequence, given the account of any prefix."""
    checkpoints = list(map(checkpoint, [*_prefix_lengths(len(costs)), len(costs)]))
    return Trace(checkpoints, [(0, 0.0), *_spent(costs, 0)])


def trace_costs(costs: NDArray[np.float64], data: NDArray[np.uint8] | None) -> Trace:
    """The trace of a whole input, without its regrets. `data` is its bytes, unless it is a sequence."""
    return Trace((), [(0, 0.0), *_spent(costs, 0)], () if data is None else _excerpt(Block(data), costs))


def by_symbol(trace: Trace, width: int) -> Trace:
    """With positions in symbols of `width` bytes. The bytes were no text, whatever they looked like."""
    checkpoints = [point._replace(position=point.position // width) for point in trace.checkpoints]
    spent = {position // width: bits for position, bits in trace.spent if position % width == 0}
    return Trace(checkpoints, list(spent.items()))


def _spent(costs: NDArray[np.float64], start: int) -> list[tuple[int, float]]:
    stop = start + len(costs)
    width = _stretch_width(stop)
    ends = [*range((start // width + 1) * width, stop, width), stop]
    spent = np.add.reduceat(costs, np.array([start, *ends[:-1]]) - start).cumsum()
    return list(zip(ends, spent.tolist(), strict=True))


def join(before: Trace, block: Trace) -> Trace:
    """The trace so far, carried on through one more block and thinned."""
    checkpoints = list(before.checkpoints)
    if checkpoints:
        last, (added,) = checkpoints[-1], block.checkpoints
        if len(checkpoints) > 1 and last.position < _CHECKPOINT_SPACING * checkpoints[-2].position:
            checkpoints.pop()
        checkpoints.append(Checkpoint(added.position, *map(add_figures, last[1:], added[1:])))
    spent = [*before.spent, *((position, before.spent[-1][1] + bits) for position, bits in block.spent)]
    stop = spent[-1][0]
    spent = [(position, bits) for position, bits in spent if position % _stretch_width(stop) == 0 or position == stop]
    return Trace(checkpoints or block.checkpoints, spent, before.excerpt or block.excerpt)


def _stretch_width(length: int) -> int:
    """A power of two, so that a longer input's marks are among a shorter one's."""
    return 1 << (length // _MOST_STRETCHES).bit_length()


def _prefix_checkpoints(block: Block, options: Options, account: Account) -> Iterator[Checkpoint]:
    """Code prefixes of the first block afresh. That is exact for every model, also one that must know the length."""
    if block.offset or account.ml_bits is None:
        return
    for length in _prefix_lengths(len(block.data)):
        prefix = Block(block.data[:length], 0, block.head[:length])
        yield from _checkpoint(length, registry.model(options.model).account(prefix, options))


def _prefix_lengths(size: int) -> list[int]:
    lengths = [size]
    while lengths[-1] > _SHORTEST_PREFIX:
        ratio = _QUICK_RATIO if lengths[-1] < _QUICK_PREFIX else _SLOW_RATIO
        lengths.append(2 * math.floor(lengths[-1] / ratio / 2))  # even, so that no symbol of two bytes is split
    return lengths[:0:-1]


def _checkpoint(position: int, account: Account) -> Iterator[Checkpoint]:
    if account.ml_bits is not None:
        yield Checkpoint(position, account.meter.ideal_bits - account.ml_bits, account.bound_bits, account.minimax_bits)


def _excerpt(block: Block, costs: NDArray[np.float64]) -> list[tuple[str, float]]:
    """From the middle of the block, where the model has had time to learn."""
    start = max(0, (len(block.data) - _EXCERPT_BYTES) // 2)
    window = block.data[start : start + _EXCERPT_BYTES].tobytes()
    skipped = window.find(b"\n", 0, _EXCERPT_BYTES // 4) + 1 if start else 0
    position, characters = start + skipped, []
    for character in window[skipped:].decode(errors="surrogateescape"):
        width = len(character.encode(errors="surrogateescape"))
        if character != "\r":
            characters.append((character, float(costs[position : position + width].mean())))
        position += width
    readable = sum(character.isprintable() or character.isspace() for character, _ in characters)
    return characters if readable >= _TEXT_SHARE * len(characters) else []
