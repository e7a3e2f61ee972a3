"""Codes for bits from a finite class of coins: one that is given, or a grid over all coins."""

import math
from collections.abc import Iterable, Iterator, Sequence
from decimal import Context, Decimal, localcontext
from typing import Final, NamedTuple, TypeAlias

import numpy as np

from nmlzip.coding.coder import Decoder, Encoder
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.errors import DamagedError, NMLZipError
from nmlzip.exact import common
from nmlzip.exact.alphabets import BITS, Alphabet
from nmlzip.exact.forms import Form, in_form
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


Numbers: TypeAlias = tuple[float, ...]


class ImpossibleDataError(NMLZipError, ValueError):
    """No coin of the class can give the data, so it has no code."""


def settle(members: Iterable[float], prior: Iterable[float] | None = None) -> tuple[Numbers, Numbers | None]:
    """The coins in rising order, and their weights with the largest as 1, or None if all are equal."""
    coins = list(map(float, members))
    weights = [1.0] * len(coins) if prior is None else list(map(float, prior))
    if not 1 <= len(coins) <= MOST_MEMBERS or len(set(coins)) < len(coins):
        raise ValueError(f"a class needs from 1 to {MOST_MEMBERS} different coins")
    if not all(_MARGIN <= coin <= 1 - _MARGIN or coin in (0, 1) for coin in coins):
        raise ValueError(f"each coin's probability must be 0, 1, or between 0 and 1 and at least {_MARGIN} from both")
    if len(weights) != len(coins):
        raise ValueError(f"the prior needs one weight for each of the {len(coins)} coins, and has {len(weights)}")
    if not all(0 < weight < math.inf and weight / max(weights) >= _MARGIN for weight in weights):
        raise ValueError(f"each weight of a prior must be above 0, and at least {_MARGIN} of the largest")
    pairs = sorted((abs(coin), weight / max(weights)) for coin, weight in zip(coins, weights, strict=True))
    settled_coins, settled_prior = zip(*pairs, strict=True)
    return settled_coins, settled_prior if min(settled_prior) < 1 else None


class CoinCode(NamedTuple):
    kind: str  # one of the three codes for a class, or the grid of a two-part code
    coins: Numbers  # rising; empty for a grid
    prior: Numbers | None = None
    alphabet: Alphabet = BITS  # in a file always bits; a report may hold one toss in each byte

    @property
    def has_certain_coin(self) -> bool:
        return 0 in self.coins or 1 in self.coins

    def encode(self, data: Bytes, meter: Meter | None = None) -> Coded:
        encoder, recipe, bits = Encoder(meter), bytes([_KINDS.index(self.kind)]), self.alphabet.symbols(data)
        if self.coins:
            if theory.best_member_bits(self.coins, len(bits), int(np.count_nonzero(bits))) == math.inf:
                raise ImpossibleDataError("no coin of the class can give this data; add one between 0 and 1")
            recipe += bytes([len(self.coins) - 1]) + np.array(self.coins, "<f8").tobytes()
        self.code(encoder, bits)
        if self.prior is None and not self.has_certain_coin:
            return Coded(MethodId.COINS, recipe, encoder.finish())
        recipe += bytes([self.prior is not None]) + np.array(self.prior or (), "<f8").tobytes()
        return in_form(Form.WEIGHTED_COINS, recipe, encoder.finish())

    def code(self, coder: Coder, bits: Bytes) -> None:
        """Either direction. A decoder passes zeros, and finds them filled in."""
        n, ones, shift = len(bits), int(np.count_nonzero(bits)), self.alphabet.shift
        members = np.array(self.coins) if self.coins else _grid(self.kind, n)
        prior = np.ones(len(members)) if self.prior is None else np.array(self.prior)
        if self._sends_ones:
            ones = choose(coder, _type_weights(self.coins, n, prior if self.kind == "bayes" else None), ones)
            draw(coder, bits, np.array([n - ones, ones], np.int64), shift, removed=True)
        elif self.kind == "bayes":
            toss(coder, bits, shift, members, prior)
        else:
            best = choose(coder, prior, _best_member(members, self.prior, n, ones))
            if 0 < members[best] < 1:
                toss(coder, bits, shift, members[best : best + 1], np.ones(1))
            elif isinstance(coder, Decoder):
                bits[:] = members[best]

    @property
    def _sends_ones(self) -> bool:
        """The number of ones and then their places make the same mixture, and need no toss of probability 0."""
        return self.kind == "nml" or (self.kind == "bayes" and self.has_certain_coin)

    def account(self, data: Bytes, meter: Meter) -> Account:
        coded, n, ones = self.encode(data, meter), len(data) << self.alphabet.shift, int(np.bitwise_count(data).sum())
        if not self.coins:
            grid = _grid(self.kind, n)
            figures = counts.ml_bits(n, [ones, n - ones]), theory.grid_worst_regret(grid, n)
            guarantee = "the regret against the best of all coins is at most the grid's proven worst case"
            return common.bounded_account(coded, meter, guarantee, *figures, parametric_complexity(n, 2), order=0)
        lengths, complexity = theory.coin_bits(self.coins, n, ones), theory.class_complexity(self.coins, n)
        best_bits = float(lengths.min())
        if self._sends_ones:
            floored = best_bits if self.kind == "nml" else theory.bayes_bits(self.coins, n, ones, self.prior)
            _restore_floored_bits(meter, floored, n, ones)
        guarantee = "the regret against the best coin of the class is at most the code's proven worst case"
        if self.prior is not None:
            bound = float(theory.naming_bits(self.coins, self.prior)[lengths.argmin()])
            guarantee = "the regret against the best coin of the class is at most -log of that coin's prior weight"
        elif self.kind == "bayes":
            bound = theory.bayes_worst_regret(self.coins, n)
        else:
            bound = complexity if self.kind == "nml" else theory.two_part_regret(self.coins)
        has_prior = self.prior is not None
        return common.bounded_account(
            coded, meter, guarantee, best_bits, bound, complexity, order=0, has_prior=has_prior
        )


