"""The decoders that were written from the format's pages read the frozen files."""

import pytest

import nmlzip
from nmlzip.coding.fields import Reader
from nmlzip.methods.additive.recipe import Recipe as AdditiveRecipe
from nmlzip.methods.dna.bases import Recipe as DnaRecipe
from nmlzip.methods.dna.bases import decode_bases
from nmlzip.methods.legacy.mixer.recipe import Recipe as MixerRecipe
from nmlzip.methods.registry import MethodId
from nmlzip.methods.shared.bundle import MIXED_METHODS, read_bundle
from tests.frozen.freeze import FOLDERS
from tests.frozen.plain_file import decode_stream
from tests.frozen.released import released_body
from tests.methods.additive.plain_adder import PlainAdder
from tests.methods.dna.plain_decoder import plain_bases
from tests.methods.legacy.plain_mixer import PlainMixer, unfilter
from tests.methods.samples.plain_decoder import decode_signal
from tests.safety.samples import flushed, log_lines


class FirstBytes(PlainMixer):
    """All of a file would take it half a minute."""

    def move(self, c, child):
        if c.position == 64 + 400:
            raise StopIteration
        super().move(c, child)


@pytest.mark.parametrize(
    "name", ["text", "mixer-none", "mixer-fields", "mixer-records", "mixer-x86", "mixer-preset-10"]
)
def test_the_old_mixer(name):
    size, body, data = released_body(name, MethodId.OLD_MIXER)
    recipe = MixerRecipe.unpack(reader := Reader(body))
    with pytest.raises(StopIteration):
        (mixer := FirstBytes(recipe, bytes(reader.rest()), size)).decode()
    start = mixer.history[64:][:400]
    assert (unfilter(start) if recipe.structure == 3 else start)[:390] == data[:390]  # an address may be cut


@pytest.mark.parametrize("name", ["additive-prose", "additive-x86"])
def test_the_additive_coder(name):
    size, body, data = released_body(name, MethodId.ADDITIVE)
    recipe = AdditiveRecipe.unpack(reader := Reader(body))
    assert PlainAdder(recipe, bytes(reader.rest()), size).decode() == data


@pytest.mark.parametrize("name", ["wav", "pgm", "signal-colour", "signal-halves", "signal-palette", "signal-volume"])
def test_samples(name):
    size, body, data = released_body(name, MethodId.SAMPLES)
    assert decode_signal(body, size) == data


def test_bases():
    size, body, _ = released_body("dna-rna", MethodId.DNA)
    recipe, _, count = DnaRecipe.read(reader := Reader(body)), reader.varint(), reader.varint()
    read_bundle(reader, MIXED_METHODS, 4 * size)
    payload = reader.rest()
    assert plain_bases(payload, recipe, count) == decode_bases(payload, recipe, count).tolist()


@pytest.mark.parametrize("name", ["short-text", "constant", "source-code", "flushed", "far-copies"])
def test_whole_files_of_version_2(name):
    content = (FOLDERS[2] / f"{name}.nml").read_bytes()
    assert decode_stream(content) == nmlzip.decompress(content)


def test_a_record_and_a_log_with_a_dictionary():
    lines = log_lines(14)
    dictionary, pieces = nmlzip.train(lines[:6]), [lines[6], bytes(range(150)), *lines[7:]]
    assert decode_stream(nmlzip.compress(lines[6], given=dictionary), dictionary) == lines[6]
    assert decode_stream(flushed(pieces, given=dictionary), dictionary) == b"".join(pieces)
