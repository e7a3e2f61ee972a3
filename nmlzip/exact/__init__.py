"""The papers' codes, with their bounds. What their methods decode is frozen; what their models choose is free."""
