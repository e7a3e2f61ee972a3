"""The decoder of records, on forged and cut bodies."""

import numpy as np
import pytest

from nmlzip.errors import DamagedError
from nmlzip.methods.records import columns as c
from nmlzip.methods.records.method import METHOD
from nmlzip.methods.records.schema import Schema
from tests import tables
from tests.methods.records.fuzzing import fuzz


def test_forged_schemas_and_payloads_stay_within_bounds():
    verdicts = fuzz(range(1200))
    assert verdicts["decoded, then refused"] > 400 and verdicts["decoded"] > 30 and verdicts["refused"] > 30


def test_a_schema_comes_back_as_it_was():
    schema = tables.table_of(tables.log(300)).schema
    unpacked = Schema.unpack(schema.pack(), len(schema.columns))
    assert np.array_equal(unpacked.columns, schema.columns) and unpacked[1:] == schema[1:]


@pytest.mark.parametrize(
    ("field", "value"), [(c.TERMS, 10**6), (c.LIKE, 9), (c.NOTATION, 20), (c.WIDTH, 21), (c.MOST_PLACES, 3)]
)
def test_a_schema_that_breaks_a_rule_is_damage(field, value):
    schema = tables.table_of(tables.as_csv(tables.flights(20))).schema
    schema.columns[1, field] = value
    with pytest.raises(DamagedError):
        Schema.unpack(schema.pack(), len(schema.columns))


@pytest.mark.parametrize("share", [0.2, 0.5, 0.9])
def test_a_cut_body_gives_its_first_rows(share):
    coded = tables.as_records(text := tables.as_csv(tables.flights(2000))).coded
    data, known = METHOD.salvage((coded.recipe + coded.payload)[: int(share * coded.size)], len(text))
    assert text.startswith(data[known].tobytes()) and known.mean() > share - 0.06
