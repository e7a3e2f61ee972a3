"""The kernels that split text into cells, and that score models of them."""
