"""Context-tree weighting as a model and a method."""

from dataclasses import replace
from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import coder
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.exact import common
from nmlzip.exact.ctw.trees import HIGHEST_DEPTH, Sizes, Trees
from nmlzip.kernels.calling import Kernel
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, Method, SideInputs
from nmlzip.methods.registry import MethodId
from nmlzip.models.base import Account, Block, Model
from nmlzip.models.options import Options

DEFAULT_DEPTH: Final = 3
# By depth. Any input of this size stays under 1 GiB.
LARGEST_BLOCK: Final = tuple(size << 10 for size in (16384, 16384, 16384, 2048, 1024, 768, 576, 480, 416))
_MOST_MEMORY: Final = 1 << 30
_KERNEL: Final = Kernel("nmlzip.exact.ctw.kernel", "code_chunk")


def ideal_bits(symbols: Bytes, alphabet_size: int, depth: int) -> float:
    """The length of symbols below 256, each read as just enough bits for the alphabet."""
    symbol_bits = (alphabet_size - 1).bit_length()
    if Sizes(len(symbols), depth, symbol_bits).size > _MOST_MEMORY:
        raise ValueError(f"ctw could need over 1 GiB for {len(symbols)} symbols at depth {depth}; use a lower order")
    meter = Meter()
    coder.encode(_KERNEL, len(symbols), Trees(symbols, depth, symbol_bits).state, meter=meter)
    return meter.ideal_bits


def _memory(size: int, depth: int) -> int:
    common.check_size(size, LARGEST_BLOCK[depth])
    return Sizes(size, depth).size + 3 * size


def _encode(data: Bytes, depth: int, meter: Meter | None = None) -> tuple[Coded, Trees]:
    trees = Trees(data, depth)
    return Coded(MethodId.CTW, bytes([depth]), coder.encode(_KERNEL, len(data), trees.state, meter=meter)), trees


class Weighting(Model):
    takes = ("order",)

    def settle(self, options: Options) -> Options:
        depth = common.settle_order(options, DEFAULT_DEPTH, HIGHEST_DEPTH)
        block_size = common.settle_block_size(options, LARGEST_BLOCK[depth], LARGEST_BLOCK[depth])
        return replace(options, order=depth, block_size=block_size)

    def encoding_memory(self, options: Options, size: int) -> int:
        return _memory(size, options.order or 0)

    def encode(self, block: Block, options: Options) -> Coded:
        return _encode(block.data, options.order or 0)[0]

    def account(self, block: Block, options: Options, costs: NDArray[np.float64] | None = None) -> Account:
        meter = Meter(costs)
        coded, trees = _encode(block.data, options.order or 0, meter)
        fit, certificate = trees.certificate()
        guarantee = "the regret against the best pruned tree is at most its leaves' KT bounds and a bit for each node"
        return common.bounded_account(coded, meter, guarantee, fit, certificate - fit, None, order=options.order or 0)


class WeightingMethod(Method):
    def describe(self, recipe: Reader) -> str:
        return f"ctw:{_read_depth(recipe)}"

    def memory(self, recipe: Reader, size: int) -> int:
        return _memory(size, _read_depth(recipe))

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        depth = _read_depth(body)
        common.check_size(size, LARGEST_BLOCK[depth])
        data = np.zeros(size, np.uint8)
        coder.decode(body.rest(), _KERNEL, size, Trees(data, depth).state)
        return data


def _read_depth(recipe: Reader) -> int:
    return recipe.choice(HIGHEST_DEPTH + 1, "ctw at depth")


MODEL = Weighting()
METHOD = WeightingMethod()
