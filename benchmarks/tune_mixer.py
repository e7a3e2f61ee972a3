"""Search for a network of the mixer: its contexts in order of importance, and its settings.

Usage: python benchmarks/tune_mixer.py FOLDER [--contexts N] [--selectors N] [--structure NAME] [--words CUTTING]

FOLDER holds files of one kind; machine code must be filtered already. The score is the mean logarithm of their
compressed sizes. The result is printed in the notation of `describe`. Released presets never change, so a better
network is spelled out in the recipe, or gets a new preset number.
"""

import argparse
import heapq
import math
from pathlib import Path

import numpy as np

from nmlzip.coding.coder import Encoder
from nmlzip.detect.content import record_length, separator
from nmlzip.detect.trees import fit_tree
from nmlzip.detect.words.tokens import Cutting, tokenise
from nmlzip.methods.mixer.network import HIGHEST, LOWEST, Settings, describe
from nmlzip.methods.mixer.recipe import PLAIN_TREE, Recipe
from nmlzip.methods.mixer.running import Mixer
from nmlzip.methods.mixer.state import WAYS
from nmlzip.methods.mixer.vocabulary import Vocabulary

BYTES = "0 1 12 123 1234 12345 123456 12345678 12345678+far 1+after_1 1+after_2 after_2 1+guess 12+guess guess+trust "
TEXT = (
    "word 1+word word+word_1 1+word+word_1 word+word_2 1+word+word_2 shape 1+shape word+shape 1+up+column up+column "
    "column+line_start 1+nesting word+nesting 1+punctuation word+punctuation 1+key+nesting word+key "
    "word+key_above 23 2 "
)
BINARY = "2 3 4 23 34 13 14 24 48 234 5678 3456 1+alignment 12+alignment alignment 4+alignment coarse 1+word after_1 "
TOKENS = (
    "0 12 34 56 1234 1256 3456 123456 12345678 word 12+word word+word_1 12+word_1 word+word_2 12+word_2 word_1 "
    "word_1+word_2 shape 12+shape word+shape 12+punctuation punctuation nesting 12+nesting 12+key "
    "key+nesting 12+key_above "
    "key_above+punctuation column+line_start 12+after_1 after_1 after_2 12+guess guess+trust "
)
STRUCTURED = (
    "place spot before around 1+place 12+place 1+spot spot+before spot+around before+place "
    "1+before 1+before+around word+place "
)
DEEP = "1+recent_guess guess+recent_guess 12+recent_guess "
SELECTORS = (
    "0 1 2 12 seen+trust 1+trust seen shape nesting recent_guess guess+trust word alignment coarse column after_1 "
)
ONLY_DEEP = {"upper_rate", "final_rate", "curve_rate", "sharing", "recent_length"}
SMALL_STEPS = {"match_length", "recent_length", "patience", "tenure"}


class Corpus:
    def __init__(self, folder, structure, cutting):
        self.structure, self.files = structure, []
        for path in sorted(folder.iterdir()):
            data, vocabulary = np.fromfile(path, np.uint8), None
            period = {"records": record_length(data) or 4, "fields": separator(data)}.get(structure, 0)
            table_bits = min(len(data).bit_length(), 19)
            spelling = fit_tree(data, WAYS) if len(data) > 20_000 and structure != "records" else PLAIN_TREE
            if cutting:
                spelling, listing, data = tokenise(data, Cutting[cutting.upper()], 12)
                vocabulary, table_bits = Vocabulary(spelling, listing).spelling, 18
            self.files.append((data, vocabulary, table_bits, spelling, period))

    def score(self, contexts, trust, selectors, settings):
        network = describe(" ".join(contexts), " ".join(trust), " ".join(selectors), "", self.structure)
        total = weights = 0
        for data, vocabulary, table_bits, spelling, period in self.files:
            recipe = Recipe(
                network._replace(settings=settings), table_bits + 2 * bool(selectors), spelling, False, period
            )
            Mixer(recipe, len(data), vocabulary).encode(encoder := Encoder(), data)
            weight = len(data) ** 0.3
            total, weights = total + weight * math.log(len(encoder.finish())), weights + weight
        return total / weights


