"""Choose a text's vocabulary and its tree, and write the text as tokens."""

from enum import Enum
from functools import cache
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import watch
from nmlzip.detect.words.state import SLOT_WORDS, TOKENISER
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import State
from nmlzip.methods.base import Bytes
from nmlzip.methods.mixer.spelling import DEEPEST
from nmlzip.methods.mixer.state import WAYS
from nmlzip.methods.mixer.vocabulary import FIRST_MARKER, LONGEST, MOST_SHARED, MOST_TOKENS, Outline, longest_list

Numbers = NDArray[np.int64]

_KERNEL: Final = Kernel("nmlzip.detect.words.kernel", "tokenise")
_MOST_CHUNK_BITS: Final = 18
_LOWER, _UPPER, _DIGIT, _BLANK, _LINE_END, _SIGN, _SEPARATOR, _ODD = range(8)


class Cutting(Enum):
    """Which classes of bytes stay in one chunk with those that follow. Names in camel case are cut into words."""

    PROSE = "ll Ul UU bb nb nn"
    CODE = "ll Ul UU bb nb nn ss s, ,s ,, sb ,b bs"
    TABLE = "ll Ul UU bb"


class Tokens(NamedTuple):
    outline: Outline
    listing: Bytes
    stream: Bytes  # two bytes a token, the higher first


@cache
def _classes() -> NDArray[np.uint16]:
    classes = np.full(256, _SIGN, np.uint16)
    classes[ord("a") : ord("z") + 1] = classes[128:FIRST_MARKER] = _LOWER
    classes[ord("A") : ord("Z") + 1], classes[ord("0") : ord("9") + 1], classes[FIRST_MARKER:] = _UPPER, _DIGIT, _ODD
    classes[list(b" \t")], classes[list(b"\r\n")], classes[list(b',;"|')] = _BLANK, _LINE_END, _SEPARATOR
    return classes


@cache
def _cuts(cutting: Cutting) -> Bytes:
    is_cut = np.ones((_ODD + 1, _ODD + 1), np.uint8)
    for pair in cutting.value.split():
        is_cut[tuple(map("lU0bns,".index, pair))] = 0
    return np.ascontiguousarray(is_cut[:, _classes()]).ravel()


def _depths(counts: Numbers) -> Numbers:
    """Of Huffman's tree with WAYS branches. The counts are floored, so that no path is too long."""
    order = np.argsort(counts, kind="stable")
    leaves = np.maximum(counts[order], counts.sum() // WAYS ** (DEEPEST - 1) + 1).tolist()
    weights: list[int] = []
    parents: list[int] = []
    ends: list[int] = []  # how many leaves are taken once each node is made
    leaf, wanted = 0, (len(leaves) - 2) % (WAYS - 1) + 2
    while leaf < len(leaves) or len(parents) < len(weights) - 1:
        start, first_node = leaf, len(parents)
        leaf = min(start + wanted, len(leaves))
        while len(parents) < len(weights) and leaf - start + len(parents) - first_node < wanted:
            parents.append(len(weights))
        while len(parents) < len(weights) and leaf > start and weights[len(parents)] < leaves[leaf - 1]:
            parents.append(len(weights))
            leaf -= 1
        weights.append(sum(leaves[start:leaf]) + sum(weights[first_node : len(parents)]))
        ends.append(leaf)
        wanted = WAYS
    of_nodes = [0] * len(weights)
    for node in reversed(range(len(parents))):
        of_nodes[node] = of_nodes[parents[node]] + 1
    depths = np.empty(len(counts), np.int64)
    depths[order] = np.repeat(of_nodes, np.diff(ends, prepend=0))
    return depths


def _listing(strings: Bytes, lengths: Numbers) -> Bytes:
    """`strings` has a row for each, filled up with zeros."""
    differs = np.ones((len(strings), MOST_SHARED + 1), np.bool_)
    differs[1:, :-1] = strings[1:, :MOST_SHARED] != strings[:-1, :MOST_SHARED]
    shared = np.minimum(differs.argmax(1), np.minimum(lengths - 1, np.append(0, lengths[:-1])))
    places = np.arange(-1, LONGEST)
    is_listed = (places < 0) | (places >= shared[:, None]) & (places < lengths[:, None])
    return np.asarray(np.column_stack([(FIRST_MARKER + shared).astype(np.uint8), strings])[is_listed])


def tokenise(data: Bytes, cutting: Cutting, fewest: int) -> Tokens:
    """A chunk that occurs `fewest` times gets a token. The others are spelled out."""
    bits = min(max(len(data).bit_length() - 3, 8), _MOST_CHUNK_BITS)
    state = State(
        TOKENISER,
        data=data,
        rows=256 * _classes(),
        is_cut=_cuts(cutting),
        table_bits=bits + 1,
        table=(2 << bits) + 8,
        distinct=1,
        entries=SLOT_WORDS << bits,
        counts=1 << bits,
        chunks=np.empty(len(data), np.uint32),
    )
    tokens = np.empty(len(data), np.uint16)
    used = _KERNEL(state, -fewest, np.zeros(1, np.uint32), 0, tokens)
    watch.current().check()
    counts = state["counts"][: state["distinct"]].astype(np.int64)
    starts, lengths = np.divmod(state["entries"][SLOT_WORDS - 1 :: SLOT_WORDS][: len(counts)], 256)
    firsts = data[starts].astype(np.int64)

    chosen = np.flatnonzero((lengths > 1) & (counts >= fewest))
    chosen = chosen[np.argsort(-counts[chosen], kind="stable")[: MOST_TOKENS - 256]]
    chosen = chosen[np.cumsum(lengths[chosen] + 1) <= longest_list(len(data)) - 512]
    is_word = (_classes()[firsts] <= _UPPER) & (lengths != 1 + (firsts >= 0xC2) + (firsts >= 0xE0))
    by_number = np.append(np.where(lengths == 1, 2 * firsts, 0), 0).astype(np.uint32)
    by_number[chosen] = 2 * (256 + np.arange(len(chosen))) + is_word[chosen]
    is_spaced = cutting is Cutting.PROSE
    tokens = tokens[: _KERNEL(state, used, by_number, is_spaced, tokens)]
    uses = state["uses"][: 256 + len(chosen)].astype(np.int64)

    strings = np.zeros((len(uses), LONGEST), np.uint8)
    strings[:256, 0], lengths = np.arange(256), np.append(np.ones(256, np.int64), lengths[chosen])
    strings[256:] = data.take(starts[chosen, None] + np.arange(LONGEST), mode="clip")
    strings *= np.arange(LONGEST) < lengths[:, None]
    live = np.flatnonzero(uses)
    depths = _depths(uses[live])
    leaves = live[np.lexsort((*strings[live].view(">u8").T[1::-1], depths))]
    numbers = np.zeros(len(uses), ">u2")
    numbers[leaves] = np.arange(len(leaves))
    listing = _listing(strings[leaves], lengths[leaves])
    outline = Outline(len(tokens), len(listing), is_spaced, tuple(np.bincount(depths, minlength=DEEPEST).tolist()))
    return Tokens(outline, listing, numbers.take(tokens).view(np.uint8))
