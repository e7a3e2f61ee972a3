"""The state that turns the network's outputs into the distribution of the next symbol, and learns as it codes.

A symbol is a token, or one of 256 literals that spell any byte. Three members predict it:

- the language model, as it is;
- the repeat model, which knows nothing but the block's symbols, and finds their repeats at any distance;
- the refiner, a small neural network that corrects the language model's odds for a few likely symbols, the candidates,
  from the repeats, from what followed similar hidden states, and from how long the lines have been.

The coder uses their Bayes mixture, which is never more than REGRET_BITS longer than any of them.
"""

import math
from functools import cache
from importlib.resources import files
from typing import Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.kernels.state import Pointer, State, Struct
from nmlzip.lm.layout import PAGE
from nmlzip.lm.network import Network
from nmlzip.lm.vocabulary import Vocabulary

MEMBERS: Final = "the language model", "the repeat model", "the refined model"
# Each member starts with a third of the weight. After symbol t it keeps at least 1 - 1 / (t + 1)**2 of its own, and
# those factors multiply to more than 1/2.
REGRET_BITS: Final = math.log2(3) + 1

SLOTS: Final = 64  # slot 0 is the escape, which stands for every symbol that is no candidate
GROUP: Final = 256  # after an escape, a symbol is coded as its group and its place in that
ORDERS: Final = 12, 4, 2, 1  # the lengths of the contexts whose earlier places are chained
MATCHES_PER_ORDER: Final = 6
NEIGHBOURS: Final = 32
FAVOURITES: Final = 4  # of each earlier prediction, the candidates that are remembered
VIEWS: Final = 2  # ways to weigh earlier places: by the length of a match, and by the likeness of hidden states
HASH_BITS: Final = 18
LINES: Final = 8
FEATURES: Final = 32
LOGARITHMS: Final = 20  # the first features, which are positive, enter as their logarithms
HIDDEN: Final = 64
REFINER_SIZE: Final = (FEATURES + 1) * HIDDEN

PREDICTOR: Final = Struct(
    position="i8",  # of the latest symbol, from which the next is predicted; the start token has position 0
    row="i8",  # of that position in the network's pass
    rows="i8",
    done="i8",  # bytes
    tokens="i8",  # in the vocabulary; the literals follow them
    batch=("i4", PAGE),  # the symbols of the pass: when decoding, all but the first are guesses
    logits=Pointer("f4"),
    cosines=Pointer("f4"),
    spellings=Pointer("u1"),
    spelling_starts=Pointer("i4"),
    output=Pointer("u1"),  # empty when encoding
    # For each position.
    symbols=Pointer("i4"),
    earlier=Pointer("i4"),  # for each order, the last position before it whose context has the same hash, or 0
    favourites=Pointer("i4"),  # the symbol that came next, then the first candidates
    favourite_chances=Pointer("f4"),
    # For each symbol.
    chances=Pointer("f4"),  # the language model's, times a constant; 0 for a candidate
    ranks=Pointer("f4"),  # higher for a symbol that has occurred
    slots=Pointer("u1"),
    counts=Pointer("i4"),
    expected=Pointer("f4"),  # the sum of its chances, wherever it was a candidate
    last_seen=Pointer("i4"),
    # For each group.
    group_chances=Pointer("f4"),
    group_counts=Pointer("i4"),  # without the candidates, as `group_sizes` is
    group_sizes=Pointer("i4"),
    # For each hash.
    latest=Pointer("i4"),
    pairs=Pointer("f4"),  # how often a symbol followed another, and how often it was expected to
    # The present prediction.
    match_count="i8",
    match_places=("i4", len(ORDERS) * MATCHES_PER_ORDER),
    match_lengths=("i4", len(ORDERS) * MATCHES_PER_ORDER),
    longest="i8",
    longest_place="i8",
    best=("i4", SLOTS + NEIGHBOURS),  # the likeliest symbols, then the places of the nearest hidden states
    best_values=("f4", SLOTS + NEIGHBOURS),
    used="i8",  # slots
    candidates=("i4", SLOTS),
    chance_scale="f8",  # from `chances` to probabilities
    count_scale="f8",  # from a count to the repeat model's probability
    hits=("f4", VIEWS * SLOTS),
    hopes=("f4", VIEWS * SLOTS),
    slot_lengths=("i4", SLOTS),
    slot_places=("i4", SLOTS),
    slot_cosines=("f4", SLOTS),
    features=("f4", SLOTS * FEATURES),
    hidden=("f4", SLOTS * HIDDEN),
    scores=("f4", SLOTS),
    forecasts=("f8", len(MEMBERS) * SLOTS),
    choices=Pointer("f8"),
    # What is learned besides.
    column="i8",
    line_count="i8",
    lines=("i4", LINES),
    regularity="f4",
    confidence="f4",
    refiner=("f4", REFINER_SIZE),
    weights=("f8", len(MEMBERS)),
    outcomes=("f8", len(MEMBERS) * PAGE),  # what each member gave the symbol that followed each row
)
MEMORY_PER_BYTE: Final = 4 * (2 + len(ORDERS) + 2 * (1 + FAVOURITES)) + 1
FIXED_MEMORY: Final = PREDICTOR.size + (4 * (len(ORDERS) + 2) << HASH_BITS)


@cache
def trained_refiner() -> NDArray[np.float32]:
    """Part of the format. benchmarks/train_refiner.py made it."""
    return np.frombuffer(files("nmlzip.lm").joinpath("refiner.bin").read_bytes(), "<f2").astype(np.float32)


def new_predictor(vocabulary: Vocabulary, network: Network, symbols: NDArray[np.int32], output_size: int) -> State:
    """`symbols` begins with the start token. A decoder's has room for as many more as its output has bytes."""
    count = len(vocabulary.starts) - 1
    groups, positions = -(-count // GROUP), len(symbols)
    by_symbol = dict.fromkeys(("chances", "ranks", "slots", "counts", "expected", "last_seen"), groups * GROUP)
    return State(
        PREDICTOR,
        tokens=vocabulary.tokens,
        logits=network.logits,
        cosines=network.cosines,
        spellings=vocabulary.spellings,
        spelling_starts=vocabulary.starts,
        output=np.zeros(output_size, np.uint8),
        symbols=symbols,
        earlier=positions * len(ORDERS),
        favourites=positions * (1 + FAVOURITES),
        favourite_chances=positions * (1 + FAVOURITES),
        group_chances=groups,
        group_counts=groups,
        group_sizes=np.minimum(count - GROUP * np.arange(groups), GROUP).astype(np.int32),
        latest=len(ORDERS) << HASH_BITS,
        pairs=2 << HASH_BITS,
        choices=max(groups, GROUP),
        refiner=trained_refiner(),
        weights=1 / len(MEMBERS),
        **by_symbol,
    )
