"""Read rows of a model's tensors, a few at a time, so that the float weights are never all in memory."""

import json
import math
from pathlib import Path
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.lm.architecture import LanguageModelError

_DTYPES: Final = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class _Tensor(NamedTuple):
    path: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]


class Tensors:
    """Those of every safetensors file in a folder. The library checks each file, but has no bfloat16 for NumPy."""

    def __init__(self, folder: Path) -> None:
        from safetensors import SafetensorError, safe_open

        self._folder = folder
        self._tensors: dict[str, _Tensor] = {}
        for path in sorted(folder.glob("model*.safetensors")):
            try:
                with safe_open(path, "numpy") as checked:
                    names = checked.keys()
            except SafetensorError as error:
                raise LanguageModelError(f"{path} is damaged or incomplete: {error}") from None
            with path.open("rb") as file:
                header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
                for name in names:
                    offset = file.tell() + header[name]["data_offsets"][0]
                    self._tensors[name] = _Tensor(path, offset, header[name]["dtype"], tuple(header[name]["shape"]))
        if not self._tensors:
            raise LanguageModelError(f"the language model in {folder} has no model.safetensors")

    def check(self, name: str, *shape: int) -> None:
        model = f"the language model in {self._folder}"
        if (tensor := self._tensors.get(name)) is None:
            raise LanguageModelError(f"{model} has no tensor {name}")
        if tensor.shape != shape:
            raise LanguageModelError(f"in {model}, {name} has the shape {tensor.shape}, and config.json says {shape}")
        if tensor.dtype not in _DTYPES:
            raise LanguageModelError(f"in {model}, {name} is {tensor.dtype}; nmlzip reads {', '.join(_DTYPES)}")

    def rows(self, name: str, start: int, stop: int) -> NDArray[np.float32]:
        path, offset, kind, shape = self._tensors[name]
        dtype, width = np.dtype(_DTYPES[kind]), math.prod(shape[1:])
        values = np.fromfile(path, dtype, (stop - start) * width, offset=offset + start * width * dtype.itemsize)
        floats = np.left_shift(values, 16, dtype=np.uint32).view(np.float32) if kind == "BF16" else values
        return floats.astype(np.float32, copy=False).reshape(stop - start, width)
