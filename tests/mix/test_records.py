"""Tables through the whole planner: as people save them, inside other files, and where the mixer is better."""

import gzip
import random
import re
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

import nmlzip
from nmlzip.mix.general import mixed_part
from nmlzip.mix.levels import LEVELS
from nmlzip.mix.records import records_or_mixed
from tests import sources, tables
from tests.safety import samples

CLEAN = tables.as_csv(tables.flights(4000))


@cache
def size(data, **options):
    coded = nmlzip.compress(data, **options)
    assert nmlzip.decompress(coded) == data
    return len(coded)


def in_some_lines(change):
    lines = CLEAN.splitlines(keepends=True)
    lines[7::150] = map(change, lines[7::150])
    return b"".join(lines)


SAVED = {
    "CR": CLEAN.replace(b"\n", b"\r"),
    "CRLF": CLEAN.replace(b"\n", b"\r\n"),
    "a BOM": CLEAN.decode().encode("utf-8-sig"),
    "UTF-16": CLEAN.decode().encode("utf-16"),
    "a space after each comma": CLEAN.replace(b",", b", "),
    "decimal commas": CLEAN.replace(b",", b";").replace(b".", b","),
    "tabs": CLEAN.replace(b",", b"\t"),
    "quotes": re.sub(rb"[^,\n]+", rb'"\g<0>"', CLEAN),
    "a title": b"Flights of 2024, by number\n\n" + CLEAN,
    "ragged rows": in_some_lines(lambda line: line.rpartition(b",")[0] + b"\n"),
    "line ends in quotes": in_some_lines(lambda line: re.sub(rb"[A-Z]+", b'"New\nYork, NY"', line, count=1)),
    "gzip": gzip.compress(CLEAN, mtime=0),
    "tar": sources.tar([CLEAN]),
}


def test_a_table_costs_little_more_than_its_noise():
    entropy = 2 * np.log2(6) + 2 * np.log2(9000) + np.log2(200 * (2 * np.pi * np.e) ** 0.5)
    assert size(CLEAN) < 1.04 * 4000 * entropy / 8


@pytest.mark.parametrize("how", SAVED)
def test_a_table_as_people_save_it_costs_what_a_clean_one_does(how):
    assert size(SAVED[how]) < 1.03 * size(CLEAN)


def test_each_block_finds_the_table_again():
    assert size(CLEAN, block_size=50_000) < 1.1 * size(CLEAN)


def test_a_counter_costs_almost_nothing():
    assert size(b"i\n" + b"".join(b"%d\n" % number for number in range(1, 100_001))) < 200


def test_the_mixer_keeps_a_table_that_it_codes_better():
    chance = random.Random(0)
    runs = [b"".join(b"%d\n" % chance.randrange(10) for _ in range(150)) for _ in range(12)]
    data = np.frombuffer(b"".join(chance.choices(runs, k=100)), np.uint8)
    assert records_or_mixed(data, LEVELS[6], None).coded == mixed_part(data, LEVELS[6], None).coded


def test_other_files_never_load_the_coder(tmp_path):
    (path := tmp_path / "text").write_bytes(samples.text(30_000) + samples.source_code(30_000))
    program = "import sys, nmlzip; nmlzip.compress(open(sys.argv[1], 'rb').read()); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program, path], capture_output=True, text=True, check=True).stdout
    assert "nmlzip.mix.plan" in modules and "nmlzip.methods.records" not in modules
