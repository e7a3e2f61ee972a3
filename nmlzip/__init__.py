"""A lossless compressor that can account for every bit.

`compress`, `decompress`, `open`, `Compressor` and `Decompressor` work as `lzma`'s do. `report` sets a real bitstream
beside the theory, and `code_length` and `symbol_costs` score a sequence without writing one.
"""

from typing import TYPE_CHECKING

from nmlzip.errors import NMLZipError
from nmlzip.integrations import fsspec as _fsspec
from nmlzip.lazy import exports
from nmlzip.version import __version__

if TYPE_CHECKING:
    from nmlzip.api import Compressor, Decompressor, NMLZipFile, compress, decompress, open, train
    from nmlzip.exact.mixture import Mixture
    from nmlzip.models.reference import Reference
    from nmlzip.reporting.distances import distances
    from nmlzip.reporting.entry import report
    from nmlzip.reporting.lengths import code_length, symbol_costs
    from nmlzip.reporting.result import Report
    from nmlzip.reporting.rows import Row

__all__ = [
    "Compressor",
    "Decompressor",
    "Mixture",
    "NMLZipError",
    "NMLZipFile",
    "Reference",
    "Report",
    "Row",
    "__version__",
    "code_length",
    "compress",
    "decompress",
    "distances",
    "open",
    "report",
    "symbol_costs",
    "theory",
    "train",
]

# Names load on first use, so that importing the package, as `nmlzip --help` does, costs nothing.
__getattr__ = exports(
    __name__,
    {
        "api": "Compressor Decompressor NMLZipFile compress decompress open train",
        "models.reference": "Reference",
        "exact.mixture": "Mixture",
        "reporting.distances": "distances",
        "reporting.entry": "report",
        "reporting.lengths": "code_length symbol_costs",
        "reporting.result": "Report",
        "reporting.rows": "Row",
        "theory": "",
    },
)

_fsspec.register()


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
