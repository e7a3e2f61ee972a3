"""The results of Rissanen and Gruenwald, run as experiments. Each function returns an `Outcome`."""
