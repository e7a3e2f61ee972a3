"""Predictors as a user would write them."""

import numpy as np


class Counting:
    def __init__(self, size=256, pseudocount=0.5):
        self.weights = np.full(size, pseudocount)

    def predict(self):
        return self.weights

    def update(self, symbol):
        self.weights[symbol] += 1


class Scripted:
    """Gives each list of weights in turn, and the last for ever."""

    def __init__(self, *predictions):
        self.predictions = list(predictions)

    def predict(self):
        return self.predictions[0]

    def update(self, symbol):
        self.predictions = self.predictions[1:] or self.predictions
