"""Context-tree weighting as a model and a method."""

from dataclasses import replace
from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import coder
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.exact import alphabets, common
from nmlzip.exact.ctw.trees import HIGHEST_DEPTH, Sizes, Trees
from nmlzip.kernels.calling import Kernel
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, Method, SideInputs
from nmlzip.methods.registry import MethodId
from nmlzip.models.base import Account, Model
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options
from nmlzip.theory.lengths import Integers
from nmlzip.theory.special import Floats

DEFAULT_DEPTH: Final = 3
# By depth. Any input of this size stays under 1 GiB.
LARGEST_BLOCK: Final = tuple(size << 10 for size in (16384, 16384, 16384, 2048, 1024, 768, 576, 480, 416))
_MOST_MEMORY: Final = 1 << 30
_KERNEL: Final = Kernel("nmlzip.exact.ctw.kernel", "code_chunk")


def check_limits(alphabet_size: int, depth: int) -> None:
    if alphabet_size > 256 or depth > HIGHEST_DEPTH:
        raise ValueError(f"ctw takes from 1 to 256 symbols and orders up to {HIGHEST_DEPTH}; use snml or kt")


def symbol_bits(symbols: Integers, alphabet_size: int, depth: int) -> Floats:
    """Each symbol's length, as one block, with a symbol read as just enough bits for the alphabet."""
    check_limits(alphabet_size, depth)
    if Sizes(len(symbols), depth, (alphabet_size - 1).bit_length()).size > _MOST_MEMORY:
        raise ValueError(f"ctw could need over 1 GiB for {len(symbols)} symbols at depth {depth}; use a lower order")
    costs = np.zeros(len(symbols))
    _encode(symbols.astype(np.uint8), depth, Meter(costs), alphabet_size)
    return costs


def _memory(size: int, depth: int) -> int:
    common.check_size(size, LARGEST_BLOCK[depth])
    return Sizes(size, depth).size + 3 * size


def _encode(data: Bytes, depth: int, meter: Meter | None = None, alphabet_size: int = 256) -> tuple[Coded, Trees]:
    if alphabet_size == 1:  # its symbol has no bits, so there is nothing to code, and the trees stay empty
        return Coded(MethodId.CTW, bytes([depth]), b""), Trees(data[:0], depth)
    trees = Trees(data, depth, (alphabet_size - 1).bit_length())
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
        coded, trees = _encode(block.data, options.order or 0, meter, alphabets.known_size(options) or 256)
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
