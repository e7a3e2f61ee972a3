"""Some bytes and their code, with the fallback that every model has: to store them."""

from typing import NamedTuple

from nmlzip.coding.meter import Meter, meter_like
from nmlzip.methods.base import Bytes, Coded
from nmlzip.methods.registry import MethodId


class Part(NamedTuple):
    size: int
    coded: Coded
    meter: Meter | None


def stored_part(data: Bytes, meter: Meter | None) -> Part:
    """`meter` only says what to measure, here and wherever a part is made: each has a meter of its own."""
    own = meter_like(meter, len(data))
    if own is not None:
        own.ideal_bits = own.quantised_bits = 8.0 * len(data)
        if own.costs is not None:
            own.costs[:] = 8
    return Part(len(data), Coded(MethodId.STORED, b"", data.tobytes()), own)


def or_stored(part: Part, data: Bytes) -> Part:
    return part if part.coded.size < len(data) else stored_part(data, part.meter)
