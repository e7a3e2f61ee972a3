"""The fastest level's coder: four rows of small integers add up to the logits, and all learn from one error."""

import nmlzip.models.mixer  # noqa: F401 - before any of its modules, or two threads can deadlock in loading it
from nmlzip.models.additive.method import METHOD, additive_memory, encode_additive

__all__ = ["METHOD", "additive_memory", "encode_additive"]
