import numpy as np
import pytest

from nmlzip.coding import coder
from nmlzip.coding.meter import Meter
from nmlzip.errors import DamagedError
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import Pointer, State, Struct
from tests.coding.reference import constriction, range_decoder

COIN = Struct(position="i8", p_zero="f8", bits=Pointer("u1"))
KERNEL = Kernel("tests.coding.sample_kernels", "biased_coin")


def tosses(count, p_zero):
    return (np.random.default_rng(count).random(count) >= p_zero).astype(np.uint8)


def encode(bits, p_zero, meter=None):
    return coder.encode(KERNEL, len(bits), State(COIN, p_zero=p_zero, bits=bits), meter=meter)


def decode(payload, count, p_zero):
    state = State(COIN, p_zero=p_zero, bits=np.zeros(count, np.uint8))
    coder.decode(payload, KERNEL, count, state)
    return state["bits"]


@pytest.mark.parametrize("p_zero", [0.5, 0.01, 0.9999])
def test_round_trip(p_zero):
    for count in *range(1, 200), coder.CHUNK, 100_000:
        bits = tosses(count, p_zero)
        assert np.array_equal(decode(encode(bits, p_zero), count, p_zero), bits)


def test_constriction_reads_the_same_words_the_same_way():
    bits, cut = tosses(30_000, 0.3), 1 + int(0.3 * (coder.UNITS - 2))
    widths = np.array([1, cut, coder.UNITS - cut, 1])
    model = constriction().stream.model.Categorical(widths / 2**24, perfect=True)
    decoder = range_decoder(encode(bits, 0.3))
    assert np.array_equal(decoder.decode(model, len(bits)) - 1, bits)


def test_meter_matches_the_closed_form():
    bits = tosses(50_000, 0.8)
    meter = Meter(np.zeros(len(bits)))
    payload_bits = 8 * len(encode(bits, 0.8, meter))
    expected = -np.log2(np.where(bits, 0.2, 0.8))
    assert meter.costs == pytest.approx(expected)
    assert meter.ideal_bits == pytest.approx(expected.sum())
    assert meter.quantised_bits <= payload_bits <= meter.ideal_bits + meter.overhead_bound(payload_bits)


def test_a_payload_that_runs_out_stops_the_block():
    with pytest.raises(DamagedError, match="ends before"):
        decode(encode(tosses(1000, 0.5), 0.5), 1 << 26, 0.5)


def test_vectors_agree_with_numpy():
    values, out = np.random.default_rng(1).integers(-20, 20, 40).astype(np.int16), np.zeros(17, np.float32)
    above = Kernel("tests.coding.sample_kernels", "vector_sums")(values, out, 3)
    halves = values[3:19] / 2
    assert above == (halves > 2).sum()
    assert out.tolist() == [*np.maximum(halves, 0).cumsum(), np.where(halves < 0, halves, 1).sum()]


def test_integers_wrap_around():
    kernel = Kernel("tests.coding.sample_kernels", "small_top_byte")
    for value in range(0, 1 << 16, 97):
        assert kernel(value) == (value * 0x0101010101010101 % 2**64 >> 56 <= 20)


def test_a_copied_state_is_independent():
    state = State(COIN, position=3, bits=8)
    twin = state.copy()
    coder.decode(encode(np.ones(5, np.uint8), 0.0), KERNEL, 8, twin)
    assert (twin["position"], twin["bits"].tolist()) == (8, [0, 0, 0, 1, 1, 1, 1, 1])
    assert (state["position"], state["bits"].sum()) == (3, 0)
