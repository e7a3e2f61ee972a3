"""What `help` shows of the interfaces that take `**options`."""

import inspect
import pydoc

import pytest

from nmlzip import api
from nmlzip.api.arguments import DecodingOptions, EncodingOptions

WRITERS = "compress", "compress_stream", "Compressor", "open", "NMLZipFile"
READERS = "decompress", "decompress_stream", "Decompressor", "recover"


@pytest.mark.parametrize("name", WRITERS + READERS)
def test_every_keyword_is_named_and_explained(name):
    interface, keywords = getattr(api, name), (EncodingOptions if name in WRITERS else DecodingOptions).__annotations__
    shown = inspect.signature(interface).parameters.keys()
    lines = {line.strip(" |") for line in pydoc.plaintext.document(interface).splitlines()}
    assert shown & EncodingOptions.__annotations__.keys() == keywords.keys() <= lines and "options" not in shown


def test_the_defaults_shown_are_the_real_ones():
    call = inspect.signature(api.compress).bind(data := b"To every bit its account. " * 20)
    call.apply_defaults()
    assert call.kwargs["level"] == 6 and api.compress(data, **call.kwargs) == api.compress(data)
