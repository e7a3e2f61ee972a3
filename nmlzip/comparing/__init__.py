"""Run many coders over many files, check every round trip, and lay out the figures."""
