"""Search for better contexts and rates for one kind of data, starting from a level's network.

Usage: python benchmarks/tune_mixer.py [--level 6] [--contexts N] [--step-cost 0.08] FILE...

The score is the mean over slices of the files of log(size) + step cost * full steps per byte, so a step cost of 0.08
gives up 8% of size to save one step a byte. The result is printed in the notation of presets.py.
"""

import argparse
import heapq
import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np

from nmlzip.coding import coder
from nmlzip.detect.content import examine
from nmlzip.methods.mixer.network import LARGEST, Context, Limits, Network, Rates, parse_contexts
from nmlzip.methods.mixer.start import KERNEL, new_arguments
from nmlzip.methods.mixer.state import Feature
from nmlzip.mix import mixer_recipes
from nmlzip.mix.levels import LEVELS

SLICE = 2 << 20
LEAST_GAIN = 1.5e-4
CONTEXTS = parse_contexts(
    "0 1 12 123 1234 12345 123456 12345678 12345678+far 2 23 34 13 14 24 234 3456 5678 48 1+guess 12+guess guess+trust "
    "after_1 after_2 1+after_1 1+after_2 12+after_2 alignment 1+alignment coarse coarse+alignment word 1+word 12+word "
    "word+word_1 1+word+word_2 word+punctuation word+nesting 1+punctuation 1+nesting shape word+shape 1+up+column "
    "column+line_start word+key word+key_above 1+key+nesting 1+recent_guess"
)
STRUCTURED = parse_contexts(
    "place spot before 1+place 1+spot 1+before 12+place 12+spot before+place spot+before spot+around before+around"
)
SELECTORS = parse_contexts("1 12 2 trust 1+trust guess+trust alignment after_1 coarse nesting shape word place spot")


class Search:
    def __init__(self, paths: list[Path], level: int, step_cost: float) -> None:
        wholes = [np.fromfile(path, np.uint8) for path in paths]
        self.slices = [data[max(len(data) - SLICE, 0) // 3 :][:SLICE] for data in wholes]
        self.recipes = [mixer_recipes.choose_recipe(data, examine(data), LEVELS[level]) for data in self.slices]
        self.step_cost = step_cost
        self.score = cache(self._score)

    def _score(self, network: Network) -> float:
        scores = []
        for data, recipe in zip(self.slices, self.recipes, strict=True):
            machine = new_arguments(recipe._replace(network=network, preset=None), len(data), data)
            size = len(coder.encode(KERNEL, len(data), *machine))
            scores.append(math.log(size) + self.step_cost * machine.mixer["steps"] / len(data))
        return fmean(scores)

    def grow(self, network: Network, count: int) -> Network:
        """Add the best context, again and again. Gains only shrink, so only the leader's needs measuring anew."""
        pool = CONTEXTS + STRUCTURED if self.recipes[0].structure else CONTEXTS
        queue = [(-math.inf, 0, context) for context in pool if context not in network.contexts]
        heapq.heapify(queue)
        while len(network.contexts) < count:
            _, measured_at, context = heapq.heappop(queue)
            larger = network._replace(contexts=(*network.contexts, context))
            if measured_at == len(network.contexts):
                network = larger
            else:
                heapq.heappush(queue, (self.score(larger) - self.score(network), len(network.contexts), context))
        return network

    def shrink(self, network: Network, count: int) -> Network:
        while len(contexts := network.contexts) > count:
            fewer = (contexts[:index] + contexts[index + 1 :] for index in range(len(contexts)))
            network = min((network._replace(contexts=kept) for kept in fewer), key=self.score)
        return network

    def rank(self, network: Network) -> Network:
        """Put the contexts in order of importance, so that a faster level can keep the first few."""
        smaller, dropped = network, []
        while len(smaller.contexts) > 1:
            before, smaller = smaller.contexts, self.shrink(smaller, len(smaller.contexts) - 1)
            dropped += set(before) - set(smaller.contexts)
        return network._replace(contexts=(*smaller.contexts, *reversed(dropped)))

    def choose_selectors(self, network: Network) -> Network:
        for index in range(len(network.selectors)):
            before, (present, *after) = network.selectors[:index], network.selectors[index:]
            options = (network._replace(selectors=(*before, option, *after)) for option in (present, *SELECTORS))
            network = min(options, key=self.score)
        return network

    def adjust(self, network: Network) -> Network:
        """One pass of coordinate descent over the rates and limits."""
        for name in Rates._fields + Limits._fields:
            while self.score(best := min(nudged(network, name), key=self.score)) < self.score(network) - LEAST_GAIN:
                network = best
        return network


def nudged(network: Network, name: str) -> Iterator[Network]:
    if name in Limits._fields:
        for change in -2, 2:
            value = min(max(getattr(network.limits, name) + change, 1), getattr(LARGEST, name))
            yield network._replace(limits=network.limits._replace(**{name: value}))
        return
    factor = {"count_offset": 1.125, "sure": 1.25}.get(name, 1.7)
    for value in getattr(network.rates, name) * factor, getattr(network.rates, name) / factor:
        yield network._replace(rates=network.rates._replace(**{name: max(value, name == "count_offset")}))


def notation(contexts: tuple[Context, ...]) -> str:
    def spell(context: Context) -> str:
        digits = "".join(str(back + 1) for back in range(8) if context.bytes_back >> back & 1)
        return "+".join(filter(None, [digits, *(Feature(number).name.lower() for number in context[1:] if number)]))

    return " ".join(spell(context) or "0" for context in contexts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--level", type=int, default=6)
    parser.add_argument("--contexts", type=int)
    parser.add_argument("--step-cost", type=float, default=0.08)
    arguments = parser.parse_args()
    search = Search(arguments.files, arguments.level, arguments.step_cost)
    start = search.recipes[0].network
    count = arguments.contexts or len(start.contexts)
    network = search.shrink(search.grow(start, count + 3), count)
    network = search.rank(search.adjust(search.choose_selectors(network)))
    settings = {**network.rates._asdict(), **network.limits._asdict()}
    defaults = Rates._field_defaults | Limits._field_defaults
    changed = [f"{name}={value:.2g}" for name, value in settings.items() if abs(value / defaults[name] - 1) > 0.06]
    print(f'describe("{notation(network.contexts)}", "{notation(network.selectors)}", {", ".join(changed)})')
    print(f"score {search.score(start):.4f} -> {search.score(network):.4f}")


if __name__ == "__main__":
    main()
