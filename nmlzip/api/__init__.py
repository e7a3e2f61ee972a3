"""The Python interfaces: buffers, file objects and incremental coders over the container."""

from typing import TYPE_CHECKING

from nmlzip.lazy import exports

if TYPE_CHECKING:
    from nmlzip.api.files import NMLZipFile
    from nmlzip.api.incremental import Compressor, Decompressor
    from nmlzip.api.listing import Listing, inspect
    from nmlzip.api.opening import open
    from nmlzip.api.recovery import Lost, Unchecked, recover
    from nmlzip.api.training import train
    from nmlzip.api.whole import Sizes, compress, compress_stream, decompress, decompress_stream

__all__ = [
    "Compressor",
    "Decompressor",
    "Listing",
    "Lost",
    "NMLZipFile",
    "Sizes",
    "Unchecked",
    "compress",
    "compress_stream",
    "decompress",
    "decompress_stream",
    "inspect",
    "open",
    "recover",
    "train",
]

__getattr__ = exports(
    __name__,
    {
        "files": "NMLZipFile",
        "incremental": "Compressor Decompressor",
        "listing": "Listing inspect",
        "opening": "open",
        "recovery": "Lost Unchecked recover",
        "training": "train",
        "whole": "Sizes compress compress_stream decompress decompress_stream",
    },
)
