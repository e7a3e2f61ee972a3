"""Forge schemas and payloads, and decode them with every index checked.

Usage: python -m tests.methods.records.fuzzing [CASES [FIRST_CASE]]

The schema of a real file is compressed, so damage to that seldom leaves a valid one. Here it is stored.
"""

import random
import sys
from collections import Counter

import numpy as np

from nmlzip.coding.fields import Reader
from nmlzip.errors import NMLZipError
from nmlzip.methods.base import NO_SIDE_INPUTS
from nmlzip.methods.records import columns as c
from nmlzip.methods.records.method import METHOD, records_part
from nmlzip.methods.shared.part import stored_part
from tests import tables
from tests.safety import samples
from tests.safety.elsewhere import CHECKED, call_with

VALUES = 0, 1, 2, 3, 4, 5, 8, 13, 16, 18, 20, 29, 30, 32, 62, 63, 64, 255, 2**28, 2**31, 10**18


def _seed(text):
    table, coded = tables.table_of(text), tables.as_records(text).coded
    METHOD.bundle(body := Reader(coded.recipe + coded.payload), len(text)).decode(NO_SIDE_INPUTS)
    source = table.split.source
    return len(text), source.sizes(table.schema, table.table_bits), len(source.cells), table.schema, bytes(body.rest())


def _forged(chance, size, sizes, cells, schema, payload):
    columns = schema.columns.copy()
    for _ in range(chance.choice([0, 1, 1, 2, 6])):
        field = chance.randrange(chance.choice([c.ENTRIES, c.TERMS, c.FIELDS]))
        columns[chance.randrange(len(columns)), field] = chance.choice(VALUES[: chance.choice([6, 14, 21])])
    schema = schema._replace(columns=np.where(np.arange(c.FIELDS) == c.UNIT, columns.clip(1), columns))
    match chance.randrange(8):
        case 0:
            payload = payload[: chance.randrange(len(payload))] + chance.randbytes(4000)
        case 1:
            payload = chance.randbytes(40_000)
        case 2:
            patterns = tuple(bytes(chance.choices(each, k=47)) for each in schema.patterns)
            schema = schema._replace(patterns=patterns, doubt=chance.randrange(17))
        case 3:
            sizes = sizes._replace(heap=sizes.heap * 3, pieces=chance.randrange(sizes.heap * 3), table_bits=8)
        case 4:
            size, cells = chance.choice([size // 3, size * 4]), chance.choice([1, cells // 3, cells * 4])
    coded = records_part(size, sizes, cells, stored_part(schema.pack(), None), payload, None).coded
    return coded.recipe + coded.payload, size


def _run(seeds, numbers):
    verdicts = Counter()
    for number in numbers:
        body, size = _forged(random.Random(number), *seeds[number % len(seeds)])
        try:
            assert len(METHOD.decode(Reader(body), size)) == size
            verdicts["decoded"] += 1
        except NMLZipError as error:
            verdicts["decoded, then refused" if "its data" in str(error) else "refused"] += 1
        except Exception as fault:
            raise AssertionError(f"case {number}") from fault
    return verdicts


def fuzz(numbers):
    texts = samples.orders(80), tables.log(100), tables.as_json_lines(tables.flights(50))
    return call_with(CHECKED, _run, list(map(_seed, texts)), numbers)


def main(count=100_000, first=0):
    print(dict(fuzz(range(first, first + count))))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
