"""Find the records in a text: its dialect, then its columns and their types, and then what predicts each."""
