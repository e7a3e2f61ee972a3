"""Autoregression with Gaussian noise as an exact code: sequential NML, with the order chosen by MDL."""