def _grid(kind: str, n: int) -> Floats:
    """`theory.coins.grid`, with a sine that is the same on every machine."""
    even = theory.grid("uniform", theory.grid_size(n))
    if kind == "uniform":
        return even
    angle, series = even * (math.pi / 2), np.ones(len(even))
    for term in range(_SINE_TERMS, 0, -1):
        series = 1 - series * (angle * angle) / (2 * term * (2 * term + 1))
    return np.square(angle * series)


def _best_member(members: Floats, prior: Numbers | None, n: int, ones: int) -> int:
    """The one that makes the two parts shortest. Decimal logarithms are correctly rounded, so every machine agrees."""

    def log_probability(index: int) -> Decimal:
        coin, weight = Decimal(members[index]), Decimal(1 if prior is None else prior[index])
        terms = (ones, coin), (n - ones, 1 - coin)
        return sum((times * chance.ln() for times, chance in terms if times), weight.ln())

    above = min(int(np.searchsorted(members, ones / n)), len(members) - 1)
    rivals: Sequence[int] = (max(above - 1, 0), above) if prior is None else range(len(members))
    with localcontext(Context(prec=40)):
        return max(rivals, key=log_probability)


def _type_weights(coins: Numbers, n: int, prior: Floats | None) -> Floats:
    """For each number of ones, the highest chance that any member gives it; with a prior, their mixture's chance."""
    weights, shares = np.zeros(n + 1), None if prior is None else prior / prior.cumsum()[-1]
    for index, (types, chances) in enumerate(_type_chances(coins, n)):
        if shares is None:
            weights[types] = np.maximum(weights[types], chances)
        else:
            weights[types] += shares[index] * chances
    return np.maximum(weights, math.ldexp(1, -_FLOOR_BITS))


def _type_chances(coins: Numbers, n: int) -> Iterator[tuple[slice, Floats]]:
    """For each coin, the numbers of ones that matter and their chances."""
    reach = 18 * (math.isqrt(n) + 1)  # by Hoeffding's inequality, everything further out is under the floor
    for coin in coins:
        centre = int(n * coin)
        if coin in (0, 1):
            yield slice(centre, centre + 1), np.ones(1)
            continue
        start, stop = max(centre - reach, 0), min(centre + reach, n)
        ones = np.arange(start, stop)
        rises = (n - ones) / (ones + 1) * (coin / (1 - coin))
        down, up = (1 / rises[: centre - start][::-1]).cumprod(), rises[centre - start :].cumprod()
        chances = np.concatenate([down[::-1], [1.0], up])
        yield slice(start, stop + 1), chances / chances.cumsum()[-1]


def _restore_floored_bits(meter: Meter, true_bits: float, n: int, ones: int) -> None:
    """Data far from every member is coded at the floor, which is shorter than its ideal length."""
    arrangements = float(log_rising(n - ones + 1, ones) - log_gamma(ones + 1))
    shortfall = max(0.0, true_bits - arrangements - _FLOOR_BITS)
    meter.ideal_bits += shortfall
    if meter.costs is not None:
        meter.costs[0] += shortfall


class CoinMethod(Method):
    """Method 6, or with `is_weighted` the form of method 14 that adds a prior and the coins 0 and 1."""

    def __init__(self, *, is_weighted: bool) -> None:
        self._is_weighted = is_weighted

    def describe(self, recipe: Reader) -> str:
        kind = self._read_kind(recipe)
        return f"two-part {kind}" if kind in theory.GRIDS else f"{kind} of {recipe.byte() + 1} coins"

    def memory(self, recipe: Reader, size: int) -> int:
        return counted.memory(size, BITS)

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        common.check_size(8 * size, counted.MOST_SYMBOLS)
        kind, bits = self._read_kind(body), np.zeros(8 * size, np.uint8)
        code = CoinCode(kind, ()) if kind in theory.GRIDS else self._read_class(kind, body)
        code.code(Decoder(body.rest()), bits)
        return BITS.restore(bits)

    def _read_kind(self, recipe: Reader) -> str:
        return _KINDS[recipe.choice(len(_KINDS) - self._is_weighted * len(theory.GRIDS), "code for coins number")]

    def _read_class(self, kind: str, recipe: Reader) -> CoinCode:
        length = 8 * (recipe.byte() + 1)
        coins, prior = np.frombuffer(recipe.take(length), "<f8"), None
        if self._is_weighted and recipe.choice(2, "kind of prior number"):
            prior = np.frombuffer(recipe.take(length), "<f8")
        try:
            code = CoinCode(kind, *settle(coins, prior))
        except ValueError as error:
            raise DamagedError(f"a block names an impossible class: {error}") from None
        if code.has_certain_coin and not self._is_weighted:
            raise DamagedError("a block names the coin 0 or 1, which its method does not have")
        return code


METHOD = CoinMethod(is_weighted=False)
WEIGHTED = CoinMethod(is_weighted=True)
