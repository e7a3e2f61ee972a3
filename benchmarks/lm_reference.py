"""The default language model in PyTorch, in float32 on one thread. It needs `pip install torch transformers`."""

import math
import time
from typing import Final

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from nmlzip.models.options import DEFAULT_LM

OVERLAP: Final = 1024  # tokens that a window takes over from the one before, as context
BATCH: Final = 1024  # tokens; a longer batch is no faster for each
STEPPING_CONTEXT: Final = 3072  # as nmlzip's
STEPPING_PLACES: Final = 4
STEPS: Final = 16


class Reference:
    def __init__(self) -> None:
        torch.set_num_threads(1)
        torch.set_grad_enabled(False)
        self._model = AutoModelForCausalLM.from_pretrained(DEFAULT_LM, dtype=torch.float32)
        self._tokenizer = AutoTokenizer.from_pretrained(DEFAULT_LM)

    def tokens(self, data: bytes) -> torch.Tensor:
        """The start token, then the text's."""
        return torch.tensor([self._model.config.bos_token_id, *self._tokenizer(data.decode()).input_ids])

    def ideal_bits(self, tokens: torch.Tensor) -> float:
        """In windows of the model's whole context, each of which begins with the start token."""
        nats, done = 0.0, 1
        while done < len(tokens):
            first = max(done - OVERLAP, 1)
            window = torch.cat([tokens[:1], tokens[first:]])[: self._model.config.max_position_embeddings]
            states = self._model.model(window[None], use_cache=False).last_hidden_state[0, done - first : -1]
            for rows, right in zip(states.split(256), window[done - first + 1 :].split(256), strict=True):
                nats += float(torch.nn.functional.cross_entropy(self._model.lm_head(rows), right, reduction="sum"))
            done += len(states)
        return nats / math.log(2)

    def scoring_seconds(self, tokens: torch.Tensor) -> float:
        """For the whole text, at the rate of its first batch. A later one, with more context, would be slower."""
        batch, start = tokens[:BATCH], time.process_time()
        self.ideal_bits(batch)
        return (time.process_time() - start) * len(tokens) / len(batch)

    def stepping_seconds(self, tokens: torch.Tensor) -> float:
        """For the whole text, from a few steps with the cache at evenly spread places in its first context."""
        part, cache, done, seconds = min(len(tokens), STEPPING_CONTEXT) // STEPPING_PLACES, None, 0, 0.0
        for place in range(part // 2, STEPPING_PLACES * part, part):
            cache = self._model.model(tokens[None, done:place], past_key_values=cache, use_cache=True).past_key_values
            done, start = place + STEPS, time.process_time()
            for token in tokens[place:done]:
                self._model(token[None, None], past_key_values=cache, use_cache=True).logits.softmax(-1)
            seconds += time.process_time() - start
        return seconds * len(tokens) / (STEPPING_PLACES * STEPS)
