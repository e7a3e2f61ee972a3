"""The quick part of `portability`: the mixer and the additive coder, whose lanes are what differs most between CPUs."""

import pytest

from tests.safety.portability import can_run, differing


@pytest.mark.parametrize("target", ["generic x86-64", "AVX2 alone"])
def test_same_bytes_for_another_cpu(target):
    if not can_run(target):
        pytest.skip(f"this CPU cannot run code for {target}")
    assert differing(target, ["text", "text -1", "table", "x86"]) == []
