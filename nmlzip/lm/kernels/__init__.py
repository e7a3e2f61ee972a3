"""The kernels of the language model. Each gives the same bits on every CPU."""
