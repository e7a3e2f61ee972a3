"""The steps of the one loop that codes signals. `loop` puts them together; `state.py`, a level up, has their memory."""
