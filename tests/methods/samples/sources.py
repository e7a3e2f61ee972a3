"""Seeded signals, and a round trip through the signal method."""

import numpy as np

from nmlzip.coding.fields import Reader
from nmlzip.detect.samples.finding import find_samples
from nmlzip.detect.samples.headers import stated_array
from nmlzip.methods.samples.method import METHOD
from nmlzip.methods.shared.geometry import Grid, SampleRange
from nmlzip.mix.levels import LEVELS
from nmlzip.mix.sample_recipes import encode_range
from nmlzip.models.cutting import HEAD_SIZE, Block
from nmlzip.models.options import Options
from tests.arrays import as_bytes


def autoregressive(count, coefficients, noise, seed=0):
    """Integers whose entropy is that of their Gaussian noise."""
    samples = [0] * len(coefficients)
    for shock in np.random.default_rng(seed).normal(0, noise, count):
        samples.append(round(sum(b * samples[-1 - lag] for lag, b in enumerate(coefficients)) + shock))
    return np.array(samples[len(coefficients) :])


def gaussian_bits(noise):
    return np.log2(noise * np.sqrt(2 * np.pi * np.e))


def landscape(*shape, seed=0):
    """Noise summed along every axis, scaled to lie from 0 to 1."""
    field = np.random.default_rng(seed).normal(size=shape)
    for axis in range(len(shape)):
        field = field.cumsum(axis)
    return (field - field.min()) / np.ptp(field)


def find(data, offset=0, size=None, **hints):
    data = as_bytes(data)
    return find_samples(Block(data[offset:][:size], offset, data[:HEAD_SIZE].tobytes()), Options(**hints))


def range_of(array):
    stated = stated_array(array.dtype.str, array.shape)
    return SampleRange(0, array.nbytes, stated.type, stated.grid or Grid(), True)


def decode(coded, size):
    return METHOD.decode(Reader(coded.recipe + coded.payload), size).tobytes()


def round_trip(array, level=6, signal=None):
    """The coded size in bytes."""
    data = as_bytes(array)
    coded = encode_range(data, signal or range_of(array), LEVELS[level].sampling)
    assert decode(coded, len(data)) == data.tobytes()
    return coded.size
