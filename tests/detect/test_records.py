"""Splitting a text into cells, and choosing their models."""

import math
import random
from collections import Counter
from itertools import product
from string import ascii_lowercase

import numpy as np
import pytest

from nmlzip import theory
from nmlzip.detect.records.glance import may_be_records
from nmlzip.detect.records.sample import Scorer
from nmlzip.methods.records import columns as c
from tests import tables
from tests.safety import samples

ODD = [
    *("0", "00", "007", "-0", "+0", "-0.0", "0.", ".5", "-.5", "1e5", "1E-05", "NA", "null", "1.50", "1.5", "1,234"),
    *("1,23", "0x1F", "ff", "FF", "12:61", "24:00:00", "2023-02-29", "2024-02-29", "0000-01-01", "9999-12-31"),
    *("1.2.3.4", "1.2.3.256", "01.2.3.4", "", " 5", "5 ", '""', '"a,\nb"', *"-+ \"'\\()[]{}é\r\0"),
    *("9" * 18, "9" * 19, "-" + "9" * 18, "1" * 400, "0." + "3" * 30),
]
USUAL = [
    lambda chance: str(chance.randrange(-50, 10 ** chance.randrange(1, 19))),
    lambda chance: f"{chance.gauss(0, 9):.{chance.choice([2, 2, 2, 5])}f}",
    lambda chance: f"{chance.randrange(10**7):,}".replace(",", chance.choice("..,")),
    lambda chance: f"{chance.randrange(999):5}",
    lambda chance: f"{chance.getrandbits(chance.choice([24, 64])):06x}",
    lambda chance: f"{chance.randrange(24)}{chance.randrange(60):02}",
    lambda chance: f"{chance.randrange(1, 9999):04}-{chance.randint(1, 12):02}-{chance.randint(1, 31):02} 01:02:03.456",
    lambda chance: f"{chance.randint(1, 31)}/Dec/{chance.randrange(100):02} {chance.randint(0, 13)}:30 PM",
    lambda chance: ".".join(str(chance.randrange(260)) for _ in range(4)),
    lambda chance: f"k={chance.randrange(9)};v={chance.random():.3}:{chance.choice('ab')}",
    lambda chance: str(chance.randrange(1, 5) << chance.randrange(55)),
]
RECORDS = [
    lambda cells: ",".join(cells) + "\n",
    lambda cells: "\t".join(cells) + "\r\n",
    lambda cells: ";".join(f'"{cell}"' for cell in cells) + "\r",
    lambda cells: "{" + ", ".join(f'"k{at}": [{cell}]' for at, cell in enumerate(cells)) + "}\n",
    lambda cells: f"INSERT INTO t VALUES ({', '.join(cells)});\n",
    lambda cells: " is ".join(cells) + "\n",
]


@pytest.mark.parametrize("record", range(len(RECORDS)))
def test_any_spelling_in_any_dialect_comes_back(record):
    declined = 0
    for seed in range(12):
        chance = random.Random(f"{record} {seed}")
        makers, oddness = chance.choices(USUAL, k=chance.randint(1, 5)), chance.choice([0, 0.02, 0.3])
        rows = [
            [chance.choice(ODD) if chance.random() < oddness else make(chance) for make in makers] for _ in range(90)
        ]
        text = "".join(RECORDS[record](row[: -1 if chance.random() < oddness else None]) for row in rows).encode()
        text = text[chance.randrange(9) : len(text) - chance.randrange(9)]
        part = tables.as_records(text)
        declined += part is None
        assert part is None or tables.decoded(part) == text
    assert declined <= 2


@pytest.mark.parametrize("alphabet", [b'1,"\n', b'{}[]":,1a\\ \n', b"(),'1 \nVALUES", b"12:-/. \nx"])
def test_any_jumble_of_syntax_comes_back(alphabet):
    for seed in range(8):
        start = [b"", tables.as_json_lines(tables.flights(20)), tables.as_sql(tables.flights(20))][seed % 3]
        text = start + bytes(random.Random(seed).choices(alphabet, k=1 + 40 * seed))
        assert tables.decoded(tables.as_records(text)) == text


def test_dates_in_several_spellings_come_back():
    dates = (
        "10-01-2024",
        "10-Jan-2024",
        "3/4/24",
        "03/Apr/24",
        "Sat, 2 Mar 2024",
        "Mar  2",
        "2024.3.2",
        "24-03-02 10:00",
    )
    chance, clocks = random.Random(0), ("", "", " 1:05 PM", "T10:00:01.250", "-10.00.01.000250", ":23:59:60")
    text = "".join(f"at {chance.choice(dates)}{chance.choice(clocks[: 2 + row // 40])} ok\n" for row in range(200))
    assert tables.decoded(tables.as_records(text.encode())) == text.encode()


