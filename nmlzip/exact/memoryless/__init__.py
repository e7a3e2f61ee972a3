"""The order-0 codes that see a whole block first, or a class of coins: `nml`, `two-part` and `bayes`."""
