"""Conditional lengths: what an input costs a decoder that already has other data.

`mix` takes that data as a reference, and so runs as it does for a file. An exact code continues instead: it reads the
given symbols for nothing, and goes on into the input with its counts and its context. No file holds such a code.
"""
