"""A network's description: what it looks at, and how fast it learns."""

from enum import IntEnum
from typing import Final, NamedTuple

from nmlzip.coding.fields import Reader
from nmlzip.methods.mixer.state import MAX_CONTEXTS, MAX_SELECTORS, TRUST_CONTEXTS
from nmlzip.methods.shared.features import Context, Feature, parse_contexts


def expand(code: int) -> int:
    """A byte as a tiny float. Up to 16 it is itself; from there the number doubles with every eight codes."""
    return code if code < 16 else (8 + code % 8) << (code // 8 - 1)


class Settings(NamedTuple):
    """One byte each, in this order. The rates are codes for `expand`."""

    state_rate: int = 44  # these seven are multiplied by the boost
    gate_rate: int = 64
    vote_rate: int = 52
    node_rate: int = 48
    upper_rate: int = 76
    final_rate: int = 52
    curve_rate: int = 78
    boost: int = 32
    half_life: int = 108  # of the boost, in steps
    slot_rate: int = 92
    own_rate: int = 90
    record_rate: int = 42
    cell_rate: int = 68
    youth: int = 94  # how much faster than its floor a new slot learns
    first_gate: int = 88  # over the number of contexts
    first_vote: int = 60
    sharing: int = 128  # of 256: how much of a mixer's error is the final prediction's, and not its own
    sure: int = 36  # in 1/16 of a bit: above this trust, a token is first coded as just a hit or a miss
    match_length: int = 6  # how many bytes are hashed to find a match
    firm_length: int = 16  # while the match is this long, a shallow network looks for no other
    recent_length: int = 4  # the bytes hashed for a deep network's second match
    patience: int = 4  # a match is dropped after this many misses in a row
    tenure: int = 4  # a slot that was used twice is evicted in one step of 2**tenure


_FASTEST: Final = 103  # the highest code whose number fits 16 signed bits
LOWEST: Final = Settings(*bytes(len(Settings._fields)))._replace(
    half_life=1, match_length=1, recent_length=1, patience=1
)
HIGHEST: Final = Settings(*[_FASTEST] * len(Settings._fields))._replace(
    half_life=200, sharing=255, sure=255, match_length=16, firm_length=255, recent_length=8, patience=32, tenure=8
)
_LAST_CONTEXT: Final = Context(255, max(Feature), max(Feature))


class Structure(IntEnum):
    """What the features PLACE, SPOT, BEFORE and AROUND follow."""

    NONE = 0
    RECORDS = 1  # of the recipe's `period` bytes
    FIELDS = 2  # separated by the byte `period`
    X86 = 3
    ARM64 = 4

    @property
    def has_period(self) -> bool:
        return self in (Structure.RECORDS, Structure.FIELDS)


class Network(NamedTuple):
    """With no selector it is shallow. Otherwise the last picks an SSE curve, and each of the others a mixer."""

    contexts: tuple[Context, ...]
    floors: tuple[int, ...]  # for each context: the least rate of its slots, as a code
    is_local: tuple[bool, ...]  # for each: cursors share none of its slots, since what it knows is recent
    selectors: tuple[Context, ...]
    trust_contexts: tuple[Context, ...]
    settings: Settings
    structure: Structure

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.contexts), len(self.selectors)

    def first(self, contexts: int, selectors: int) -> "Network":
        """The network with only its first contexts and mixers, which matter most."""
        kept = (*self.selectors[: selectors - 1], self.selectors[-1]) if selectors else ()
        return Network(self.contexts[:contexts], self.floors[:contexts], self.is_local[:contexts], kept, *self[4:])

    def pack(self) -> bytes:
        fields = (field for context in self.contexts + self.selectors + self.trust_contexts for field in context)
        return bytes([*self.shape, *fields, *self.floors, *self.is_local, *self.settings, self.structure])

    @staticmethod
    def unpack_shape(recipe: Reader) -> tuple[int, int]:
        contexts, selectors = recipe.bounded((1, 0), (MAX_CONTEXTS, MAX_SELECTORS), "the mixer's size")
        return contexts, selectors

    @classmethod
    def unpack(cls, recipe: Reader) -> "Network":
        contexts, selectors, trust_contexts = (
            tuple(Context(*recipe.bounded(Context(), _LAST_CONTEXT, "a context")) for _ in range(count))
            for count in (*cls.unpack_shape(recipe), TRUST_CONTEXTS)
        )
        floors = recipe.bounded(bytes(len(contexts)), [_FASTEST] * len(contexts), "a context")
        is_local = tuple(bool(recipe.choice(2, "a context's scope")) for _ in contexts)
        settings = Settings(*recipe.bounded(LOWEST, HIGHEST, "the mixer"))
        structure = Structure(recipe.choice(len(Structure), "structure number"))
        return cls(contexts, tuple(floors), is_local, selectors, trust_contexts, settings, structure)


def describe(
    contexts: str, trust_contexts: str, selectors: str = "", settings: str = "", structure: str = "none"
) -> Network:
    """A network in the notation of `parse_contexts`, with each context's floor after a slash, as in `1+word/90`.

    A star before a context makes it local. The settings are numbers in their order; those at the end may be left out.
    """
    names, _, floors = zip(*(word.partition("/") for word in contexts.split()), strict=True)
    return Network(
        parse_contexts(" ".join(names).replace("*", "")),
        tuple(int(floor or 80) for floor in floors),
        tuple(name.startswith("*") for name in names),
        parse_contexts(selectors),
        parse_contexts(trust_contexts),
        Settings(*map(int, settings.split())),
        Structure[structure.upper()],
    )
