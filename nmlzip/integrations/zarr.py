"""The Zarr 3 codec `nmlzip`, which Zarr finds through an entry point."""

import asyncio
import math
from dataclasses import asdict, dataclass
from typing import Any, Self

from zarr.abc.buffer import Buffer
from zarr.abc.codec import BytesBytesCodec
from zarr.core.array_spec import ArraySpec

from nmlzip.api import compress, decompress
from nmlzip.api.arguments import choose_options
from nmlzip.models.options import DEFAULT_LEVEL, DEFAULT_MODEL


@dataclass(frozen=True)
class NMLZipCodec(BytesBytesCodec):
    """Each chunk becomes one `.nml` stream. Its dtype and shape go to the signal models."""

    is_fixed_size = False

    level: int = DEFAULT_LEVEL
    model: str = DEFAULT_MODEL
    order: int | None = None

    def __post_init__(self) -> None:
        choose_options(**asdict(self))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return cls(**data.get("configuration", {}))

    def to_dict(self) -> dict[str, Any]:
        return {"name": "nmlzip", "configuration": asdict(self)}

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError  # how a codec tells Zarr that the size varies

    async def _encode_single(self, chunk_bytes: Buffer, chunk_spec: ArraySpec) -> Buffer:
        data = chunk_bytes.as_numpy_array()
        # Zarr serialises as little-endian unless told otherwise, and a wrong hint only costs size.
        dtype = chunk_spec.dtype.to_native_dtype()
        is_plain = not dtype.hasobject and data.nbytes == math.prod(chunk_spec.shape) * dtype.itemsize
        chunk = data.view(dtype.newbyteorder("<")).reshape(chunk_spec.shape) if is_plain else data.data
        return chunk_spec.prototype.buffer.from_bytes(await asyncio.to_thread(compress, chunk, **asdict(self)))

    async def _decode_single(self, chunk_bytes: Buffer, chunk_spec: ArraySpec) -> Buffer:
        data = await asyncio.to_thread(decompress, chunk_bytes.as_numpy_array())
        return chunk_spec.prototype.buffer.from_bytes(data)
