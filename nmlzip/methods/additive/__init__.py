"""The fastest level's coder: four rows of small integers add up to the logits, and all learn from one error."""
