from contextlib import suppress

import numpy as np
import pytest

from nmlzip.detect.dna import share_of_bases
from nmlzip.errors import DamagedError
from nmlzip.methods.dna.letters import join_letters, split_letters
from nmlzip.methods.dna.lines import join_lines, split_lines
from tests.arrays import as_bytes
from tests.sources import bases, fasta, fastq, letters, noise, words

LINES = [
    b"",
    b"@",
    b"+",
    b"@r",
    b"+r",
    b"+s",
    b">x",
    b"A",
    b"AC",
    b"@C",
    b"ACGTNNacgu",
    b"+IIIIIIIII",
    b"AC\r",
    b"A\0A",
]
SAMPLE = b">one\nACGT\nACGT\nAC\n@two\nGGnn\n+two\n!@+!\nrest"


def streams(parts):
    return [part.tobytes() for part in parts]


def test_a_known_split():
    lines = split_lines(as_bytes(SAMPLE))
    layout = bytes([0, 1, 3 + 4, 2, 3 + 2, 1, 2, 1, 0, 1])
    assert streams(lines) == [layout, b">one\n@two\nrest\n", b"!@+!\n", b"ACGTACGTACGGnn"]
    found = split_letters(as_bytes(b"ACgtNNNaC-"), False, 100)
    assert streams(found) == [bytes([2, 3]), bytes([4, 3, ord("N"), 2, 1, ord("-")]), bytes([0, 1, 2, 3, 0, 1])]


def test_any_lines_are_joined_again():
    generator = np.random.default_rng(0)
    pool = [*LINES, b"@r\nAC\n+r\n@C", b"@r\nAC\n+\n+r"]
    for _ in range(3000):
        data = b"\n".join(pool[index] for index in generator.integers(len(pool), size=generator.integers(1, 12)))
        if data and (split := split_lines(as_bytes(data))):
            assert join_lines(split, len(data)).tobytes() == data


def test_any_letters_are_joined_again(monkeypatch):
    monkeypatch.setattr("nmlzip.methods.dna.letters._CHUNK", 7)
    generator = np.random.default_rng(0)
    for attempt in range(1000):
        sequence = generator.choice(as_bytes(b"ACGTUacgtuNNn\0\xe1\xc1"), attempt % 30)
        found = split_letters(sequence, attempt % 7 < 3, 1000)
        assert found.bases.max(initial=0) < 4
        assert np.array_equal(join_letters(found, attempt % 7 < 3, 1000), sequence)


@pytest.mark.parametrize("echo", [False, True])
def test_reads_cut_anywhere(echo):
    data = fastq(12, echo)
    for cut in range(0, 400, 7):
        piece = data[cut : len(data) - cut]
        assert join_lines(split_lines(as_bytes(piece)), len(piece)).tobytes() == piece


def test_data_that_would_make_long_tables_is_declined():
    assert split_lines(as_bytes(b"A\n" * 1000)) is None
    assert split_letters(as_bytes(b"AN" * 1000), False, 2000) is None
    assert split_letters(as_bytes(b"Aa" * 1000), False, 2000) is None


def damaged(parts, generator):
    index = generator.integers(len(parts))
    stream = parts[index].copy()
    stream[generator.integers(len(stream))] = generator.choice([0, 1, 2, 3, 10, 127, 255])
    return parts._replace(**{parts._fields[index]: stream[: len(stream) - generator.integers(2)]})


def test_damaged_streams_are_refused_or_stay_within_the_size():
    generator = np.random.default_rng(0)
    lines, found = split_lines(as_bytes(SAMPLE)), split_letters(as_bytes(b"ACgtNNNaC-"), False, 20)
    for _ in range(1000):
        with suppress(DamagedError):
            assert len(join_lines(damaged(lines, generator), len(SAMPLE))) == len(SAMPLE)
        with suppress(DamagedError):
            assert len(join_letters(damaged(found, generator), False, 20)) <= 20


def test_dna_is_known_by_its_lines():
    sequence = letters(bases(50_000))
    for data in sequence, fasta(sequence.lower()), fasta(sequence).replace(b"\n", b"\r\n"), fastq(300):
        assert share_of_bases(as_bytes(data)) > 0.4
    alignments = b"".join(b"read\t%b\t*\n" % sequence[at : at + 100] for at in range(0, 50_000, 100))
    for data in words(50_000), noise(50_000), alignments:
        assert share_of_bases(as_bytes(data)) < 0.1
