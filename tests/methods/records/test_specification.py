"""The decoder that was written from docs/format/records.md reads what the encoder writes."""

import random

import pytest

from tests import tables
from tests.methods.records.plain_decoder import PlainRecords
from tests.safety import samples


def spellings(count):
    """Every notation, round numbers, a key to recall by, and more strings than one step can name."""
    chance, words, levels = random.Random(2), samples.text(9000).decode().split(), [0] * 3
    for row in range(count):
        levels[sensor := chance.randrange(3)] += chance.randrange(-3, 4)
        yield [
            sensor,
            levels[sensor] + 10**6 * sensor,
            f"{chance.randrange(-(10**6), 10**6):+,}",
            f"{chance.randrange(2**20):06X}",
            f"{chance.randrange(9000) / 8:9}",
            f"{chance.randrange(24)}{chance.randrange(60):02}",
            f"{chance.randrange(24):02}{chance.randrange(60):02}{chance.randrange(60):02}",
            f"{1 + row % 12}/{1 + row % 28}/{row % 30:02} {1 + row % 12}:{row % 60:02} {'AP'[row % 5 % 2]}M",
            f"2024-03-01 10:00:{row % 60:02}.{chance.randrange(1000):03}",
            chance.choice([1, 3, 7]) * 10 ** chance.randrange(12) if row % 9 else "NA",
            chance.randrange(10**17) if row % 50 == 49 else row,
            chance.choice(words),
        ]


def with_prose(count):
    """Enough new strings to get a tree."""
    return [[row, samples.text(90, row % 95).decode().replace("\n", " ")] for row in range(count)]


CASES = {
    "orders": lambda: samples.orders(150),
    "log": lambda: tables.log(200),
    "json": lambda: tables.as_json_lines(tables.flights(60)),
    "spellings": lambda: tables.as_csv(spellings(160), "\t", list("abcdefghijkl")),
    "prose": lambda: tables.as_csv(with_prose(100), header=["n", "text"]),
}


@pytest.mark.parametrize("name", CASES)
def test_the_plain_decoder_reads_it(name):
    coded = tables.as_records(text := CASES[name]()).coded
    assert PlainRecords(coded.recipe + coded.payload).decode() == text
