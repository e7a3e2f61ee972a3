"""Find a block's samples: by the caller's hint, by the file's header, or by guessing."""

import re
from dataclasses import replace
from typing import Final

import numpy as np

from nmlzip.detect.samples.guess import guess_channels, guess_type
from nmlzip.detect.samples.headers import Stated, read_header, stated_array
from nmlzip.detect.samples.rows import find_grid
from nmlzip.methods.shared.geometry import SampleRange
from nmlzip.methods.shared.samples import Samples
from nmlzip.models.cutting import HEAD_SIZE, Block
from nmlzip.models.options import Options

_TEXT: Final = re.compile(rb"[\t\n\r -~]{80,}")  # a header in words, as in FITS, is better left to the byte model


def settle_hints(options: Options) -> Options:
    """Check `dtype` and `shape`, and spell the type as NumPy does."""
    if options.dtype is None:
        if options.shape is not None:
            raise ValueError("a shape needs a dtype too, such as uint8")
        return options
    try:
        dtype = np.dtype(options.dtype).str
    except (TypeError, SyntaxError, ValueError):
        raise ValueError(f"{options.dtype!r} is not a NumPy type; try int16 or '>f4'") from None
    if not stated_array(dtype, ()).type.is_valid:
        raise ValueError(f"the dtype must be an integer or float of at most 8 bytes, not {options.dtype}")
    if options.shape is not None and any(length < 0 for length in options.shape):
        raise ValueError(f"a shape cannot have a negative length: {options.shape}")
    return replace(options, dtype=dtype)


def _within(block: Block, stated: Stated) -> SampleRange | None:
    """The part of the stated samples that this block holds, from its first whole frame."""
    start, stop = stated.start - block.offset, min(stated.stop - block.offset, len(block.data))
    if start < 0:
        start %= stated.type.width * (stated.grid.channels if stated.grid else 1)
    stop -= (stop - start) % stated.type.width
    if stop <= start:
        return None
    data = block.data[start:stop]
    grid = stated.grid or find_grid(data, stated.type, guess_channels(Samples(data, stated.type)))
    return SampleRange(start, stop, stated.type, grid, True)


def stated_samples(block: Block, options: Options) -> SampleRange | None:
    """Those that the caller or a header states."""
    if options.dtype is not None:
        return _within(block, stated_array(options.dtype, options.shape or ()))
    stated = read_header(block.head) if block.offset else read_header(block.data[:HEAD_SIZE].tobytes(), block.data.data)
    return stated and _within(block, stated)


def find_samples(block: Block, options: Options) -> SampleRange | None:
    return stated_samples(block, options) or (guess_samples(block) if options.dtype is None else None)


def guess_samples(block: Block) -> SampleRange | None:
    if (guess := guess_type(block.data)) is None:
        return None
    text = _TEXT.match(block.data.data) if guess.type.width > 1 else None
    start = guess.start + (text.end() // guess.type.width * guess.type.width if text else 0)
    data = block.data[start:]
    stop = len(block.data) - len(data) % guess.type.width
    if stop <= start:
        return None
    return SampleRange(start, stop, guess.type, find_grid(data, guess.type, guess.channels), False)
