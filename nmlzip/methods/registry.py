"""Every method by its number. Modules load on first use."""

from enum import IntEnum
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Final, cast

from nmlzip.errors import UnsupportedError

if TYPE_CHECKING:
    from nmlzip.methods.base import Method


class MethodId(IntEnum):
    """The number in a block's header. These are part of the format."""

    STORED = 0
    ESTIMATOR = 1
    OLD_MIXER = 2
    PARTS = 3
    NML = 4
    TWO_PART = 5
    COINS = 6
    CTW = 7
    AR = 8
    SAMPLES = 9
    DNA = 10
    OWN = 11
    ADDITIVE = 12
    AR_INTERCEPT = 13
    FEW_SYMBOLS = 14
    MIXER = 15
    LAYOUT = 16
    PACKED = 17
    RECORDS = 18
    LM = 19


# What a part of a layout, or the contents of packed data, may be coded with.
PART_METHODS: Final = frozenset(
    MethodId[name] for name in ("STORED", "ADDITIVE", "MIXER", "SAMPLES", "DNA", "LAYOUT", "PACKED", "RECORDS")
)

METHODS: Final[dict[int, str]] = {
    MethodId.STORED: "methods.stored:METHOD",
    MethodId.ESTIMATOR: "exact.estimators.model:METHOD",
    MethodId.OLD_MIXER: "methods.legacy.mixer.method:METHOD",
    MethodId.PARTS: "methods.legacy.parts:METHOD",
    MethodId.NML: "exact.memoryless.counted:NML_METHOD",
    MethodId.TWO_PART: "exact.memoryless.counted:TWO_PART_METHOD",
    MethodId.COINS: "exact.memoryless.coins:METHOD",
    MethodId.CTW: "exact.ctw.model:METHOD",
    MethodId.AR: "exact.ar.method:METHOD",
    MethodId.SAMPLES: "methods.samples.method:METHOD",
    MethodId.DNA: "methods.dna.method:METHOD",
    MethodId.OWN: "exact.own:METHOD",
    MethodId.AR_INTERCEPT: "exact.ar.method:WITH_INTERCEPT",
    MethodId.FEW_SYMBOLS: "exact.forms:METHOD",
    MethodId.ADDITIVE: "methods.additive.method:METHOD",
    MethodId.MIXER: "methods.mixer.method:METHOD",
    MethodId.LAYOUT: "methods.layout.method:METHOD",
    MethodId.PACKED: "methods.packed.method:METHOD",
    MethodId.RECORDS: "methods.records.method:METHOD",
    MethodId.LM: "lm.method:METHOD",
}


@cache
def method(number: int) -> "Method":
    if number not in METHODS:
        raise UnsupportedError(f"model number {number}")
    return cast("Method", resolve_name(f"nmlzip.{METHODS[number]}"))
