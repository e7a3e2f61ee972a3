"""What a user picks with `-m lm`: code a block with a language model, or as `-9` does if that is shorter."""

import os
from dataclasses import dataclass, replace
from typing import Any, Final, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import watch
from nmlzip.coding.coder import Encoder
from nmlzip.coding.meter import FLUSH_BITS, Meter
from nmlzip.exact import common
from nmlzip.lm import hub
from nmlzip.lm.architecture import Architecture, read_architecture
from nmlzip.lm.coding import Run
from nmlzip.lm.layout import PAGE
from nmlzip.lm.loading import load
from nmlzip.lm.method import LARGEST_BLOCK, memory_for
from nmlzip.lm.predictor import MEMBERS, REGRET_BITS
from nmlzip.lm.recipe import FEWEST_PAGES, LONGEST_LABEL, Recipe, footprint
from nmlzip.methods.base import Bytes, Coded
from nmlzip.methods.registry import MethodId
from nmlzip.models import registry
from nmlzip.models.base import Account, Model
from nmlzip.models.cutting import Block, Cutter
from nmlzip.models.options import DEFAULT_LM, DEFAULT_MODEL, LMChoice, Options, choose_lm
from nmlzip.theory import counts

_USUAL_BLOCK_SIZE: Final = 1 << 18  # on a larger one, the tables of -9 and the weights together pass 800 MiB
_MOST_PAGES: Final = 48  # twice as many save about 1%, and take 40% longer
_TOKENIZER_MEMORY: Final = 1024  # for each token of the vocabulary
_GUARANTEE: Final = (
    f"the ideal length is at most {REGRET_BITS:.2f} bits above that of each member of the mixture,"
    " and the block is no longer than at -9"
)
_FALLBACK_GUARANTEE: Final = "-9 was no longer than the language model, so it coded the block; "


def pages_for(shape: Architecture, size: int) -> int:
    return max(min(shape.context // PAGE, _MOST_PAGES, size // PAGE + 1), FEWEST_PAGES)


class _Encoded(NamedTuple):
    coded: Coded
    member_bits: list[float]
    lengths: NDArray[np.int32]  # of each symbol, in bytes


class _Beaten(Exception):
    pass


@dataclass
class _Race(Meter):
    """Gives up once the payload is sure to be too long. That changes no byte, and spares a long wait."""

    most_bits: int = 0

    def add(self, *arrays: NDArray[Any]) -> None:
        super().add(*arrays)
        if self.quantised_bits - FLUSH_BITS > self.most_bits:
            raise _Beaten


def _encode(data: Bytes, choice: LMChoice, meter: Meter) -> _Encoded:
    model = load(hub.obtain(choice.name))
    symbols, pages = model.tokenizer.symbols(data.tobytes()), pages_for(model.shape, len(data))
    run, encoder = Run(model, pages, len(data), choice.threads, symbols), Encoder(meter)
    with run.network:
        encoder.run(run, len(data))
    label = b"" if choice.name == DEFAULT_LM else os.fsencode(hub.label_of(choice.name))[:LONGEST_LABEL]
    recipe = Recipe(pages, footprint(model.shape, pages), model.digest, label)
    coded = Coded(MethodId.LM, recipe.pack(), encoder.finish_trimmed())
    return _Encoded(coded, run.member_bits.tolist(), np.diff(model.vocabulary.starts)[symbols])


def _at_level_9(options: Options) -> Options:
    return registry.settle(Options(level=9, block_size=options.block_size))


class LM(Model):
    takes = ("lm",)

    def settle(self, options: Options) -> Options:
        """It fetches the model if need be, so that a wrong name is found before any file is touched."""
        choice = options.lm or choose_lm(None)
        hub.require("safetensors", "tokenizers")
        read_architecture(hub.obtain(choice.name))
        return replace(
            options, lm=choice, block_size=common.settle_block_size(options, _USUAL_BLOCK_SIZE, LARGEST_BLOCK)
        )

    def cutter(self, options: Options) -> Cutter:
        return registry.model(DEFAULT_MODEL).cutter(_at_level_9(options))

    def encoding_memory(self, options: Options, size: int) -> int:
        """The weights stay while `-9` runs, but the rest does not."""
        shape = read_architecture(hub.obtain(cast(LMChoice, options.lm).name))
        own = memory_for(footprint(shape, pages_for(shape, size)), size) + 16 * size
        other = shape.weight_count + registry.model(DEFAULT_MODEL).encoding_memory(_at_level_9(options), size)
        return max(own, other) + _TOKENIZER_MEMORY * shape.vocabulary_size

    def encode(self, block: Block, options: Options) -> Coded:
        with watch.without_progress():
            rival = registry.model(DEFAULT_MODEL).encode(block, _at_level_9(options))
        try:
            coded = _encode(block.data, cast(LMChoice, options.lm), _Race(most_bits=8 * rival.size)).coded
        except _Beaten:
            return rival
        return coded if coded.size < rival.size else rival

    def account(self, block: Block, options: Options, costs: NDArray[np.float64] | None = None) -> Account:
        with watch.without_progress():
            rival = registry.model(DEFAULT_MODEL).account(block, _at_level_9(options), costs)
        meter = Meter(None if costs is None else np.zeros_like(costs))
        coded, member_bits, lengths = _encode(block.data, cast(LMChoice, options.lm), meter)
        is_kept = counts.within(meter.ideal_bits, min(member_bits) + REGRET_BITS)
        is_kept &= common.within_coder_bound(coded, meter)
        account = Account(coded, meter, is_kept, _GUARANTEE)
        if rival.coded.size <= coded.size:
            account = Account(
                rival.coded, rival.meter, is_kept and rival.within_bound, _FALLBACK_GUARANTEE + rival.guarantee
            )
        elif costs is not None and meter.costs is not None:  # a token's bytes share its cost
            costs[:] = np.repeat(meter.costs[lengths.cumsum() - lengths] / lengths, lengths)
        account.details.update({"member_bits": member_bits, "member_names": MEMBERS})
        return account


MODEL = LM()
