"""The mixer as a block method. With a vocabulary, its list is coded first, in the same bitstream as the tokens."""

import numpy as np

from nmlzip.coding.coder import Decoder, Encoder, untrimmed
from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.errors import DamagedError
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Coded, Method, Primer, Salvaged, Share, SideInputs
from nmlzip.methods.mixer.presets import LIST_PRESET, PRESET_KINDS, PRESETS
from nmlzip.methods.mixer.primed import borrowed, is_reused
from nmlzip.methods.mixer.recipe import MIN_TABLE_BITS, TEXT_TREE, Recipe, Shape, peek_shape
from nmlzip.methods.mixer.running import Mixer
from nmlzip.methods.mixer.start import Sizes, state_memory
from nmlzip.methods.mixer.vocabulary import LONGEST, MOST_TOKENS, Outline, Vocabulary, longest_list
from nmlzip.methods.registry import MethodId


def _list_mixer(recipe: Recipe, size: int) -> Mixer:
    """It is as large as the tokens' own network if that is shallow, so that both use one kernel."""
    contexts, selectors = recipe.network.shape
    network = PRESETS[LIST_PRESET] if selectors else PRESETS[LIST_PRESET].first(contexts, 0)
    return Mixer(Recipe(network, _list_table_bits(size), TEXT_TREE, preset=LIST_PRESET), size)


def _list_table_bits(size: int) -> int:
    return min(max(size.bit_length() + 1, MIN_TABLE_BITS), 17)


def encode_bytes(recipe: Recipe, data: Bytes, meter: Meter | None = None, primer: Primer | None = None) -> Coded:
    encoder = Encoder(meter)
    with borrowed(recipe, len(data), primer) as mixer:
        mixer.encode(encoder, data)
    return Coded(MethodId.MIXER, recipe.pack(), encoder.finish_trimmed())


def encode_tokens(
    recipe: Recipe, vocabulary: Vocabulary, listing: Bytes, tokens: Bytes, meter: Meter | None = None
) -> Coded:
    """A token's cost goes to its first byte, and the list's is spread over all."""
    costs = meter.costs if meter else None
    if meter is not None and costs is not None:
        meter.costs = np.zeros(max(len(listing), len(tokens)))
    encoder = Encoder(meter)
    _list_mixer(recipe, len(listing)).encode(encoder, listing)
    if meter is not None and meter.costs is not None and costs is not None:
        costs[:], meter.costs[:] = meter.costs.sum() / len(costs), 0
    Mixer(recipe, len(tokens), vocabulary.spelling).encode(encoder, tokens)
    if meter is not None and meter.costs is not None and costs is not None:
        costs[vocabulary.starts(tokens)] += meter.costs[: len(tokens) : 2]
        meter.costs = costs
    return Coded(MethodId.MIXER, recipe.pack(), encoder.finish_trimmed())


def mixer_memory(shape: Shape, size: int) -> int:
    """The most that decoding takes. A list is coded with small tables, which are gone before the tokens' are made."""
    history = 2 * size if shape.has_vocabulary else size
    tables = state_memory(Sizes(shape.size_bits(history), *shape[:3]))
    if not shape.has_vocabulary:
        return tables + history + 2 * shape.longest_primer
    listed = longest_list(size)
    of_list = state_memory(Sizes(listed.bit_length(), _list_table_bits(listed), *PRESETS[LIST_PRESET].shape))
    return max(tables, of_list) + history + size + listed + min(MOST_TOKENS, 2 * listed) * 3 * LONGEST


class _Decoding:
    """The history that a body decodes to: its bytes, or else its tokens."""

    vocabulary: Vocabulary | None = None

    def run(self, body: Reader, size: int, primer: Primer | None) -> Bytes:
        recipe = Recipe.unpack(body, size)
        decoder = Decoder(untrimmed(body.rest()))
        if not isinstance(outline := recipe.spelling, Outline):
            with borrowed(recipe, size, primer) as mixer:
                data = mixer.decode(decoder, size)
                return data.copy() if is_reused(recipe, size, primer) else data
        self.vocabulary = Vocabulary(outline, _list_mixer(recipe, outline.list_size).decode(decoder, outline.list_size))
        return Mixer(recipe, 2 * outline.tokens, self.vocabulary.spelling).decode(decoder, 2 * outline.tokens)


class MixerMethod(Method):
    def describe(self, recipe: Reader) -> str:
        return "mix"

    def memory(self, recipe: Reader, size: int) -> int:
        return mixer_memory(peek_shape(recipe), size)

    def shares(self, body: Reader, size: int) -> list[Share]:
        whole = body.rest()
        preset = Recipe.unpack(Reader(whole), size).preset
        return [Share("mixed" if preset is None else PRESET_KINDS[preset], size, len(whole))]

    def primer(self, body: Reader, size: int) -> list[tuple[int, int]]:
        shape = peek_shape(body)
        return [(-shape.longest_primer, 0)] if shape.is_primed else []

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        decoding = _Decoding()
        data = decoding.run(body, size, side.given)
        if decoding.vocabulary is not None and len(data := decoding.vocabulary.join(data, size)) < size:
            raise DamagedError("a block's tokens end before its data does")
        return data

    def salvage(self, body: bytes, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Salvaged:
        from nmlzip.methods.shared.salvage import decode_cut

        decoding, primer = _Decoding(), side.given and Primer(side.given.data)  # a kept mixer would hide its history
        history, known = decode_cut(lambda reader: decoding.run(reader, size, primer), body)
        if decoding.vocabulary is None:
            return Salvaged(history, known)
        # Nothing tells where the tokens after a gap belong.
        return Salvaged.prefix(decoding.vocabulary.join(history[: np.append(known, False).argmin()], size), size)


METHOD = MixerMethod()
