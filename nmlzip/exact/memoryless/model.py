"""Which of the order-0 codes the options name."""

from dataclasses import replace
from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.meter import Meter
from nmlzip.exact import alphabets, common
from nmlzip.exact.memoryless import coins, counted
from nmlzip.methods.base import Coded
from nmlzip.models.base import Account, Model
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options
from nmlzip.theory.coins import GRIDS

_ABOVE_ORDER_ZERO: Final = {
    "nml": "above it, no practical coder is known; use snml",
    "two-part": "it sends one set of counts; use laplace, which has the same worst case",
    "bayes": "its class holds only coins; use kt or ctw",
}


class Memoryless(Model):
    def __init__(self, *takes: str) -> None:
        self.takes = ("order", "alphabet", "coins", *takes)

    def settle(self, options: Options) -> Options:
        if options.order:
            raise ValueError(f"{options.model} has a code only at order 0: {_ABOVE_ORDER_ZERO[options.model]}")
        options = _settle_class(options)
        name = alphabets.settle_alphabet(options.alphabet)
        largest = counted.MOST_SYMBOLS >> alphabets.largest_alphabet(name).shift
        return replace(options, order=0, alphabet=name, block_size=common.settle_block_size(options, largest, largest))

    def encoding_memory(self, options: Options, size: int) -> int:
        return counted.memory(size, alphabets.largest_alphabet(options.alphabet))

    def encode(self, block: Block, options: Options) -> Coded:
        if options.coins or options.grid:
            return _coin_code(options, block).encode(block.data)
        return counted.encode(block.data, options.model, alphabets.alphabet_for(options, block.data))

    def account(self, block: Block, options: Options, costs: NDArray[np.float64] | None = None) -> Account:
        meter = Meter(costs)
        if options.coins or options.grid:
            return _coin_code(options, block).account(block.data, meter)
        alphabet = alphabets.alphabet_for(options, block.data)
        coded = counted.encode(block.data, options.model, alphabet, meter)
        return common.markov_account(coded, meter, options.model, block, alphabet, 0)


def _settle_class(options: Options) -> Options:
    if options.prior is not None and options.coins is None:
        raise ValueError("a prior weighs the coins of a class, so it needs a class too, such as 0.2,0.4,0.6,0.8")
    if options.coins is None and options.grid is None:
        if options.model == "bayes":
            raise ValueError("bayes needs a class of coins, such as 0.2,0.4,0.6,0.8; to mix all sources, use kt")
        return options
    if options.coins is not None and options.grid is not None:
        raise ValueError("a grid is a class of coins itself; give a grid or a class, not both")
    if options.alphabet not in (None, "bits"):
        raise ValueError(f"coins give bits, so a class or grid has no code on {options.alphabet}; use alphabet bits")
    if options.grid not in (None, *GRIDS):
        raise ValueError(f"there is no grid {options.grid!r}; choose from {', '.join(GRIDS)}")
    if options.coins is None:
        return replace(options, alphabet="bits")
    members, prior = coins.settle(options.coins, options.prior)
    return replace(options, alphabet="bits", coins=members, prior=prior)


def _coin_code(options: Options, block: Block) -> coins.CoinCode:
    alphabet = alphabets.alphabet_for(options, block.data)
    return coins.CoinCode(options.grid or options.model, options.coins or (), options.prior, alphabet)


NML = Memoryless()  # the options name the code
BAYES = Memoryless("prior")
TWO_PART = Memoryless("prior", "grid")
