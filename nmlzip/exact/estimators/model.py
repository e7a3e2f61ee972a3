"""The estimators as a model and a method."""

import math
from dataclasses import replace
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import coder
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.errors import UnsupportedError
from nmlzip.exact import alphabets, common
from nmlzip.exact.alphabets import BYTES, Alphabet
from nmlzip.exact.estimators.memory import new_state, sizes_for
from nmlzip.exact.estimators.weights import NAMES
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import State
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, Method, SideInputs
from nmlzip.methods.registry import MethodId
from nmlzip.models.base import Account, Model
from nmlzip.models.cutting import Block
from nmlzip.models.options import MAX_BLOCK_SIZE, Options

DEFAULT_ORDER: Final = 2
_USUAL_BLOCK_SIZE: Final = 1 << 24
_KERNEL: Final = Kernel("nmlzip.exact.estimators.kernel", "code_chunk")
_BINARY_KERNEL: Final = Kernel("nmlzip.exact.estimators.binary_kernel", "code_chunk")


class Code(NamedTuple):
    """One estimator at one order on one alphabet: all that a recipe says."""

    name: str
    order: int
    alphabet: Alphabet

    def __str__(self) -> str:
        return f"{self.name}:{self.order}{self.alphabet.suffix}"

    @property
    def highest_order(self) -> int:
        return 24 if self.alphabet.name == "bits" else 8

    @property
    def largest_block(self) -> int:
        """Any input of this size stays under 1 GiB."""
        if self.alphabet.name == "bits":
            return 1 << 20
        return MAX_BLOCK_SIZE if self.order <= 2 else 1 << 22

    @property
    def _kernel(self) -> Kernel:
        return _BINARY_KERNEL if self.alphabet.size == 2 else _KERNEL

    def memory(self, size: int, contexts: int | None = None) -> int:
        """The counts, the symbols, and two copies of the data or payload. `contexts` is how many occur, if known."""
        symbols = size << self.alphabet.shift
        return sizes_for(symbols, self.alphabet, self.order, contexts).size + symbols + 2 * size

    def encode(self, data: Bytes, meter: Meter | None = None, contexts: int | None = None) -> Coded:
        recipe = bytes([self.order * len(NAMES) + NAMES.index(self.name)]) + self.alphabet.recipe()
        if self.alphabet.size == 1:
            return Coded(MethodId.ESTIMATOR, recipe, b"")
        encoder, state = coder.Encoder(meter), self._start(data, contexts)
        if opening := state["position"]:
            from nmlzip.exact.memoryless.streams import draw  # here, since every start of the default loads this module

            draw(encoder, state["symbols"][:opening], np.ones(self.alphabet.size, np.int64), 0, removed=False)
        encoder.run(self._kernel, len(data), state)
        return Coded(MethodId.ESTIMATOR, recipe, encoder.finish())

    def _start(self, data: Bytes, contexts: int | None) -> State:
        """With a fresh start, the first `order` symbols are equally likely, and the estimator begins after them."""
        symbols = self.alphabet.symbols(data)
        state = new_state(symbols, self.name, self.alphabet, self.order, contexts)
        if self.alphabet.fresh_start:
            opening, context = symbols[: self.order].tolist(), 0
            for symbol in opening:
                context = context << self.alphabet.symbol_bits | symbol
            state["position"], state["context"] = len(opening), np.uint64(context).view(np.int64)
            state["likelihood"] = 1 / self.alphabet.size ** len(opening)
        return state

    def decode(self, payload: memoryview, size: int) -> Bytes:
        symbols = np.zeros(size << self.alphabet.shift, np.uint8)
        if self.alphabet.size > 1:
            coder.decode(payload, self._kernel, size, new_state(symbols, self.name, self.alphabet, self.order))
        return self.alphabet.restore(symbols)

    def account(self, block: Block, costs: NDArray[np.float64] | None) -> Account:
        meter = Meter(costs)
        return common.markov_account(self.encode(block.data, meter), meter, self.name, block, self.alphabet, self.order)

    def probability(self, data: Bytes, contexts: int | None = None) -> tuple[int, float]:
        """The data's probability as an exponent and a mantissa, the same on every machine. Nothing is written."""
        if self.alphabet.size == 1:
            return 1, 0.5
        state = self._start(data, contexts)
        coder.rehearse(self._kernel, len(data), state)
        mantissa, exponent = math.frexp(state["likelihood"])
        return exponent - state["halvings"], mantissa


def encode_estimator(data: Bytes, name: str, order: int, meter: Meter | None = None) -> Coded:
    return Code(name, order, BYTES).encode(data, meter)


class Estimator(Model):
    takes = ("order", "alphabet")

    def settle(self, options: Options) -> Options:
        options = replace(options, alphabet=alphabets.settle_alphabet(options.alphabet))
        options = replace(options, order=common.settle_order(options, DEFAULT_ORDER, _planned(options).highest_order))
        block_size = common.settle_block_size(options, _USUAL_BLOCK_SIZE, _planned(options).largest_block)
        return replace(options, block_size=block_size)

    def encoding_memory(self, options: Options, size: int) -> int:
        return _planned(options).memory(size)

    def encode(self, block: Block, options: Options) -> Coded:
        return _chosen(options, block.data).encode(block.data)

    def account(self, block: Block, options: Options, costs: NDArray[np.float64] | None = None) -> Account:
        return _chosen(options, block.data).account(block, costs)


def _planned(options: Options) -> Code:
    return Code(options.model, options.order or 0, alphabets.largest_alphabet(options.alphabet))


def _chosen(options: Options, data: Bytes) -> Code:
    return _planned(options)._replace(alphabet=alphabets.alphabet_for(options, data))


class EstimatorMethod(Method):
    def describe(self, recipe: Reader) -> str:
        return str(_checked(recipe.byte(), alphabets.peek_alphabet(recipe), 0))

    def memory(self, recipe: Reader, size: int) -> int:
        return _checked(recipe.byte(), alphabets.peek_alphabet(recipe), size).memory(size)

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        return _checked(body.byte(), alphabets.read_alphabet(body), size).decode(body.rest(), size)


def read_code(first_byte: int, alphabet: Alphabet) -> Code:
    order, number = divmod(first_byte, len(NAMES))
    code = Code(NAMES[number], order, alphabet)
    if order > code.highest_order:
        raise UnsupportedError(f"model {code}")
    return code


def _checked(first_byte: int, alphabet: Alphabet, size: int) -> Code:
    code = read_code(first_byte, alphabet)
    common.check_size(size, code.largest_block)
    return code


MODEL = Estimator()  # the options name the estimator
METHOD = EstimatorMethod()
