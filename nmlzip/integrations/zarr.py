"""The Zarr 3 codec `nmlzip`, which Zarr finds through an entry point."""

import asyncio
import math
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from zarr.abc.buffer import Buffer
from zarr.abc.codec import BytesBytesCodec
from zarr.core.array_spec import ArraySpec

from nmlzip.api import compress, decompress
from nmlzip.api.arguments import choose_options
from nmlzip.integrations.byte_order import with_likely_order
from nmlzip.models.options import DEFAULT_LEVEL, DEFAULT_MODEL


@dataclass(frozen=True)
class NMLZipCodec(BytesBytesCodec):
    """Each chunk becomes one `.nml` stream. Its dtype and shape go to the signal models."""

    is_fixed_size = False

    level: int = DEFAULT_LEVEL
    model: str = DEFAULT_MODEL
    order: int | None = None

    def __post_init__(self) -> None:
        checked = choose_options(**asdict(self))
        for name, given in asdict(self).items():
            if given is not None:  # as plain values, which JSON can hold
                object.__setattr__(self, name, getattr(checked, name))

    def evolve_from_array_spec(self, array_spec: ArraySpec) -> Self:
        """Zarr calls this as it makes an array, inside shards too: the moment to refuse a model for its type."""
        choose_options(np.zeros(1, array_spec.dtype.to_native_dtype()), **asdict(self))
        return self

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return cls(**data.get("configuration", {}))

    def to_dict(self) -> dict[str, Any]:
        return {"name": "nmlzip", "configuration": asdict(self)}

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError  # how a codec tells Zarr that the size varies

    async def _encode_single(self, chunk_bytes: Buffer, chunk_spec: ArraySpec) -> Buffer:
        data = chunk_bytes.as_numpy_array()
        # Zarr does not say which byte order its serialiser chose. A wrong hint only costs size.
        dtype = chunk_spec.dtype.to_native_dtype()
        is_plain = not dtype.hasobject and data.nbytes == math.prod(chunk_spec.shape) * dtype.itemsize
        chunk = with_likely_order(data, dtype).reshape(chunk_spec.shape) if is_plain else data.data
        return chunk_spec.prototype.buffer.from_bytes(await asyncio.to_thread(compress, chunk, **asdict(self)))

    async def _decode_single(self, chunk_bytes: Buffer, chunk_spec: ArraySpec) -> Buffer:
        data = await asyncio.to_thread(decompress, chunk_bytes.as_numpy_array())
        return chunk_spec.prototype.buffer.from_bytes(data)
