"""The steps of the one loop that codes samples. `loop` puts them together; `state.py`, above, has their memory."""
