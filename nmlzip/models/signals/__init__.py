"""Sampled signals: audio, images and numeric arrays, found by their content and coded by prediction."""

from nmlzip.models.signals.encoding import encode_signal, signal_memory
from nmlzip.models.signals.finding import find_signal, settle_hints
from nmlzip.models.signals.layout import Signal

__all__ = ["Signal", "encode_signal", "find_signal", "settle_hints", "signal_memory"]
