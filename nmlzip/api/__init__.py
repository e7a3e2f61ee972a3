"""The Python interfaces: buffers, file objects and incremental coders over the container."""

from typing import TYPE_CHECKING

from nmlzip.lazy import exports

if TYPE_CHECKING:
    from nmlzip.api.files import NMLZipFile, open
    from nmlzip.api.incremental import Compressor, Decompressor
    from nmlzip.api.listing import Listing, inspect
    from nmlzip.api.recovery import Lost, recover
    from nmlzip.api.whole import Sizes, compress, compress_stream, decompress, decompress_stream

__all__ = [
    "Compressor",
    "Decompressor",
    "Listing",
    "Lost",
    "NMLZipFile",
    "Sizes",
    "compress",
    "compress_stream",
    "decompress",
    "decompress_stream",
    "inspect",
    "open",
    "recover",
]

__getattr__ = exports(
    __name__,
    {
        "files": "NMLZipFile open",
        "incremental": "Compressor Decompressor",
        "listing": "Listing inspect",
        "recovery": "Lost recover",
        "whole": "Sizes compress compress_stream decompress decompress_stream",
    },
)
