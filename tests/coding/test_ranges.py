"""The encoder for machines without constriction writes constriction's words."""

import sys

import numpy as np
import pytest

from nmlzip.coding import ranges
from nmlzip.coding.ranges import ConstrictionEncoder, KernelEncoder, RangeDecoder
from nmlzip.errors import DamagedError
from tests.cli.shell import TEXT, packed, run
from tests.coding.reference import constriction, decode_widths, range_decoder
from tests.safety.samples import EVERY, archive

TOTAL = 1 << 24


def written(kind, symbols, shares, step=1000):
    encoder = kind()
    for start in range(0, len(symbols), step):
        encoder.encode(symbols[start : start + step], shares[start : start + step])
    return encoder.interval(), encoder.finish().tolist()


def drawn(seed, count, size):
    """Widths of every magnitude, and symbols chosen without regard to them."""
    chance = np.random.default_rng(seed)
    running = (2.0 ** chance.uniform(-26, 0, (count, size))).cumsum(1)
    shares = np.diff(np.floor(running / running[:, -1:] * (TOTAL - size)), prepend=0)
    return chance.integers(size, size=count, dtype=np.int32), shares.astype(np.float32)


def homing(words, seed):
    """Symbols whose intervals all hold the number that has these words, and then zeros. Lower ends creep up to it."""
    chance, symbols, shares = np.random.default_rng(seed), [], []
    point, span, rest = words[0] << 32 | words[1], (1 << 64) - 1, words[2:]
    while rest:
        scale = span >> 24
        cut = int(chance.integers(1, TOTAL))
        if point >= scale * TOTAL:  # in the sliver that no symbol has
            break
        symbols.append(point >= scale * cut)
        shares.append((cut - 1, TOTAL - cut - 1))
        point, span = (point - scale * cut, scale * (TOTAL - cut)) if symbols[-1] else (point, scale * cut)
        if span < 1 << 32:
            point, span = point << 32 | rest.pop(0), span << 32
    return np.array(symbols, np.int32), np.array(shares, np.float32)


def exactly(symbols, shares):
    """The interval's two ends in Python's integers, which need no carries, and how many words they have."""
    lower, span, count = 0, (1 << 64) - 1, 2
    for symbol, row in zip(symbols.tolist(), shares.astype(int).tolist(), strict=True):
        lower, span = lower + (span >> 24) * (sum(row[:symbol]) + symbol), (span >> 24) * (row[symbol] + 1)
        if span < 1 << 32:
            lower, span, count = lower << 32, span << 32, count + 1
    return lower, lower + span, count


def streams():
    yield drawn(0, 50_000, 3)
    yield drawn(1, 300, 1000)
    for seed in range(1500):
        yield drawn(seed, seed % 12, 2 + seed % 3)
    for seed in range(12):  # every prefix, so that the last carry comes from a symbol, from the end, or never
        symbols, shares = homing([seed + 1, 7, 0, 0, 0, 0, 0, seed % 3 << 30, 0, 0], seed)
        for count in range(len(symbols)):
            yield symbols[:count], shares[:count]


def test_word_for_word():
    constriction()
    for symbols, shares in streams():
        assert written(KernelEncoder, symbols, shares) == written(ConstrictionEncoder, symbols, shares)


def test_the_words_lie_in_the_exact_interval_whatever_follows_them():
    carries = closing_zeros = 0
    for symbols, shares in streams():
        if 0 < len(symbols) < 1000:
            lower, upper, count = exactly(symbols, shares)
            words = written(KernelEncoder, symbols, shares, step=7)[1]
            for filler in 0, 0xFFFFFFFF:
                assert lower <= int.from_bytes(np.array([*words, filler][:count], ">u4").tobytes()) <= upper
            carries += len(words) > 5 and words[1] != lower >> 32 * (count - 2) & 0xFFFFFFFF
            closing_zeros += len(words) == count
    assert carries and closing_zeros  # the rare endings were reached


@pytest.mark.parametrize("row", [(5, -1, TOTAL - 7), (-3, 5, TOTAL - 5), (TOTAL - 4, 9, -8)])
def test_an_interval_that_could_not_be_decoded_is_refused(row):
    with pytest.raises(ValueError, match="interval"):
        KernelEncoder().encode(np.ones(1, np.int32), np.array([row], np.float32))


def test_the_decoder_in_python_reads_any_words_as_constriction_does():
    for seed in range(200):
        payload = np.random.default_rng(seed).bytes(4 * (seed % 9))
        ours, theirs = RangeDecoder(memoryview(payload)), range_decoder(payload)
        for row in drawn(seed, 20, 2 + seed % 5)[1]:
            try:
                symbol = decode_widths(theirs, row.astype(float) + 1)
            except AssertionError:
                with pytest.raises(DamagedError):
                    ours.decode(row)
                break
            assert ours.decode(row) == symbol


def test_words_that_no_symbol_has_are_damage():
    with pytest.raises(DamagedError):
        RangeDecoder(memoryview(b"\xff" * 8)).decode(np.array([9, TOTAL - 11], np.float32))


@pytest.mark.parametrize("name", ["short text", "text", "wav", "fasta", "zip", "flushed", "nml", "ctw", "own"])
def test_a_sample_has_the_same_bytes_with_either_encoder(name, monkeypatch):
    constriction()
    expected = archive(name)
    monkeypatch.setattr(ranges, "_encoder_class", lambda: KernelEncoder)
    assert EVERY[name].compress() == expected


def test_constriction_is_the_encoder_wherever_it_is_installed(monkeypatch):
    constriction()
    assert ranges._encoder_class.__wrapped__() is ConstrictionEncoder
    monkeypatch.setitem(sys.modules, "constriction", None)
    assert ranges._encoder_class.__wrapped__() is KernelEncoder


def test_the_commands_need_no_constriction():
    absent = "import sys; sys.modules['constriction'] = None"
    assert run(data=TEXT, prelude=absent) == (0, packed(), "")
    assert run("report", "-m", "kt", "--order", "0", data=TEXT, prelude=absent).status == 0
    compared = run("compare", "--coders", "gzip", "--json", __file__, prelude=absent)
    assert compared.status == 0 and b"constriction" not in compared.out
