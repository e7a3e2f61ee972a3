"""One block at a time: the jobs that workers run, and what a body says that its job needs."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Final, NamedTuple
from zlib import crc32

from nmlzip.coding.fields import Reader
from nmlzip.container.header import MAGIC, Header, largest_body
from nmlzip.errors import DamagedError, LimitError, WrongReferenceError
from nmlzip.methods import registry as methods
from nmlzip.methods.base import RECIPE_PREFIX, Bytes, Coded, Draft, Ranges, Salvaged, Share, SideInputs
from nmlzip.models import registry
from nmlzip.models.cutting import Block
from nmlzip.models.options import LMChoice, Options

if TYPE_CHECKING:
    from nmlzip.methods.mixer.live import LiveMixer
    from nmlzip.models.reference import Reference

# A body that holds the magic, such as a stored .nml file, has 1 added to each byte,
# so that recovery never mistakes the frames inside it for those of the stream.
_SHIFT: Final = bytes([*range(1, 256), 0])
_UNSHIFT: Final = bytes([255, *range(255)])
_WIPED: Final = bytes(16)


class Encoded(NamedTuple):
    """A block that is ready for its frame."""

    method: int
    size: int
    checksum: int
    shifted: bool
    body: bytes
    is_whole: bool = False


def for_frame(data: Bytes, coded: Coded, *, may_shift: bool = True) -> Encoded:
    body = coded.recipe + coded.payload
    shifted = may_shift and MAGIC in body
    return Encoded(coded.method, len(data), crc32(data.data), shifted, body.translate(_SHIFT) if shifted else body)


def for_worker(options: Options) -> Options:
    """A worker may be on another machine, and finds what it needs of a reference in its block."""
    return options if options.given is None else replace(options, given=None)


def encode_block(block: Block, options: Options) -> Encoded:
    coded = registry.model(options.model).encode(block, options)
    if coded.size > largest_body(len(block.data)):
        raise LimitError(f"model {options.model} expands a block by more than the format allows")
    return for_frame(block.data, coded)._replace(is_whole=block.is_whole)


def encoding_memory(options: Options, size: int, growth: int = 0) -> int:
    """The model's tables, with the block, its body and the next block being gathered."""
    return registry.model(options.model).encoding_memory(options, size + growth) + 3 * size


class Supplies(NamedTuple):
    """What the caller gives a decoder besides the file."""

    predictor: Any = None
    reference: "Reference | None" = None
    lm: LMChoice | None = None

    def reference_for(self, header: Header) -> "Reference | None":
        """None if the block names none."""
        if (number := header.extras.reference) is None:
            return None
        if self.reference is None or self.reference.number != number:
            raise WrongReferenceError(number, self.reference.number if self.reference else None)
        return self.reference

    def side_inputs(self, header: Header, body: bytes) -> SideInputs:
        reference = self.reference_for(header)
        ranges = reference and methods.method(header.method).primer(_reader(header, body), header.size)
        return SideInputs(self.predictor, reference.primer(ranges) if reference and ranges else None, self.lm)


def sources(header: Header, body: bytes) -> Ranges:
    """The ranges of its stream that a block copies from. The reference lies below 0."""
    offset, ranges = header.place.offset, methods.method(header.method).sources(_reader(header, body), header.size)
    return [(offset + start, offset + stop) for start, stop in ranges]


def checked(header: Header, data: Bytes) -> Bytes:
    if crc32(data.data) != header.checksum:
        suspect = ", or the predictor is not the one that wrote it" if header.method == methods.MethodId.OWN else ""
        raise DamagedError(f"a block fails its checksum{suspect}")
    return data


def decode_block(header: Header, body: bytes, side: SideInputs) -> Bytes | Draft:
    """A draft, and so not yet checked, if the block has `sources`."""
    method, body = methods.method(header.method), _unshifted(header, body)
    if method.sources(Reader(body), header.size):
        return method.draft(body, header.size, side, is_cut=False)
    return checked(header, method.decode(Reader(body), header.size, side))


class LiveBlock:
    """Decodes the frames of one live block, in their order."""

    def __init__(self) -> None:
        self._mixer: LiveMixer | None = None

    def decode(self, header: Header, body: bytes, side: SideInputs) -> Bytes:
        reader = _reader(header, body)
        if not header.is_light:
            from nmlzip.methods.mixer.live import LiveMixer

            self._mixer = LiveMixer.read(reader, header.extras.capacity, side.given)
        if (mixer := self._mixer) is None:
            raise DamagedError("a light frame follows no live block")
        return checked(header, mixer.decode(reader.rest(), header.size))


def is_cut(header: Header, body: bytes) -> bool:
    """Whether the body is short, or may be: after a crash, the unwritten end of a file reads as zeros."""
    return len(body) < header.body_size or body.endswith(_WIPED)


def salvage_block(header: Header, body: bytes, side: SideInputs) -> Bytes | Draft | Salvaged:
    """For a body that `is_cut`: the whole block if that passes its checksum after all, or else what can be read."""
    if len(body) == header.body_size:
        with suppress(DamagedError):
            return decode_block(header, body, side)
    if body.endswith(_WIPED):
        body = body.rstrip(b"\0")
    method, body = methods.method(header.method), _unshifted(header, body)
    if method.sources(Reader(body), header.size):
        return method.draft(body, header.size, side, is_cut=True)
    salvaged = method.salvage(body, header.size, side)
    return salvaged.data if crc32(salvaged.data.data) == header.checksum else salvaged


def salvaging_memory(header: Header) -> int:
    """Beyond `decoding_memory`: a second result, and masks."""
    return 4 * header.size + header.body_size


def decoding_memory(header: Header, body: bytes) -> int:
    """The method's tables, with two copies of the body and the block before. The body's start is enough."""
    buffers = 2 * header.body_size + header.size
    if header.is_light:
        return buffers
    size = header.extras.capacity or header.size
    return methods.method(header.method).memory(_reader(header, body[:RECIPE_PREFIX]), size) + buffers


def undeclared_memory(header: Header, body: bytes) -> int:
    """What the whole body shows to be needed beyond `decoding_memory`."""
    return methods.method(header.method).undeclared_memory(_reader(header, body), header.size)


def describe(header: Header, body: bytes) -> str:
    return methods.method(header.method).describe(_reader(header, body[:RECIPE_PREFIX]))


def shares(header: Header, body: bytes) -> list[Share]:
    if header.is_live:
        return [Share("flushed", header.size, header.body_size)]
    return methods.method(header.method).shares(_reader(header, body), header.size)


def _reader(header: Header, body: bytes) -> Reader:
    return Reader(_unshifted(header, body))


def _unshifted(header: Header, body: bytes) -> bytes:
    return body.translate(_UNSHIFT) if header.shifted else body
