"""The range coder and the machinery that compiles, caches and runs kernels."""
