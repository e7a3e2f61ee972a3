"""Codes for bits from a finite class of coins: one that is given, or a grid over all coins."""

import math
from collections.abc import Iterable
from decimal import Context, Decimal, localcontext
from typing import Final, NamedTuple

import numpy as np

from nmlzip.coding.coder import Decoder, Encoder
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.errors import DamagedError
from nmlzip.exact import common
from nmlzip.exact.alphabets import BITS
from nmlzip.exact.memoryless import counted
from nmlzip.exact.memoryless.streams import Coder, choose, draw, toss
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, Method, SideInputs
from nmlzip.methods.registry import MethodId
from nmlzip.models.base import Account
from nmlzip.theory import coins as theory
from nmlzip.theory import counts, parametric_complexity
from nmlzip.theory.special import Floats, log_gamma, log_rising

MOST_MEMBERS: Final = 256
_KINDS: Final = ("two-part", "bayes", "nml", "uniform", "fisher")  # in the order of their numbers in a recipe
_MARGIN: Final = 1e-12  # from 0 and 1; it keeps one toss from outrunning `rescale`
_FLOOR_BITS: Final = 900  # no number of ones gets a weight below 2^-900, so none underflows
_SINE_TERMS: Final = 12


def settle(members: Iterable[float]) -> tuple[float, ...]:
    coins = tuple(sorted(map(float, members)))
    if not 1 <= len(coins) <= MOST_MEMBERS or len(set(coins)) < len(coins):
        raise ValueError(f"a class needs from 1 to {MOST_MEMBERS} different coins")
    if not all(_MARGIN <= coin <= 1 - _MARGIN for coin in coins):
        raise ValueError(f"each coin's probability must lie between 0 and 1, at least {_MARGIN} from both")
    return coins


class CoinCode(NamedTuple):
    kind: str  # one of the three codes for a class, or the grid of a two-part code
    coins: tuple[float, ...]  # rising; empty for a grid

    def encode(self, data: Bytes, meter: Meter | None = None) -> Coded:
        encoder, recipe = Encoder(meter), bytes([_KINDS.index(self.kind)])
        if self.coins:
            recipe += bytes([len(self.coins) - 1]) + np.array(self.coins, "<f8").tobytes()
        self.code(encoder, BITS.symbols(data))
        return Coded(MethodId.COINS, recipe, encoder.finish())

    def code(self, coder: Coder, bits: Bytes) -> None:
        """Either direction. A decoder passes zeros, and finds them filled in."""
        n, ones = len(bits), int(np.count_nonzero(bits))
        members = np.array(self.coins) if self.coins else _grid(self.kind, n)
        if self.kind == "bayes":
            toss(coder, bits, members)
        elif self.kind == "nml":
            ones = choose(coder, _type_weights(self.coins, n), ones)
            draw(coder, bits, np.array([n - ones, ones], np.int64), BITS.shift, removed=True)
        else:
            best = choose(coder, np.ones(len(members)), _best_member(members, n, ones))
            toss(coder, bits, members[best : best + 1])

    def account(self, data: Bytes, meter: Meter) -> Account:
        coded, n, ones = self.encode(data, meter), 8 * len(data), int(np.bitwise_count(data).sum())
        if not self.coins:
            grid = _grid(self.kind, n)
            figures = counts.ml_bits(n, [ones, n - ones]), theory.grid_worst_regret(grid, n)
            guarantee = "the regret against the best of all coins is at most the grid's proven worst case"
            return common.bounded_account(coded, meter, guarantee, *figures, parametric_complexity(n, 2), order=0)
        best_bits, complexity = theory.best_member_bits(self.coins, n, ones), theory.class_complexity(self.coins, n)
        if self.kind == "nml":
            _restore_floored_bits(meter, best_bits, n, ones)
            bound = complexity
        elif self.kind == "bayes":
            bound = theory.bayes_worst_regret(self.coins, n)
        else:
            bound = theory.two_part_regret(self.coins)
        guarantee = "the regret against the best coin of the class is at most the code's proven worst case"
        return common.bounded_account(coded, meter, guarantee, best_bits, bound, complexity, order=0)


def _grid(kind: str, n: int) -> Floats:
    """`theory.coins.grid`, with a sine that is the same on every machine."""
    even = theory.grid("uniform", theory.grid_size(n))
    if kind == "uniform":
        return even
    angle, series = even * (math.pi / 2), np.ones(len(even))
    for term in range(_SINE_TERMS, 0, -1):
        series = 1 - series * (angle * angle) / (2 * term * (2 * term + 1))
    return np.square(angle * series)


def _best_member(members: Floats, n: int, ones: int) -> int:
    """It is next to the frequency of ones. Decimal logarithms are correctly rounded, so every machine agrees."""

    def log_likelihood(index: int) -> Decimal:
        coin = Decimal(members[index])
        return ones * coin.ln() + (n - ones) * (1 - coin).ln()

    above = min(int(np.searchsorted(members, ones / n)), len(members) - 1)
    with localcontext(Context(prec=40)):
        return max(max(above - 1, 0), above, key=log_likelihood)


def _type_weights(coins: tuple[float, ...], n: int) -> Floats:
    """For each number of ones, the highest chance that any member gives it."""
    weights = np.full(n + 1, math.ldexp(1, -_FLOOR_BITS))
    reach = 18 * (math.isqrt(n) + 1)  # by Hoeffding's inequality, everything further out is under the floor
    for coin in coins:
        centre, odds = int(n * coin), coin / (1 - coin)
        start, stop = max(centre - reach, 0), min(centre + reach, n)
        ones = np.arange(start, stop)
        rises = (n - ones) / (ones + 1) * odds
        down, up = (1 / rises[: centre - start][::-1]).cumprod(), rises[centre - start :].cumprod()
        chances = np.concatenate([down[::-1], [1.0], up])
        weights[start : stop + 1] = np.maximum(weights[start : stop + 1], chances / chances.cumsum()[-1])
    return weights


def _restore_floored_bits(meter: Meter, best_bits: float, n: int, ones: int) -> None:
    """Data far from every member is coded at the floor, which is shorter than NML's ideal length."""
    arrangements = float(log_rising(n - ones + 1, ones) - log_gamma(ones + 1))
    shortfall = max(0.0, best_bits - arrangements - _FLOOR_BITS)
    meter.ideal_bits += shortfall
    if meter.costs is not None:
        meter.costs[0] += shortfall


class CoinMethod(Method):
    def describe(self, recipe: Reader) -> str:
        kind = _read_kind(recipe)
        return f"two-part {kind}" if kind in theory.GRIDS else f"{kind} of {recipe.byte() + 1} coins"

    def memory(self, recipe: Reader, size: int) -> int:
        return counted.memory(size, BITS)

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        common.check_size(8 * size, counted.MOST_SYMBOLS)
        kind, bits = _read_kind(body), np.zeros(8 * size, np.uint8)
        CoinCode(kind, () if kind in theory.GRIDS else _read_class(body)).code(Decoder(body.rest()), bits)
        return BITS.restore(bits)


def _read_kind(recipe: Reader) -> str:
    return _KINDS[recipe.choice(len(_KINDS), "code for coins number")]


def _read_class(recipe: Reader) -> tuple[float, ...]:
    try:
        return settle(np.frombuffer(recipe.take(8 * (recipe.byte() + 1)), "<f8"))
    except ValueError as error:
        raise DamagedError(f"a block names an impossible class: {error}") from None


METHOD = CoinMethod()
