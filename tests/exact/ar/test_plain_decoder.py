import zlib

import numpy as np
import pytest

import nmlzip
from nmlzip.methods.registry import MethodId
from tests.exact.ar.plain_decoder import decode_autoregression
from tests.exact.support import frozen_frames
from tests.methods.samples.sources import autoregressive
from tests.safety.forging import split
from tests.safety.samples import npy, wav

CASES = {
    "stereo between other bytes": (wav(150) + b"LIST", 4),
    "clipped bytes": (npy((autoregressive(400, [1.6, -0.9], 12) + 128).clip(0, 255).astype("u1")), 2),
    "wide": (npy(autoregressive(200, [0.9], 1e5).astype(">i4")), 32),
    "a click after silence": (npy(np.append(np.zeros(200), [-32768, 32767, 5]).astype("<i2")), 0),
}


@pytest.mark.parametrize("name", CASES)
def test_the_format_page_is_enough_to_decode(name):
    data, order = CASES[name]
    (frame,) = split(nmlzip.compress(data, model="ar", order=order))
    assert frame.header.method == MethodId.AR_INTERCEPT
    assert decode_autoregression(13, frame.body, len(data)) == data


@pytest.mark.parametrize("method", [MethodId.AR, MethodId.AR_INTERCEPT])
def test_it_reads_the_frozen_files(method):
    for header, body in frozen_frames(method):
        assert zlib.crc32(decode_autoregression(method, body, header.size)) == header.checksum
