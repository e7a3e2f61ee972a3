"""The numcodecs codec `nmlzip`, which numcodecs finds through an entry point. Zarr's format 2 uses it."""

from typing import Any

from numcodecs.abc import Codec
from numcodecs.compat import ensure_ndarray, ndarray_copy

from nmlzip.api import compress, decompress
from nmlzip.api.arguments import choose_options
from nmlzip.models.options import DEFAULT_LEVEL, DEFAULT_MODEL


class NMLZip(Codec):
    """Each buffer becomes one `.nml` stream. An array's dtype and shape go to the signal models."""

    codec_id = "nmlzip"

    def __init__(self, level: int = DEFAULT_LEVEL, model: str = DEFAULT_MODEL, order: int | None = None) -> None:
        checked = choose_options(level=level, model=model, order=order)  # plain values, which JSON can hold
        self.level, self.model, self.order = checked.level, checked.model, None if order is None else checked.order

    def encode(self, buf: Any) -> bytes:
        if (array := ensure_ndarray(buf)).flags.fnc:  # codecs keep the order of memory
            buf = array.T
        return compress(buf, level=self.level, model=self.model, order=self.order)

    def decode(self, buf: Any, out: Any = None) -> Any:
        return ndarray_copy(decompress(buf), out)
