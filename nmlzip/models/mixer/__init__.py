"""The context mixer: predictions from many contexts, weighed by a network that learns as it codes."""

from nmlzip.models.mixer.kinds import Kind, classify
from nmlzip.models.mixer.method import METHOD, encode_mixed, mixer_memory

__all__ = ["METHOD", "Kind", "classify", "encode_mixed", "mixer_memory"]
