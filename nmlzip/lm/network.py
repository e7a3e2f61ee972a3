"""One block's run of the network: its cache of keys and values, and the threads that share each pass."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, Final, Self

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding import watch
from nmlzip.kernels.calling import Kernel
from nmlzip.kernels.state import State, aligned_zeros
from nmlzip.lm.architecture import Architecture, padded
from nmlzip.lm.layout import NETWORK, PAGE, RECALL, SCRATCH
from nmlzip.lm.rotary import Rotary
from nmlzip.lm.weights import Weights, signs

MOST_THREADS: Final = 16  # a step of a small model has no work for more
_WORK: Final = Kernel("nmlzip.lm.kernels.network", "work")
_TASKS_PER_CALL: Final = 32  # between two looks for Ctrl-C
_running: set["Network"] = set()  # blocks that run at once divide the threads between them


class Network:
    """A position sees the block's first page, and the latest `pages - 1` up to itself. Use it in a `with`."""

    def __init__(self, shape: Architecture, weights: Weights, pages: int, threads: int = 1) -> None:
        slots, width = shape.layers * shape.key_heads * pages, padded(shape.vocabulary_size)
        values = aligned_zeros(weights.logits_start + PAGE * width, np.float32)
        self.logits = values[weights.logits_start :].reshape(PAGE, width)
        self.cosines = values[weights.cosines_start : weights.logits_start].reshape(PAGE, RECALL)
        self.state = State(
            NETWORK,
            hidden_size=shape.hidden_size,
            heads=shape.heads,
            key_heads=shape.key_heads,
            head_width=shape.head_width,
            pages=pages,
            epsilon=shape.epsilon,
            score_factor=1.4426950408889634 / math.sqrt(shape.head_size),
            steps=weights.steps,
            matrices=weights.matrices,
            factors=weights.factors,
            signs=signs(),
            values=values,
            rows=PAGE * shape.widest,
            cache=aligned_zeros(slots * 2 * PAGE * shape.head_width, np.uint8),
            cache_factors=aligned_zeros(slots * 3 * PAGE, np.float32),
            states=aligned_zeros(RECALL * padded(shape.hidden_size), np.uint8),
            state_scales=RECALL,
        )
        self._rotary, self._page = Rotary(shape), -1
        threads = min(threads, MOST_THREADS)
        self._calls = [_WORK.bind(self.state, State(SCRATCH), _TASKS_PER_CALL) for _ in range(threads)]
        self._pool = ThreadPoolExecutor(MOST_THREADS, "nmlzip")  # it starts a thread only when one is needed
        self._is_closed = False

    def __enter__(self) -> Self:
        _running.add(self)
        return self

    def __exit__(self, *_: object) -> None:
        _running.discard(self)
        self._is_closed = True
        self._pool.shutdown()

    def run(self, position: int, tokens: NDArray[Any]) -> None:
        """Fill a row of `logits` and `cosines` for each token. They lie in the page of the last call, or the next."""
        state = self.state
        if position // PAGE > self._page:
            self._page += 1
            state["angles"] = self._rotary.next_page()
            if self._page < state["pages"]:
                state["first_angles"] = state["angles"]
        threads = max(len(self._calls) // max(len(_running), 1), 1)
        state["tokens"][: len(tokens)] = tokens
        state["position"], state["count"], state["parts"] = position, len(tokens), 2 * threads - (threads == 1)
        state["claimed"] = state["finished"] = 0
        helpers = []
        with suppress(RuntimeError):  # no thread can start, so this one does all the work
            for call in self._calls[1:threads]:
                helpers.append(self._pool.submit(self._work, call, watch.Watcher()))
        self._work(self._calls[0], watch.current())
        wait(helpers)

    def _work(self, call: Callable[[], int], watcher: watch.Watcher) -> None:
        while (outcome := call()) != 1 and not self._is_closed:
            watcher.check()
            if outcome:
                time.sleep(0)
