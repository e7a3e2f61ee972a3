"""The parts of everything.py. Each takes a `Workload` and yields `Figure`s."""
