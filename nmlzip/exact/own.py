"""The caller's own model, through the same range coder. This is the one path that calls Python for each symbol."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Final, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nmlzip.coding import watch
from nmlzip.coding.fields import Reader, varint
from nmlzip.coding.meter import Meter
from nmlzip.coding.ranges import PRECISION, RangeDecoder, new_encoder
from nmlzip.errors import DamagedError, NMLZipError
from nmlzip.exact import common
from nmlzip.exact.alphabets import BITS
from nmlzip.exact.mixture import Posterior
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, Method, Salvaged, SideInputs
from nmlzip.methods.registry import MethodId
from nmlzip.models.base import Account, Model
from nmlzip.models.cutting import Block
from nmlzip.models.options import MAX_BLOCK_SIZE, Options

LARGEST_ALPHABET: Final = 1 << 16
_USUAL_BLOCK_SIZE: Final = 1 << 24
_UNITS: Final = 1 << PRECISION
_BATCH: Final = 256
_CODER_STATE_BITS: Final = 64


class Predictor(Protocol):
    """`predictor=` takes a class like this, or any function that makes one. Each block gets a new one.

    It must give exactly the same numbers when decoding as it gave when encoding.
    """

    def predict(self) -> ArrayLike:
        """A weight for each possible next symbol: finite, not negative, not all zero, and always equally many."""

    def update(self, symbol: int) -> None:
        """Learn the symbol that came."""


class _Forecast:
    """A predictor's present distribution, checked and quantised."""

    def __init__(self, predictor: Predictor, size: int | None = None) -> None:
        weights = np.asarray(predictor.predict(), np.float64)
        if weights.ndim != 1 or not 2 <= len(weights) <= LARGEST_ALPHABET:
            raise ValueError(f"predict() must give a flat list of 2 to {LARGEST_ALPHABET} weights, not {weights.shape}")
        if size not in (None, len(weights)):
            raise ValueError(f"predict() gave {len(weights)} weights, after {size} at first")
        lowest, highest = weights.min(), weights.max()
        if not (lowest >= 0 and 0 < highest < np.inf):
            raise ValueError(
                f"predict() must give finite weights, none negative and not all 0, not {lowest}..{highest}"
            )
        self._weights = weights / highest  # so that their sum cannot overflow
        running = self._weights.cumsum()
        self.size, self._total = len(weights), running[-1]
        # The range coder adds one unit to each share, which fills its range exactly.
        self.shares = np.floor(running / self._total * (_UNITS - self.size)).astype(np.float32)
        self.shares[1:] -= self.shares[:-1].copy()

    def measure(self, symbol: int) -> tuple[float, float]:
        """Width and probability. A symbol that was called impossible is charged what it really costs."""
        return float(self.shares[symbol]) + 1, self._weights[symbol] / self._total or 1 / _UNITS


