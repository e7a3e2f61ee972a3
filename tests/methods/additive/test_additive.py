import random
import zlib

import numpy as np
import pytest

import nmlzip
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.detect.content import Kind, examine
from nmlzip.detect.trees import fit_tree
from nmlzip.errors import UnsupportedError
from nmlzip.methods.additive.method import METHOD, encode_with
from nmlzip.methods.additive.recipe import Recipe, Settings
from nmlzip.methods.registry import MethodId
from nmlzip.mix import additive_recipes
from nmlzip.mix.additive_recipes import additive_memory
from nmlzip.mix.general import mixed_part
from nmlzip.mix.levels import LEVELS
from tests.arrays import as_bytes
from tests.methods.additive.plain_adder import PlainAdder
from tests.methods.kinds import KINDS, markov_letters
from tests.safety import samples

CROWDED = Settings(table_bits=6, short_bits=5, bucket_bits=8, has_word=True)
RECKLESS = Settings(short_rate=255, slot_rate=255, shared_rate=255, sure=255, trust_shift=0, tenure=0)


def encode_additive(data, meter=None):
    return encode_with(additive_recipes.choose_recipe(data, examine(data)), data, meter)


def decoded(coded, size):
    return METHOD.decode(Reader(coded.recipe + coded.payload), size).tobytes()


@pytest.mark.parametrize(
    ("settings", "data"),
    [
        (CROWDED, samples.text(1500) * 2 + "Ünïcode".encode() + random.Random(0).randbytes(300)),
        (RECKLESS, samples.table(1000) + bytes(300) + b"ab" * 300),
        (additive_recipes.SETTINGS[Kind.X86], samples.machine_code(1500)),
        (Settings(), ((samples.text(150) + b"\n") * 250)[: 2 * 16384 + 300]),
    ],
    ids=["crowded", "reckless", "x86", "three stretches"],
)
def test_the_kernel_agrees_with_the_plain_decoder(settings, data):
    recipe = Recipe(settings, fit_tree(as_bytes(data), 32))
    coded = encode_with(recipe, as_bytes(data))
    assert Recipe.unpack(Reader(coded.recipe)) == recipe
    assert decoded(coded, len(data)) == data
    assert PlainAdder(recipe, coded.payload, len(data)).decode() == data


@pytest.mark.parametrize("kind", additive_recipes.SETTINGS)
def test_each_kind_beats_zlib_within_the_declared_memory(kind):
    data = KINDS[kind]
    coded = encode_additive(as_bytes(data))
    assert decoded(coded, len(data)) == data
    assert coded.size < len(zlib.compress(data, 9))
    assert METHOD.memory(Reader(coded.recipe[:16]), len(data)) <= additive_memory(len(data))


@pytest.mark.parametrize(
    ("kind", "size", "level", "method"),
    [
        (Kind.PROSE, 1 << 16, 1, MethodId.ADDITIVE),
        (Kind.PROSE, (1 << 16) - 1, 1, MethodId.MIXER),
        (Kind.PROSE, 1 << 16, 2, MethodId.MIXER),
        (Kind.RECORDS, 1 << 16, 1, MethodId.MIXER),
    ],
)
def test_it_serves_level_1_unless_the_data_is_small_or_records(kind, size, level, method):
    assert mixed_part(as_bytes(KINDS[kind][:size]), LEVELS[level], None).coded.method == method


@pytest.mark.parametrize("size", [1, 2, 16383, 16384, 16385, 32768, 32769, 49153])
def test_the_last_stretches(size):
    data = KINDS[Kind.PROSE][:size]
    assert decoded(encode_additive(as_bytes(data)), size) == data


def test_a_markov_source_costs_little_more_than_its_entropy():
    data = markov_letters(200_000)
    assert 1 < 8 * encode_additive(as_bytes(data)).size / len(data) < 1.25


@pytest.mark.parametrize("data", [KINDS[Kind.CODE], KINDS[Kind.BINARY], bytes(100_000)], ids=["code", "noisy", "zeros"])
def test_measuring_changes_nothing_and_accounts_for_the_payload(data):
    meter = Meter(np.zeros(len(data)))
    coded = encode_additive(as_bytes(data), meter)
    assert coded == encode_additive(as_bytes(data))
    payload_bits = 8 * len(coded.payload)
    assert meter.ideal_bits <= payload_bits <= meter.ideal_bits + meter.overhead_bound(payload_bits)
    assert meter.costs.sum() == pytest.approx(meter.ideal_bits)


@pytest.mark.parametrize(
    "change", [{"table_bits": 0}, {"short_bits": 23}, {"bucket_bits": 23}, {"is_x86": 2}, {"trust_shift": 16}], ids=str
)
def test_a_setting_out_of_range_is_refused(change):
    with pytest.raises(UnsupportedError, match="newer"):
        METHOD.memory(Reader(bytes(Settings(**change))), 100)


def test_it_codes_the_parts_of_a_block():
    data = samples.text(90_000) + samples.NOISE + samples.machine_code(90_000) + bytes(70_000)
    assert nmlzip.decompress(nmlzip.compress(data, level=1)) == data
