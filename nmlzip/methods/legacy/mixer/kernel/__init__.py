"""The mixer's compiled half. `loop.code_chunk` is the way in."""
