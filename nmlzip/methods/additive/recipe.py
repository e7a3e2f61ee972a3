"""What a block tells its decoder about the additive coder, and how it is written."""

from typing import Final, NamedTuple

from nmlzip.coding.fields import Reader
from nmlzip.methods.additive.state import WAYS
from nmlzip.methods.shared.tree import Tree


class Settings(NamedTuple):
    """One byte each, in this order. A context is a mask over the last eight bytes; bit 0 is the newest."""

    table_bits: int = 17  # the long context has 2**table_bits slots of 64 bytes
    short_bits: int = 14  # likewise the short one, whose rows have no tags
    bucket_bits: int = 19
    is_x86: int = False  # addresses are made absolute
    short_context: int = 0b1
    has_word: int = False  # the short context also holds the present word
    long_context: int = 0b111
    match_context: int = 0b111111  # finds the match
    trust_context: int = 0b11  # with the guess, finds the trust in it
    firm_length: int = 4  # while the match is this long, no other is looked for
    trust_shift: int = 5  # a trust moves 2**-trust_shift of the way to each outcome
    tenure: int = 3  # a slot that was used twice is evicted only at positions with none of these bits
    sure: int = 200  # out of 256: above this trust, a byte is first coded as just a hit or a miss
    short_rate: int = 125
    slot_rate: int = 90
    shared_rate: int = 22

    @classmethod
    def unpack(cls, body: Reader) -> "Settings":
        return cls(*body.bounded(_LOWEST, _HIGHEST, "the additive coder"))


_LOWEST: Final = Settings(1, 1, 1, *bytes(13))
_HIGHEST: Final = Settings(22, 22, 22, *[255] * 13)._replace(is_x86=1, has_word=1, trust_shift=15)


class Recipe(NamedTuple):
    settings: Settings
    tree: Tree

    def pack(self) -> bytes:
        return bytes(self.settings) + self.tree.pack()

    @classmethod
    def unpack(cls, body: Reader) -> "Recipe":
        return cls(Settings.unpack(body), Tree.unpack(body, WAYS))
