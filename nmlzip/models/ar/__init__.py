"""Autoregression with Gaussian noise as an exact code: sequential NML, with the order chosen by MDL."""

from nmlzip.models.ar.method import METHOD
from nmlzip.models.ar.model import MODEL

__all__ = ["METHOD", "MODEL"]