def _batches(symbols: int, size: int) -> Iterator[range]:
    watcher = watch.current()
    for start in range(0, symbols, _BATCH):
        watcher.check()
        stop = min(start + _BATCH, symbols)
        yield range(start, stop)
        watcher.advance(stop * size // symbols - start * size // symbols)


def _symbol_bits(alphabet_size: int, is_bits: bool) -> int:
    return 1 if is_bits else 8 if alphabet_size <= 256 else 16


def _encode(data: Bytes, predictor: Predictor, options: Options, meter: Meter | None = None) -> Coded:
    is_bits = options.alphabet == "bits"
    forecast = _Forecast(predictor)
    m, width = forecast.size, _symbol_bits(forecast.size, is_bits)
    if is_bits and m != BITS.size:
        raise ValueError(f"a predictor of bits must give 2 weights, not {m}")
    if width == 16 and len(data) % 2:
        raise ValueError(
            f"a predictor of {m} symbols reads two bytes at a time, so data and blocks need an even length"
        )
    symbols = BITS.symbols(data) if is_bits else data.view(f"<u{width // 8}")
    if symbols.max() >= m:
        raise ValueError(f"the data holds the symbol {symbols.max()}, but the predictor knows only 0 to {m - 1}")
    encoder = new_encoder()
    for batch in _batches(len(symbols), len(data)):
        measures = []
        for position, symbol in zip(batch, symbols[batch].tolist(), strict=True):
            forecast = _Forecast(predictor, m) if position else forecast
            encoder.encode(np.array([symbol], np.int32), forecast.shares[None])
            measures.append(forecast.measure(symbol))
            predictor.update(symbol)
        if meter is not None:
            widths, probabilities = np.array(measures).T
            meter.add(widths, np.array(batch) * width // 8, probabilities, np.full(len(batch), m))
    return Coded(MethodId.OWN, bytes([is_bits]) + varint(m), encoder.finish().astype("<u4").tobytes())


def _memory(size: int, is_bits: bool) -> int:
    """Without the predictor's own."""
    return (11 if is_bits else 3) * size + 64 * LARGEST_ALPHABET


class Own(Model):
    takes = ("predictor", "alphabet")

    def settle(self, options: Options) -> Options:
        if options.predictor is None:
            raise ValueError("model own runs your own code, so it needs predictor= from Python")
        if not callable(options.predictor):
            raise TypeError("predictor must make a new model when called: pass the class, not an instance")
        if options.alphabet not in (None, "bytes", "bits"):
            raise ValueError(f"a predictor reads bytes or bits, not {options.alphabet!r}")
        return replace(options, block_size=common.settle_block_size(options, _USUAL_BLOCK_SIZE, MAX_BLOCK_SIZE))

    def encoding_memory(self, options: Options, size: int) -> int:
        return _memory(size, options.alphabet == "bits")

    def encode(self, block: Block, options: Options) -> Coded:
        return _encode(block.data, options.predictor(), options)

    def account(self, block: Block, options: Options, costs: NDArray[np.float64] | None = None) -> Account:
        meter, predictor = Meter(costs), options.predictor()
        coded = _encode(block.data, predictor, options, meter)
        if isinstance(predictor, Posterior):
            return predictor.account(coded, meter)
        guarantee = "the bitstream is within the range coder's bound of the predictor's ideal length"
        return Account(coded, meter, common.within_coder_bound(coded, meter), guarantee)


class OwnMethod(Method):
    def describe(self, recipe: Reader) -> str:
        return "own"

    def memory(self, recipe: Reader, size: int) -> int:
        return _memory(size, _read_is_bits(recipe))

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        is_bits, m, symbols = _start_decoding(body, size, side)
        if len(payload := body.rest()) % 4:
            raise DamagedError("a block's sizes do not fit its model")
        _decode(payload, side.predictor(), m, symbols, size)
        return BITS.restore(symbols) if is_bits else symbols.view(np.uint8)

    def salvage(self, body: bytes, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Salvaged:
        """The true payload lies between the one that goes on with zeros and the one that goes on with ones."""
        is_bits, m, low = _start_decoding(reader := Reader(body), size, side)
        rest, high = reader.rest(), low + 1  # they differ wherever neither gets to
        for symbols, filler in (low, b"\0"), (high, b"\xff"):
            with suppress(DamagedError):
                _decode(memoryview(bytes(rest[: len(rest) & ~3]) + 16 * filler), side.predictor(), m, symbols, size)
        count = int(np.append(low == high, False).argmin())
        return Salvaged.prefix(BITS.restore(low[: count & ~7]) if is_bits else low[:count].view(np.uint8), size)


def _start_decoding(recipe: Reader, size: int, side: SideInputs) -> tuple[bool, int, NDArray[Any]]:
    """Whether the symbols are bits, how many kinds there are, and room for them."""
    is_bits, m = _read_is_bits(recipe), recipe.varint(LARGEST_ALPHABET)
    if side.predictor is None:
        raise NMLZipError("this was written with a model of the writer's own; pass the same predictor= in Python")
    width = _symbol_bits(m, is_bits)
    if 8 * size % width or (is_bits and m != BITS.size):
        raise DamagedError("a block's sizes do not fit its model")
    return is_bits, m, np.zeros(8 * size // width, "<u2" if width == 16 else "u1")


def _decode(payload: memoryview, predictor: Predictor, m: int, symbols: NDArray[Any], size: int) -> None:
    forecast = _Forecast(predictor)
    if forecast.size != m:
        raise NMLZipError(f"this was written with a predictor of {m} symbols, and the one given has {forecast.size}")
    decoder = RangeDecoder(payload)
    # Past the end it reads zeros for ever, so count the bits that the symbols must have taken.
    bits_left = 8.0 * len(payload) + _CODER_STATE_BITS
    for batch in _batches(len(symbols), size):
        if bits_left < 0:
            raise DamagedError("a block's payload ends before its data does, or it was written with another predictor")
        for position in batch:
            forecast = _Forecast(predictor, m) if position else forecast
            symbols[position] = symbol = decoder.decode(forecast.shares)
            bits_left -= PRECISION - math.log2(forecast.measure(symbol)[0])
            predictor.update(symbol)


def _read_is_bits(recipe: Reader) -> bool:
    return bool(recipe.choice(2, "alphabet number"))


MODEL = Own()
METHOD = OwnMethod()
