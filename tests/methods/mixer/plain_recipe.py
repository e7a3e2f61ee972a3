"""The recipe, the trees and the vocabulary of docs/format/mixer.md. Only the presets come from nmlzip."""

from types import SimpleNamespace
from typing import NamedTuple

from nmlzip.methods.mixer.presets import PRESETS
from tests.exact.plain_decoder import read_varint
from tests.methods.legacy.plain_mixer import top
from tests.methods.plain_features import K2, LETTERS

CODED = """state_rate gate_rate vote_rate node_rate upper_rate final_rate curve_rate boost half_life slot_rate own_rate
    record_rate cell_rate youth first_gate first_vote"""
PLAIN = "match_length firm_length recent_length patience tenure"
TEXT_TREE = b"\n ,.aeiouybcdfghlmnprstw"


class Node(NamedTuple):
    number: int


def expand(code):
    return code if code < 16 else (8 + code % 8) << (code // 8 - 1)


def network(contexts, floors, is_local, selectors, trust_contexts, settings, structure):
    fields = dict(zip(CODED.split(), map(expand, settings[:16]), strict=True))
    fields |= dict(zip(PLAIN.split(), settings[18:], strict=True), sharing=128 * settings[16], sure=16 * settings[17])
    fields |= {"contexts": contexts, "selectors": selectors, "trust_contexts": trust_contexts, "structure": structure}
    return SimpleNamespace(**fields, floors=[*map(expand, floors)], is_local=is_local)


def preset(number, contexts=32, selectors=8):
    whole = network(**PRESETS[number]._asdict())
    whole.contexts = whole.contexts[:contexts]
    whole.selectors = whole.selectors[:-1][: selectors - 1] + whole.selectors[-1:]
    return whole


def read_recipe(source):
    first, second = source.read(2)
    if second == 127:
        counts = N, _ = source.read(2)
        contexts, selectors, trust_contexts = ([source.read(3) for _ in range(count)] for count in (*counts, 2))
        floors, is_local, settings, (structure,) = map(source.read, (N, N, 23, 1))
        recipe = network(contexts, floors, is_local, selectors, trust_contexts, settings, structure)
    else:
        recipe = preset(second & 127, *source.read(2 if second & 128 else 0))
    recipe.T, recipe.cursors, recipe.is_primed = 9 + first % 16, 4 if first & 16 else 1, first >> 7
    recipe.period = read_varint(source) if recipe.structure in (1, 2) else 0
    spelling, recipe.outline = first >> 5 & 3, None
    if spelling == 3:
        recipe.outline = [read_varint(source) for _ in range(8)]
        recipe.nodes = vocabulary_tree(recipe.outline[3:])
    elif spelling == 2:
        recipe.nodes = byte_tree(source.read(source.read(1)[0]), int.from_bytes(source.read(32), "little"))
    else:
        recipe.nodes = byte_tree(TEXT_TREE * spelling)
    return recipe


def list_recipe(recipe, size):
    listing = preset(0) if recipe.selectors else preset(0, len(recipe.contexts))
    listing.T, listing.nodes = min(max(size.bit_length() + 1, 9), 17), byte_tree(TEXT_TREE)
    listing.cursors, listing.is_primed, listing.period = 1, False, 0
    return listing


def rows(children):
    return [children[at : at + 32] for at in range(0, len(children), 32)]


def byte_tree(frequent, rare_set=0):
    usual = rows([byte for byte in range(256) if byte not in frequent and not rare_set >> byte & 1])
    rare = rows([byte for byte in range(256) if rare_set >> byte & 1])
    root = [*frequent, *map(Node, range(1, 1 + len(usual) + bool(rare)))]
    return [root, *usual, [Node(len(usual) + 2 + number) for number in range(len(rare))], *rare]


def vocabulary_tree(leaves):
    inner = [0]
    for count in leaves[:0:-1]:
        inner.insert(0, (count + inner[0] + 31) // 32)
    nodes = []
    for depth, count in enumerate(leaves):
        token, node = sum(leaves[:depth]), 1 + sum(inner[:depth])
        nodes += rows([*range(token, token + count), *map(Node, range(node, node + inner[depth]))])
    return nodes


def paths_of(nodes):
    paths, waiting = {}, [(0, ())]
    for node, path in waiting:
        for symbol, child in enumerate(nodes[node]):
            if isinstance(child, Node):
                waiting.append((child.number, (*path, symbol)))
            else:
                paths[child] = (*path, symbol)
    return paths


def read_strings(listing):
    strings, buffer, at = [], bytearray(32), 0
    while at + 1 < len(listing):
        length = max(listing[at] - 0xF5, 0)
        buffer[length], length, at = listing[at + 1], length + 1, at + 2
        while at < len(listing) and length < 32 and listing[at] < 0xF5:
            buffer[length], length, at = listing[at], length + 1, at + 1
        strings.append(bytes(buffer[:length]))
    return strings


def traits(string):
    """The shown byte, and the value."""
    first = string[0]
    if len(string) == 1:
        return first, 4 * string.lower()[0] + (first in LETTERS)
    if first not in LETTERS:
        return 10 if 10 in string else next((byte for byte in reversed(string) if byte > 32), first), 0
    h = 0
    for byte in string.lower():
        h = (h + byte) * K2
    return first, 4 * top(h, 22) + 2 * (len(string) != 1 + (first >= 0xC2) + (first >= 0xE0)) + 1
