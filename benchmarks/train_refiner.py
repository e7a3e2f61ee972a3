"""Learn the starting weights of the language model's refiner from a folder of texts, and write them to a file.

Usage: python benchmarks/train_refiner.py FOLDER OUTPUT [NAME or FOLDER of the language model]

nmlzip/lm/refiner.bin was made from 1.2 MB of prose, source, markup and logs, in 62 pieces of 2 to 60 KB, under the
default model. It is part of the format: other weights need a new method number.
"""

import sys
from pathlib import Path

import numpy as np

from nmlzip.coding import coder
from nmlzip.kernels.calling import Kernel
from nmlzip.lm import hub
from nmlzip.lm.coding import Run
from nmlzip.lm.loading import load
from nmlzip.lm.model import pages_for
from nmlzip.lm.predictor import FEATURES, HIDDEN, SLOTS
from nmlzip.models.options import DEFAULT_LM

EPOCHS = 12
BATCH = 128
RATE = 0.004
DECAY = 0.02


class Recording(Run):
    """Codes a row at a time, and keeps what the refiner was shown."""

    def bind(self, *arguments):
        state, self.examples = self.state, []
        code_rows = Kernel.bind(self, *arguments, state, 1 << 62)

        def code_pass():
            self.run_network()
            for rows in range(1, state["rows"] + 1):
                state["rows"] = rows
                done = code_rows()
                is_right = state["candidates"][1:] == state["symbols"][state["position"]]
                right = 1 + is_right.argmax() if is_right.any() else 0
                chances = state["forecasts"][:SLOTS].astype(np.float32)
                self.examples.append((state["features"].astype(np.float16), np.log(chances), right))
            return done

        return code_pass


def examples(paths, name):
    """For each symbol: the features of each slot, the language model's logarithm of its chance, and the right slot."""
    model, found = load(hub.obtain(name)), []
    for path in paths:
        data = path.read_bytes()
        run = Recording(model, pages_for(model.shape, len(data)), len(data), 1, model.tokenizer.symbols(data))
        with run.network:
            coder.rehearse(run, len(data))
        found += run.examples
    return [np.array(column) for column in zip(*found, strict=True)]


def gradient(weights, features, logarithms, right):
    """The mean length in bits, and its gradient."""
    inputs, rows = features.astype(np.float32).reshape(-1, FEATURES), np.arange(len(right))
    hidden = np.maximum(inputs @ weights[:-1], 0)
    odds = logarithms + np.float32(np.log(2)) * (hidden @ weights[-1]).reshape(-1, SLOTS)
    errors = np.exp(odds - odds.max(axis=1, keepdims=True))
    errors /= errors.sum(axis=1, keepdims=True)
    bits = -np.log2(errors[rows, right]).mean()
    errors[rows, right] -= 1
    errors = errors.reshape(-1, 1) / len(right)
    return bits, np.vstack([(inputs * errors).T @ (hidden > 0).astype(np.float32) * weights[-1], errors.T @ hidden])


def train(features, logarithms, right):
    """AdamW, at a rate that falls to zero."""
    chance = np.random.default_rng(0)
    weights = chance.normal(0, 0.1, (FEATURES + 1, HIDDEN)).astype(np.float32)
    mean, square, step, batches = np.zeros_like(weights), np.zeros_like(weights), 0, len(right) // BATCH
    for epoch in range(EPOCHS):
        lengths = []
        for batch in np.array_split(chance.permutation(len(right)), batches):
            bits, slope = gradient(weights, features[batch], logarithms[batch], right[batch])
            mean, square, step = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2, step + 1
            direction = mean / (np.sqrt(square / (1 - 0.999**step)) + 1e-8) + DECAY * weights
            weights -= RATE * (1 - step / (EPOCHS * batches)) * direction
            lengths.append(bits)
        print(f"epoch {epoch + 1}: {np.mean(lengths):.4f} bits for each choice of a slot", flush=True)
    return weights


if __name__ == "__main__":
    folder, output, name = [*sys.argv[1:], DEFAULT_LM][:3]
    train(*examples(sorted(Path(folder).iterdir()), name)).astype("<f2").tofile(output)
