"""The quick part of `portability`: a sample of each coder that computes with lanes or floats."""

import pytest

from tests.safety.portability import can_run, differing

QUICK = ["text", "text -1", "text -9", "x86", "words", "cursors", "far copies", "wav", "npy floats", "fasta", "ar"]


@pytest.mark.parametrize("target", ["generic x86-64", "AVX2 alone"])
def test_same_bytes_for_another_cpu(target):
    if not can_run(target):
        pytest.skip(f"this CPU cannot run code for {target}")
    assert differing(target, QUICK) == []
