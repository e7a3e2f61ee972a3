"""The format: one package for each way to code a block. Nothing that a released decoder computes may change."""
