"""Estimators above order 2 on a block that is too long for method 1, which the default model may have in hand.

If the contexts are few, their counts take little memory at any length, and one code runs through the block. Otherwise
the block is cut into runs of the length that method 1 allows, each with a code of its own.
"""

from collections.abc import Sequence
from typing import Final

import numpy as np

from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import add_totals, meter_like
from nmlzip.errors import DamagedError, UnsupportedError
from nmlzip.exact import alphabets
from nmlzip.exact.alphabets import Alphabet
from nmlzip.exact.estimators.model import Code, read_code
from nmlzip.exact.forms import Form, in_form
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Method, Salvaged, SideInputs
from nmlzip.methods.registry import MethodId
from nmlzip.methods.shared.bundle import Bundle, declared_memory, read_bundle, write_bundle
from nmlzip.methods.shared.part import Part

_CONTEXT_BITS: Final = 16  # as at order 2 on bytes


def has_few_contexts(order: int, alphabet: Alphabet) -> bool:
    return order * alphabet.symbol_bits <= _CONTEXT_BITS


def as_one_run(part: Part) -> Part:
    """A body of method 1, whatever its length."""
    return part._replace(coded=in_form(Form.ONE_RUN, part.coded.recipe, part.coded.payload))


def join_runs(runs: Sequence[Part]) -> Part:
    size, start = sum(run.size for run in runs), 0
    meter = meter_like(runs[0].meter, size)
    for run in runs:
        if meter is not None and run.meter is not None:
            add_totals(meter, run.meter)
            if meter.costs is not None:
                meter.costs[start : start + run.size] = run.meter.costs
        start += run.size
    return Part(size, in_form(Form.RUNS, *write_bundle(runs)), meter)


def _checked(first_byte: int, alphabet: Alphabet) -> Code:
    code = read_code(first_byte, alphabet)
    if alphabet.shift or not has_few_contexts(code.order, alphabet):
        raise UnsupportedError(f"model {code} on a long block")
    return code


class OneRun(Method):
    def describe(self, recipe: Reader) -> str:
        return str(_checked(recipe.byte(), alphabets.peek_alphabet(recipe)))

    def memory(self, recipe: Reader, size: int) -> int:
        return _checked(recipe.byte(), alphabets.peek_alphabet(recipe)).memory(size)

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        return _checked(body.byte(), alphabets.read_alphabet(body)).decode(body.rest(), size)


def _read_runs(body: Reader, size: int) -> Bundle:
    bundle = read_bundle(body, (MethodId.STORED, MethodId.ESTIMATOR), size)
    if sum(entry.size for entry in bundle.entries) != size or body.rest():
        raise DamagedError("a block's runs do not fill it")
    return bundle


class Runs(Method):
    def describe(self, recipe: Reader) -> str:
        return "estimators in runs"

    def memory(self, recipe: Reader, size: int) -> int:
        return 2 * size + declared_memory(recipe)

    def undeclared_memory(self, body: Reader, size: int) -> int:
        return _read_runs(body, size).survey()[0]

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        return np.concatenate(_read_runs(body, size).decode(side))

    def salvage(self, body: bytes, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Salvaged:
        return Salvaged(*map(np.concatenate, zip(*_read_runs(Reader(body), size).salvage(side), strict=True)))


ONE_RUN = OneRun()
RUNS = Runs()