def nml_bits(symbols, naming):
    counts = Counter(symbols.tolist()).values()
    n, k = len(symbols), len(counts)
    fit = sum(count * math.log2(n / count) for count in counts)
    return k * naming - math.log2(math.factorial(k)) + math.log2(2 * k) + fit + theory.parametric_complexity(n, k)


@pytest.mark.parametrize(("n", "k"), [(10, 2), (200, 3), (200, 40), (5000, 2), (5000, 700)])
def test_a_length_is_that_of_nml(n, k):
    symbols = np.random.default_rng(n + k).integers(0, k, n)
    assert Scorer(n).grow(symbols, 20.0, 1, 0).bits == pytest.approx(nml_bits(symbols, 20), abs=0.2)


def test_the_search_takes_the_features_that_predict_and_no_other():
    features = np.random.default_rng(0).integers(0, 4, (6, 3000))
    features[0], scorer = 0, Scorer(3000)
    scorer.keys(6, 3000)[:] = features
    growth = scorer.grow(features[2] + 7 * features[5], 6.0, 6, 3)
    assert sorted(growth.chosen) == [2, 5] and growth.bits < 200
    assert scorer.grow(np.random.default_rng(1).integers(0, 3, 3000), 6.0, 6, 3).chosen == []


@pytest.mark.parametrize("form", [tables.as_csv, tables.as_json_lines, tables.as_sql])
def test_mdl_finds_what_follows_from_what(form):
    fields = {name.removeprefix("trip."): each for name, each in tables.fields(form(tables.flights(3000))).items()}
    assert list(fields) == ["(layout)", *tables.HEADER]
    assert {name.removeprefix("trip.") for name in fields["distance"].predictors} == {"origin", "dest"}
    assert fields["delay"].form.replace("trip.", "") == "left - planned"
    assert fields["id"].form == "previous" and not fields["planned"].predictors
    assert sum(fields[name].bits for name in ("id", "distance", "delay")) < 0.5 * 3000
    assert fields["planned"].bits / 3000 == pytest.approx(math.log2(9000), abs=0.25)


def test_fields_have_types():
    types = {name: field.type for name, field in tables.fields(samples.orders(600)).items()}
    assert [types[name] for name in ("id", "time", "client", "tax", "tag")] == [
        *("integer", "time", "address", "decimal", "hexadecimal")
    ]


def test_the_fields_of_a_log_predict_each_other():
    (padded,) = (field for name, field in tables.fields(tables.log(1500)).items() if name.startswith("padded"))
    assert padded.form.startswith("sent <") and padded.bits < 0.3 * padded.cells


def test_a_number_is_recalled_by_its_key():
    chance, levels, rows = random.Random(0), list(range(0, 2 * 10**6, 10**5)), []
    for _ in range(3000):
        levels[sensor := chance.randrange(20)] += chance.randrange(-40, 41)
        rows.append([f"s{'abcdefghijklmnopqrst'[sensor]}", levels[sensor]])
    level = tables.fields(tables.as_csv(rows, header=["sensor", "level"]))["level"]
    assert level.form == "previous with this sensor" and level.bits / 3000 < math.log2(81) + 0.6


def test_a_very_wide_row_shares_its_columns():
    rows = np.random.default_rng(0).integers(0, 99, (4, 9000)).tolist()
    text = tables.as_csv(rows[1:], header=rows[0])
    assert len(tables.table_of(text).schema.columns) == 14 and tables.decoded(tables.as_records(text)) == text


def test_past_the_most_columns_the_last_takes_the_others():
    names = map("".join, product(ascii_lowercase, repeat=3))
    text = "".join(f'{{"a_rather_long_name_{name}": {at % 7}}}\n' for at, name in enumerate(names)).encode()
    assert len(tables.table_of(text).schema.columns) == c.MOST_COLUMNS
    assert tables.decoded(tables.as_records(text)) == text


def test_a_text_with_no_free_byte_is_declined():
    assert tables.table_of(bytes(range(256)) + tables.log(100)) is None


def test_a_glance_tells_records_from_other_files():
    rows = list(tables.flights(500))
    for text in tables.as_csv(rows), tables.as_json_lines(rows), tables.as_sql(rows), tables.log(400):
        assert may_be_records(np.frombuffer(text, np.uint8))
    for text in samples.text(20_000), samples.source_code(20_000), samples.NOISE, samples.fasta(20_000):
        assert not may_be_records(np.frombuffer(text, np.uint8))
