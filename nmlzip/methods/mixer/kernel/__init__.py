"""The mixer's compiled half. `m` is the mixer's state, `c` a cursor's, and `loop.py` puts the steps together."""
