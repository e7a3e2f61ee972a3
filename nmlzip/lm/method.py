"""Read a block that a language model wrote. The file never chooses which model is tried, and nothing is downloaded."""

from contextlib import suppress
from typing import Final

from nmlzip.coding.coder import CODER_MEMORY, Decoder, untrimmed
from nmlzip.coding.fields import Reader
from nmlzip.errors import DamagedError
from nmlzip.lm import hub, predictor
from nmlzip.lm.architecture import LanguageModelError, read_architecture
from nmlzip.lm.coding import CutRun, Run
from nmlzip.lm.layout import PAGE, RECALL, SCRATCH
from nmlzip.lm.loading import LanguageModel, load
from nmlzip.lm.network import MOST_THREADS
from nmlzip.lm.recipe import FOOTPRINT_UNIT, Recipe, footprint
from nmlzip.methods.base import NO_SIDE_INPUTS, Bytes, Method, Salvaged, Share, SideInputs
from nmlzip.models.options import DEFAULT_LM, LMChoice

LARGEST_BLOCK: Final = 1 << 22
_FIXED_MEMORY: Final = predictor.FIXED_MEMORY + 4 * (PAGE + 2) * RECALL + MOST_THREADS * SCRATCH.size + CODER_MEMORY


def memory_for(units: int, size: int) -> int:
    return units * FOOTPRINT_UNIT + _FIXED_MEMORY + predictor.MEMORY_PER_BYTE * size


def _label(recipe: Recipe) -> str:
    """Safe for a terminal."""
    text = recipe.label.decode(errors="replace") or DEFAULT_LM
    return "".join(character if character.isprintable() else "?" for character in text)


def _find_model(recipe: Recipe, choice: LMChoice) -> LanguageModel:
    label = _label(recipe)
    need = f"this needs the language model labelled '{label}', with the hash {recipe.digest.hex()}"
    try:
        folders = hub.at_hand(choice.name)
        for folder in folders:
            # A model of another size is not loaded, so a block gets no more memory than it declares.
            is_as_large = footprint(read_architecture(folder), recipe.pages) == recipe.footprint
            if is_as_large and load(folder).digest == recipe.digest:
                return load(folder)
    except LanguageModelError as problem:
        raise LanguageModelError(f"{need}, but {problem}") from None
    if not folders and choice.name == label:
        raise LanguageModelError(f"{need}, which is not in the hub's cache; run 'hf download {choice.name}' first")
    found = f"{choice.name} is a different one" if folders else f"{choice.name} is not in the hub's cache"
    advice = "name the right one's folder with --lm, or if it is on the hub, run 'hf download NAME' and use --lm NAME"
    raise LanguageModelError(f"{need}, and {found}; {advice}")


class LanguageModelMethod(Method):
    def describe(self, recipe: Reader) -> str:
        return f"lm:{Recipe.read_start(recipe).digest.hex()}"

    def shares(self, body: Reader, size: int) -> list[Share]:
        whole = body.rest()
        return [Share(f"lm, labelled '{_label(Recipe.read(Reader(whole)))}'", size, len(whole))]

    def memory(self, recipe: Reader, size: int) -> int:
        if size > LARGEST_BLOCK:
            raise DamagedError("a block is longer than its model allows")
        return memory_for(Recipe.read_start(recipe).footprint, size)

    def decode(self, body: Reader, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Bytes:
        recipe, choice = Recipe.read(body), side.lm or LMChoice()
        run = Run(_find_model(recipe, choice), recipe.pages, size, choice.threads)
        with run.network:
            Decoder(untrimmed(body.rest())).run(run, size)
        output: Bytes = run.state["output"]
        return output

    def salvage(self, body: bytes, size: int, side: SideInputs = NO_SIDE_INPUTS) -> Salvaged:
        """The usual way decodes made-up words to the block's end, twice, which here would take very long."""
        recipe, choice = Recipe.read(reader := Reader(body)), side.lm or LMChoice()
        run, payload = CutRun(_find_model(recipe, choice), recipe.pages, size, choice.threads), reader.rest()
        run.words_left = len(payload) // 4 - 2  # the decoder reads two words ahead
        with run.network, suppress(DamagedError):
            Decoder(payload[: len(payload) & ~3]).run(run, size)
        return Salvaged.prefix(run.state["output"][: run.known], size)


METHOD = LanguageModelMethod()
