"""A body made of other methods' bodies, as the methods for parts and for DNA write it."""

from collections.abc import Collection, Sequence
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.fields import Reader, varint
from nmlzip.coding.meter import FLUSH_BITS, Meter
from nmlzip.errors import DamagedError
from nmlzip.models import registry
from nmlzip.models.base import RECIPE_PREFIX, Bytes, Coded
from nmlzip.models.registry import MethodId
from nmlzip.models.stored import store

_MOST_SECTIONS: Final = 1 << 14  # enough for the largest block, with a part for every 4 KiB
MEMORY_UNIT: Final = 1 << 20
_LARGEST_MEMORY: Final = (1 << 14) - 1  # in units: two bytes of a recipe
NUMBER_BYTES: Final = 4  # the longest varint in a section of numbers
MIXED_METHODS: Final = (MethodId.STORED, MethodId.MIXER, MethodId.ADDITIVE)  # what `mixed_section` may use
_TOO_SHORT_TO_MODEL: Final = 24
_SMALLEST_ADDITIVE: Final = 1 << 16  # less data is soon done anyway, and gains much from the mixer's starting weights


class Section(NamedTuple):
    size: int
    coded: Coded
    meter: Meter | None


def pack_numbers(numbers: NDArray[np.integer]) -> Bytes:
    """Numbers below 2**28 as varints, one after another."""
    remainders = numbers.astype(np.uint32)[:, None] >> np.arange(0, 7 * NUMBER_BYTES, 7, dtype=np.uint32)
    digits = remainders.astype(np.uint8) & 0x7F
    is_used = remainders != 0
    is_used[:, 0] = True
    digits[:, :-1] |= is_used[:, 1:].view(np.uint8) << 7
    return np.asarray(digits[is_used])


def unpack_numbers(packed: Bytes, most: int) -> NDArray[np.int64]:
    """The inverse of `pack_numbers`, for untrusted bytes that may hold `most` numbers."""
    is_last = packed < 0x80
    if np.count_nonzero(is_last) > most or not is_last[-1:].all():
        raise DamagedError("a block's table is too long, or ends inside a number")
    ends = np.flatnonzero(is_last)
    widths = np.diff(ends, prepend=-1)
    numbers = packed[ends].astype(np.int64)
    if widths.max(initial=0) > NUMBER_BYTES:
        raise DamagedError("a number in a block's table is out of range")
    for back in range(1, NUMBER_BYTES):
        longer = np.flatnonzero(widths > back)
        numbers[longer] = numbers[longer] << 7 | packed[ends[longer] - back] & 0x7F
    return numbers


def meter_like(meter: Meter | None, size: int) -> Meter | None:
    """A new meter for `size` bytes that records what `meter` does."""
    return meter and Meter(None if meter.costs is None else np.zeros(size))


def add_totals(meter: Meter, inner: Meter) -> None:
    """Count one more bitstream in `meter`. Its flush goes into Q, since `overhead_bound` allows for only one."""
    meter.ideal_bits += inner.ideal_bits
    meter.quantised_bits += inner.quantised_bits
    meter.quantisation_bound += inner.quantisation_bound + FLUSH_BITS * bool(meter.intervals and inner.intervals)
    meter.intervals += inner.intervals


def stored_section(data: Bytes, meter: Meter | None) -> Section:
    """`meter` only says what to measure, here and below; each section has a meter of its own."""
    own = meter_like(meter, len(data))
    if own is not None:
        own.ideal_bits = own.quantised_bits = 8.0 * len(data)
        if own.costs is not None:
            own.costs[:] = 8
    return Section(len(data), store(data), own)


def or_stored(section: Section, data: Bytes) -> Section:
    return section if section.coded.size < len(data) else stored_section(data, section.meter)


def mixed_section(data: Bytes, level: int, meter: Meter | None) -> Section:
    """The data through the context mixer or the additive coder, or stored if that is no longer."""
    if len(data) < _TOO_SHORT_TO_MODEL:
        return stored_section(data, meter)
    own, coded = meter_like(meter, len(data)), None
    if _may_add(level, len(data)):
        from nmlzip.models.additive.method import encode_additive

        coded = encode_additive(data, own)
    if coded is None:
        from nmlzip.models.mixer.method import encode_mixed

        coded = encode_mixed(data, level, own)
    return or_stored(Section(len(data), coded, own), data)


def mixed_memory(level: int, size: int) -> int:
    """The most that `mixed_section` allocates."""
    from nmlzip.models.mixer.method import mixer_memory

    if not _may_add(level, size):
        return mixer_memory(level, size)
    from nmlzip.models.additive.method import additive_memory

    return max(mixer_memory(level, size), additive_memory(size))


def _may_add(level: int, size: int) -> bool:
    return level == 1 and size >= _SMALLEST_ADDITIVE


def _memory(method: int, body: bytes, size: int) -> int:
    return registry.method(method).memory(Reader(body[:RECIPE_PREFIX]), size)


def bundle(sections: Sequence[Section]) -> tuple[bytes, bytes]:
    """The sections' directory and recipes, and their payloads."""
    needed = max(_memory(coded.method, coded.recipe + coded.payload[:RECIPE_PREFIX], n) for n, coded, _ in sections)
    # The margin lets a later decoder need a little more than this one, and still read the body.
    fields = [varint((needed + needed // 8) // MEMORY_UNIT + 2), varint(len(sections))]
    for size, coded, _ in sections:
        fields += bytes([coded.method]), varint(size)
        if coded.method != MethodId.STORED:
            fields += varint(len(coded.payload)), varint(len(coded.recipe)), coded.recipe
    return b"".join(fields), b"".join(section.coded.payload for section in sections)


def declared_memory(recipe: Reader) -> int:
    """The most that decoding any one section of a bundle may take."""
    return recipe.varint(_LARGEST_MEMORY) * MEMORY_UNIT


def unbundle(body: Reader, methods: Collection[int], room: int) -> list[Bytes]:
    """Decode the sections, which may use only `methods`, and hold `room` bytes between them."""
    memory = declared_memory(body)
    directory = []
    for _ in range(body.varint(_MOST_SECTIONS)):
        method, size = body.byte(), body.varint(room)
        room -= size
        registry.method(method)  # an unknown method calls for a newer nmlzip, and is not damage
        if method not in methods:
            raise DamagedError("a block holds a section of a kind that it may not")
        if method == MethodId.STORED:
            directory.append((method, size, size, b""))
        elif size:
            directory.append((method, size, body.varint(size), bytes(body.take(body.varint(size)))))
        else:
            raise DamagedError("a block holds an empty section that is not stored")
    decoded = []
    for method, size, payload_size, recipe in directory:
        inner = recipe + body.take(payload_size)
        if _memory(method, inner, size) > memory:
            raise DamagedError("a section needs more memory than its block declares")
        decoded.append(registry.method(method).decode(Reader(inner), size).copy())  # a view may pin the tables
    return decoded
