"""The account of an input, the experiments of `nmlzip theory`, and ways to show them. Importing this loads nothing."""
