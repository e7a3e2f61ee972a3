"""The Bayes mixture of any predictors. It is never more than `-log w` bits longer than a member of prior weight `w`."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Final

import numpy as np

from nmlzip.coding.coder import PRECISION
from nmlzip.coding.meter import Meter
from nmlzip.exact import common
from nmlzip.methods.base import Coded
from nmlzip.models.base import Account
from nmlzip.theory import counts
from nmlzip.theory.special import Floats, log_sum

_FLOOR: Final = 2.0**-PRECISION  # for a symbol that a member calls impossible, as when the member codes alone
_GUARANTEE: Final = "against each member of the mixture, the regret is at most -log of that member's prior weight"


class Mixture:
    """A `predictor=` that mixes others: `Mixture([First, Second], prior=[3, 1])`. Without a prior they weigh alike.

    Each member is a class or function that makes a predictor, and all must have the same alphabet.
    """

    def __init__(self, predictors: Iterable[Callable[[], Any]], prior: Iterable[float] | None = None) -> None:
        self.predictors = tuple(predictors)
        self.prior = (1.0,) * len(self.predictors) if prior is None else tuple(map(float, prior))
        if not self.predictors:
            raise ValueError("a mixture needs one or more predictors")
        if not all(map(callable, self.predictors)):
            raise TypeError("each predictor must make a new model when called: pass the class, not an instance")
        if len(self.prior) != len(self.predictors) or not all(0 < weight < math.inf for weight in self.prior):
            raise ValueError(f"the prior needs one weight above 0 for each of the {len(self.predictors)} predictors")

    def __call__(self) -> "Posterior":
        return Posterior([make() for make in self.predictors], self.prior)


class Posterior:
    """A mixture as it learns. Its arithmetic is the same on every machine, so it is as portable as its members."""

    def __init__(self, members: Sequence[Any], prior: Sequence[float]) -> None:
        self._members, self._prior = members, prior
        # Each weight is a mantissa and an exponent, so a member that falls far behind can still come back.
        self._mantissas, exponents = np.frexp(prior)
        self._exponents = exponents.astype(np.int64)
        self._forecasts: Floats | None = None
        self._member_bits = np.zeros(len(members))

    def predict(self) -> Floats:
        weights = np.ldexp(self._mantissas, (self._exponents - self._exponents.max()).clip(-2000).astype(np.int32))
        return (weights[:, None] * self._forecast()).cumsum(axis=0)[-1]

    def update(self, symbol: int) -> None:
        chances, exponents = np.frexp(self._forecast()[:, symbol])
        self._member_bits -= np.log2(chances) + exponents
        self._mantissas, carries = np.frexp(self._mantissas * chances)
        self._exponents += exponents + carries
        self._forecasts = None
        for member in self._members:
            member.update(symbol)

    def account(self, coded: Coded, meter: Meter) -> Account:
        """The length that the coder measured, against those of the members."""
        naming_bits = log_sum(np.log2(self._prior)) - np.log2(self._prior)
        best = int(self._member_bits.argmin())
        figures = float(self._member_bits[best]), float(naming_bits[best]), None
        account = common.bounded_account(coded, meter, _GUARANTEE, *figures, member_bits=self._member_bits.tolist())
        account.within_bound &= counts.within(meter.ideal_bits, float((self._member_bits + naming_bits).min()))
        return account

    def _forecast(self) -> Floats:
        if self._forecasts is None:
            rows = [np.asarray(member.predict(), np.float64) for member in self._members]
            if any(row.ndim != 1 or row.shape != rows[0].shape for row in rows):
                shapes = ", ".join(str(row.shape) for row in rows)
                raise ValueError(f"the members of a mixture must give flat lists of equally many weights, not {shapes}")
            weights = np.array(rows)
            highest = weights.max(axis=1, keepdims=True, initial=0)
            if not (weights.min(initial=0) >= 0 and ((highest > 0) & (highest < np.inf)).all()):
                raise ValueError("each member's predict() must give finite weights, none negative and not all 0")
            chances = _normalised(weights / highest)
            self._forecasts = chances if chances.all() else _normalised(np.where(chances > 0, chances, _FLOOR))
        return self._forecasts


def _normalised(rows: Floats) -> Floats:
    return rows / rows.cumsum(axis=1)[:, -1:]  # unlike `sum`, this adds in a fixed order
