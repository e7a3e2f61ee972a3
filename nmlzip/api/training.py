"""Make a dictionary for small records."""

from collections.abc import Iterable

from nmlzip.api.arguments import Data, byte_view, count
from nmlzip.methods.dictionary import HEADER_SIZE, write_dictionary
from nmlzip.mix.training import DEFAULT_SIZE, choose_text


def train(samples: Iterable[Data], *, size: int = DEFAULT_SIZE) -> bytes:
    """A dictionary of at most `size` bytes, for `given=`. It holds text from the samples, so guard it as you do them.

    Each sample is one record, like those that you will compress. A few thousand make a good dictionary.
    """
    if isinstance(samples, str | bytes | bytearray | memoryview):
        raise TypeError("samples must be several bytes-like objects, such as a list with one for each record")
    return write_dictionary(choose_text(map(byte_view, samples), count("size", size), HEADER_SIZE))
