"""constriction's own decoder, for the tests that take it as their reference. They skip where it is not installed."""

from functools import cache

import numpy as np
import pytest


@cache
def constriction():
    return pytest.importorskip("constriction", exc_type=ImportError)


def range_decoder(payload):
    return constriction().stream.queue.RangeDecoder(np.frombuffer(payload, "<u4").copy())


def decode_widths(decoder, widths):
    """Given shares that fill the rest of its range exactly, constriction adds one unit to each."""
    return int(decoder.decode(constriction().stream.model.Categorical(widths - 1.0, perfect=False)))