class Search:
    def __init__(self, corpus, **choices):
        self.corpus, self.choices = corpus, choices
        self.best = corpus.score(**choices)

    def attempt(self, **change):
        if (score := self.corpus.score(**self.choices | change)) >= self.best - 5e-5:
            return False
        self.best, self.choices = score, self.choices | change
        return True

    def grow(self, field, candidates, count, at_end=0):
        """Greedily. A candidate's gain only falls as others join, so a stale one need not be measured again."""
        queue = [(-math.inf, -1, name) for name in candidates if name not in self.choices[field]]
        while len(now := self.choices[field]) < count:
            gain, when, name = heapq.heappop(queue)
            longer = [*now[: len(now) - at_end], name, *now[len(now) - at_end :]]
            if when == len(now):
                self.best, self.choices = self.best + gain, self.choices | {field: longer}
            else:
                heapq.heappush(queue, (self.corpus.score(**self.choices | {field: longer}) - self.best, len(now), name))

    def replace(self, field, index, candidates):
        for name in set(candidates) - {each.partition("/")[0] for each in self.choices[field]}:
            self.attempt(**{field: [name if at == index else each for at, each in enumerate(self.choices[field])]})

    def adjust(self, step, fixed):
        """Each setting and each context's floor in turn, for as long as a step gains."""
        for name in Settings._fields:
            size = 1 + (name == "match_length") if name in SMALL_STEPS else step * (4 if name == "sharing" else 1)
            for change in [] if name in fixed else (size, -size):
                while (
                    getattr(LOWEST, name)
                    <= (value := getattr(self.choices["settings"], name) + change)
                    <= getattr(HIGHEST, name)
                ):
                    if not self.attempt(settings=self.choices["settings"]._replace(**{name: value})):
                        break
        for index in range(len(self.choices["contexts"])):
            for change in 2 * step, -2 * step:
                contexts = list(self.choices["contexts"])
                name, _, floor = contexts[index].partition("/")
                contexts[index] = f"{name}/{min(int(floor or 80) + change, 103)}"
                if self.attempt(contexts=contexts):
                    break


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--contexts", type=int, default=6)
    parser.add_argument("--selectors", type=int, default=0, help="0 for a shallow network")
    parser.add_argument("--structure", default="none")
    parser.add_argument("--words", choices=[each.name.lower() for each in Cutting])
    parser.add_argument("--text", action="store_true", help="offer the contexts for text, not those for binary data")
    parser.add_argument("--start", default="", help="contexts to begin with")
    parser.add_argument("--settings", default="", help="settings to begin with")
    options = parser.parse_args()
    is_deep = options.selectors > 0
    plain = TOKENS if options.words else BYTES + (TEXT if options.text else BINARY)
    plain += STRUCTURED * (options.structure != "none")
    candidates = (plain + DEEP * is_deep).split()
    settings = Settings(*map(int, options.settings.split()))._replace(**{"sure": 150} if is_deep else {})
    # These two trade size for speed, so a search for size would only raise them.
    fixed = {"sure", "firm_length"} | (set() if is_deep else ONLY_DEEP)
    search = Search(
        Corpus(options.folder, options.structure, options.words),
        contexts=options.start.split() or ["12"],
        trust=["12", "1234"],
        selectors=["1", "12"] * is_deep,
        settings=settings,
    )
    search.grow("contexts", candidates, max(options.contexts // 2, 2))
    search.adjust(6, fixed)
    for index in [] if options.start else range(2):
        search.replace("contexts", index, candidates)
    if is_deep:
        selectors = (SELECTORS + "place spot 1+place " * (options.structure != "none")).split()
        search.grow("selectors", selectors, options.selectors, at_end=1)
    search.grow("contexts", candidates, options.contexts)
    if not is_deep:
        search.replace("trust", 0, [name for name in plain.split() if "guess" not in name and "far" not in name])
    search.adjust(4, fixed)
    words = (" ".join(map(str, search.choices[field])) for field in ("contexts", "trust", "selectors", "settings"))
    print(options.folder.name, f"{math.exp(search.best):.0f}", (*words, options.structure), flush=True)


if __name__ == "__main__":
    main()
