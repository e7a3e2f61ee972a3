"""A decoder that follows docs/format/lm.md, in NumPy alone, reads what the kernels write."""

import pytest

import nmlzip
from nmlzip.methods.registry import MethodId
from tests.frozen.freeze import FOLDERS
from tests.lm import tiny
from tests.lm.plain_decoder import PlainDecoder
from tests.safety.forging import split

LINES = b"".join(tiny.prose(200, seed).rpartition(b" ")[0] + b"\r\n" for seed in (1, 2, 3, 2, 4, 5, 6, 7))
ARCHIVES = {
    "frozen": (FOLDERS[2] / "lm.nml").read_bytes,
    "past the cache": lambda: nmlzip.compress(LINES + b"\4 \xc3\xa9 42\n\n" + tiny.prose(400), model="lm"),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_it_reads_the_same_bytes(name):
    ((header, body),) = split(archive := ARCHIVES[name]())
    assert header.method == MethodId.LM
    decoder = PlainDecoder(body, tiny.CONFIG, tiny.tensors(tiny.CONFIG), tiny.tokenizer())
    assert decoder.decode(header.size) == nmlzip.decompress(archive)
    assert name == "frozen" or len(decoder.symbols) > tiny.CONFIG["max_position_embeddings"] + 32
