"""The loop that encodes, decodes and measures a block: a pass of the network, then the predictor over its rows."""

from collections.abc import Callable
from typing import Final, cast

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.coder import TwoWayKernel
from nmlzip.kernels.calling import Argument
from nmlzip.kernels.state import State
from nmlzip.lm.layout import PAGE
from nmlzip.lm.loading import LanguageModel
from nmlzip.lm.network import Network
from nmlzip.lm.predictor import MEMBERS, new_predictor

_MOST_GUESSES: Final = 11


class Run(TwoWayKernel):
    """One block. The range coder calls it as it would a kernel, with no arguments. Use it in `with run.network`."""

    def __init__(
        self, model: LanguageModel, pages: int, size: int, threads: int, symbols: NDArray[np.int32] | None = None
    ) -> None:
        """An encoder gives the block's symbols."""
        super().__init__("nmlzip.lm.kernels.loop", "code_pass")
        self._vocabulary, self._size, self._is_decoding = model.vocabulary, size, symbols is None
        self._symbols = np.zeros(1 + (size if symbols is None else len(symbols)), np.int32)
        self._symbols[0] = model.shape.start_token
        if symbols is not None:
            self._symbols[1:] = symbols
        self.network = Network(model.shape, model.weights, pages, threads)
        self.state = new_predictor(model.vocabulary, self.network, self._symbols, size * self._is_decoding)
        self.member_bits = np.zeros(len(MEMBERS))  # each one's ideal length so far, when encoding

    def bind(self, *arguments: Argument) -> Callable[[], int]:
        coder, code_rows = cast(State, arguments[0]), super().bind(*arguments, self.state, self._size)

        def code_pass() -> int:
            self.run_network()
            done = code_rows()
            self._passed(coder)
            return done

        return code_pass

    def run_network(self) -> None:
        state, position = self.state, self.state["position"]
        upcoming = self._guesses(position) if self._is_decoding else self._symbols[position:-1]
        batch = upcoming[: PAGE - position % PAGE]
        self.network.run(position, self._vocabulary.as_tokens(batch))
        state["batch"][: len(batch)], state["rows"], state["row"] = batch, len(batch), 0

    def _guesses(self, position: int) -> NDArray[np.int32]:
        """The latest symbol, then those that followed its longest match.

        A decoder's pass mostly waits for the weights to come from memory, so a few more rows cost little, and each
        right guess saves a pass. A wrong one leaves no trace.
        """
        length, place = self.state["longest"], self.state["longest_place"]
        if not length:
            return self._symbols[position : position + 1]
        return np.resize(self._symbols[place:position][: 1 + _MOST_GUESSES], 1 + min(length, _MOST_GUESSES))

    def _passed(self, coder: State) -> None:
        if not self._is_decoding:
            self.member_bits -= np.log2(self.state["outcomes"].reshape(PAGE, -1)[: self.state["row"]]).sum(axis=0)


class CutRun(Run):
    """Notes how many bytes were decoded before the range decoder read past the payload's end."""

    known = 0
    words_left = 0

    def _passed(self, coder: State) -> None:
        self.words_left -= coder["words_used"]
        if self.words_left >= 0:
            self.known = min(self.state["done"], self._size)
