"""The user's own data as a report takes it: sequences, text, typed tosses and the columns of a table."""
