"""A lossless compressor that can account for every bit."""
