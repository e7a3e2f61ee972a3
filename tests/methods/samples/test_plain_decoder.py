import numpy as np
import pytest

from nmlzip.mix.levels import LEVELS
from nmlzip.mix.sample_recipes import encode_range
from tests.arrays import as_bytes
from tests.methods.samples.plain_decoder import decode_signal
from tests.methods.samples.sources import autoregressive, landscape, range_of


def with_holes(array, fill):
    return np.where(landscape(*array.shape, seed=9) > 0.6, fill, array).astype(array.dtype)


SIGNALS = {
    "stereo": (autoregressive(900, [0.3, 0.6], 900).reshape(-1, 2) * 3).astype(">i2"),
    "loud": np.append(np.zeros(99), autoregressive(500, [0.9], 1e7)).astype("<i4"),
    "clipped picture": (landscape(12, 24, 3) * 600 - 150).clip(0, 255).astype("u1"),
    "background": (landscape(4, 9, 30) * 99 - 55).clip(0).astype("u1"),
    "float volume": with_holes((landscape(5, 10, 12) - 0.5).astype("<f4"), np.nan),
    "doubles": np.sin(np.arange(500) / 9) * 1e-30,
    "decimals": with_holes((landscape(20, 25) * 40 - 20).round(1).astype(">f4"), -1e34),
    "near decimals": (landscape(500) * 1e4).round() * 0.001,
    "palette": np.exp((landscape(20, 30) * 30).round() / 7),
}


@pytest.mark.parametrize("level", [1, 6, 9])
@pytest.mark.parametrize("name", SIGNALS)
def test_the_format_page_is_enough_to_decode(name, level):
    array = SIGNALS[name]
    data = array.tobytes() + b"!"
    coded = encode_range(as_bytes(data), range_of(array), LEVELS[level].sampling)
    assert decode_signal(coded.recipe + coded.payload, len(data)) == data
