"""Networks that a recipe names by number. They are part of the format."""

from typing import Final

from nmlzip.models.mixer.network import Network, contexts

_DEEP = "1 guess+trust 12 alignment+2"
PRESETS: Final = tuple(
    Network(contexts(base + (" " + more if deep else "")), contexts(_DEEP if deep else "1"))
    for deep in (False, True)
    for base, more in (
        ("12 123 1234 123456 1+word word+word_1", "1 12345 word+word_2 1+punctuation shape 1+after_1"),
        ("12 1234 123456 12345678 1+word word+word_1", "1 123 word+word_2 1+punctuation shape 1+after_1"),
        ("1 12 123 1234 123456 1+word", "word+word_1 word+word_2 1+nesting shape 1+after_1 1+up"),
        ("1+place 12 123 1234 123456 word+place", "word+word_1 word+word_2 1+before shape 1+after_1 spot"),
        ("1+spot 12 123 12346 spot+before 1+place", "1 1234 23 spot+around 1+after_1 34"),
        ("1 12 123 1234 123456 23", "2 34 1+word coarse 1+after_1 after_2"),
        ("1+place 12 1234 before+place 1+before before+around", "1 123 before+spot place 1+after_1 23"),
    )
)
