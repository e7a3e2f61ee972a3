"""A lossless compressor that can account for every bit.

`compress`, `decompress`, `open`, `Compressor` and `Decompressor` work as `lzma`'s do. `report` sets a real bitstream
beside the theory, and `code_length` scores a sequence without writing one.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nmlzip.errors import NMLZipError
from nmlzip.integrations import fsspec as _fsspec
from nmlzip.version import __version__

if TYPE_CHECKING:
    from nmlzip import theory
    from nmlzip.api import Compressor, Decompressor, NMLZipFile, compress, decompress, open
    from nmlzip.models.code_length import code_length
    from nmlzip.reporting.measure import report
    from nmlzip.reporting.result import Report
    from nmlzip.reporting.rows import Row

__all__ = [
    "Compressor",
    "Decompressor",
    "NMLZipError",
    "NMLZipFile",
    "Report",
    "Row",
    "__version__",
    "code_length",
    "compress",
    "decompress",
    "open",
    "report",
    "theory",
]

# Names load on first use, so that importing the package, as `nmlzip --help` does, costs nothing.
_SUBMODULES = ("api", "theory")
_HOMES = {
    "Report": "nmlzip.reporting.result",
    "Row": "nmlzip.reporting.rows",
    "code_length": "nmlzip.models.code_length",
    "report": "nmlzip.reporting.measure",
}

_fsspec.register()


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"nmlzip.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'nmlzip' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES.get(name, "nmlzip.api")), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
