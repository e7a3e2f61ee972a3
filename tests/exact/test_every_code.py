"""What holds for every exact code: round trips, limits, damage, and the same bytes on every CPU."""

import contextlib
import os
import subprocess
import sys

import numpy as np
import pytest

import nmlzip
from nmlzip.coding.fields import Reader
from nmlzip.methods import registry as methods
from nmlzip.methods.base import RECIPE_PREFIX
from nmlzip.models import registry
from nmlzip.models.options import Options, ReportOptions
from tests.exact.support import CLASS, ESTIMATORS, ROOT, TEXT, account, decode, noise

CODES = [
    *({"model": name} for name in (*ESTIMATORS, "nml", "two-part", "mdl", "ctw")),
    *({"model": name, "alphabet": alphabet} for name in ("snml", "nml", "two-part") for alphabet in ("bits", "used")),
    *({"model": name, "coins": CLASS} for name in ("two-part", "bayes", "nml")),
    *({"model": "two-part", "grid": grid} for grid in ("uniform", "fisher")),
    *({"model": name, "coins": (0, 0.3, 1)} for name in ("two-part", "bayes", "nml")),
    {"model": "plugin", "order": 8},
    {"model": "kt", "order": 24, "alphabet": "bits"},
    {"model": "ctw", "order": 8},
]
every_code = pytest.mark.parametrize("options", CODES, ids=lambda options: "-".join(map(str, options.values())))


@every_code
def test_round_trip_within_bounds(options):
    assert nmlzip.decompress(nmlzip.compress(b"", **options)) == b""
    for data in b"x", bytes(9000), b"\xff" * 9000, noise(9000), TEXT:
        costs = np.zeros(len(data))
        result = account(data, costs, **options)
        assert decode(result.coded, len(data)) == data
        assert result.within_bound
        assert costs.sum() == pytest.approx(result.meter.ideal_bits)
        assert result.coded.payload in nmlzip.compress(data, **options)


@every_code
def test_every_short_length(options):
    for length in range(1, 301, 7 if options["model"] == "mdl" else 1):
        assert nmlzip.decompress(nmlzip.compress(TEXT[:length], **options)) == TEXT[:length]


@every_code
def test_the_edges_of_a_block(options):
    for length in 1023, 1024, 1025, 2048:
        assert nmlzip.decompress(nmlzip.compress(TEXT[:length], block_size=1024, **options)) == TEXT[:length]


@every_code
def test_any_body_is_refused_or_gives_the_size_asked_for(options):
    coded, random = account(TEXT[:200], **options).coded, np.random.default_rng(1)
    method, body = methods.method(coded.method), coded.recipe + coded.payload
    assert method.describe(Reader(body[:RECIPE_PREFIX]))
    damaged = [coded.recipe + filler * len(coded.payload) for filler in (b"\0", b"\xff")] + [body[:1], body[:-4]]
    for place in [*range(len(coded.recipe)), *random.integers(0, len(body), 20)]:
        damaged.append(body[:place] + random.bytes(1) + body[place + 1 :])
    for bad in damaged:
        with contextlib.suppress(nmlzip.NMLZipError):
            assert len(method.decode(Reader(bad), 200)) == 200


@pytest.mark.parametrize(
    "options",
    [{"model": "ctw", "order": depth} for depth in range(9)]
    + [{"model": "kt", "order": order} for order in range(9)]
    + [{"model": "kt", "order": order, "alphabet": "bits"} for order in (0, 18, 19, 24)]
    + [{"model": "nml"}, {"model": "mdl", "order": 8}],
    ids=str,
)
def test_the_largest_block_needs_under_a_gibibyte_and_a_larger_one_is_refused(options):
    size = registry.settle(Options(**options)).block_size
    with contextlib.suppress(ValueError):
        size = registry.settle(Options(block_size=1 << 26, **options)).block_size
    settled = registry.settle(Options(block_size=size, **options))
    assert registry.model(settled.model).encoding_memory(settled, size) < 950 << 20
    with pytest.raises(ValueError, match="block"):
        registry.settle(Options(block_size=size + 1, **options))
    if options["model"] != "mdl":
        coded = account(b"abc", **options).coded
        with pytest.raises(nmlzip.NMLZipError, match="longer than"):
            methods.method(coded.method).memory(Reader(coded.recipe), size + 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "nml", "order": 1}, "only at order 0.*use snml"),
        ({"model": "two-part", "order": 2}, "only at order 0"),
        ({"model": "bayes"}, "needs a class.*use kt"),
        ({"model": "nml", "coins": CLASS, "alphabet": "bytes"}, "use alphabet bits"),
        ({"model": "two-part", "coins": CLASS, "grid": "fisher"}, "not both"),
        ({"model": "two-part", "grid": "square"}, "uniform, fisher"),
        ({"model": "nml", "grid": "fisher"}, "it is for two-part"),
        ({"model": "bayes", "coins": (1e-13, 0.5)}, "between 0 and 1"),
        ({"model": "bayes", "coins": CLASS, "prior": (1, 2)}, "each of the 4 coins"),
        ({"model": "bayes", "coins": CLASS, "prior": (1, 2, 3, 0)}, "above 0"),
        ({"model": "two-part", "prior": (1, 2)}, "needs a class"),
        ({"model": "nml", "coins": CLASS, "prior": (1, 2, 3, 4)}, "it is for two-part, bayes"),
        ({"model": "bayes", "coins": (float("nan"),)}, "between 0 and 1"),
        ({"model": "bayes", "coins": (0.5, 0.5)}, "different coins"),
        ({"model": "bayes", "coins": ()}, "different coins"),
        ({"model": "kt", "order": 9}, "from 0 to 8"),
        ({"model": "kt", "order": 25, "alphabet": "bits"}, "from 0 to 24"),
        ({"model": "mdl", "order": -1}, "from 0 to 8"),
        ({"model": "ctw", "order": 9}, "from 0 to 8"),
        ({"model": "snml", "alphabet": "words"}, "bytes, bits, used"),
    ],
)
def test_a_combination_with_no_code_says_why(options, message):
    with pytest.raises(ValueError, match=message):
        registry.settle(ReportOptions(**options))


def test_a_generic_cpu_with_checked_indexes_reads_and_writes_the_same_bytes():
    codes = [{"model": "snml", "order": 0}, {"model": "plugin"}, {"model": "nml"}, {"model": "ctw"}]
    script = (
        "import sys, nmlzip\n"
        "text = nmlzip.decompress(sys.stdin.buffer.read())\n"
        f"sys.stdout.buffer.write(b''.join(nmlzip.compress(text, **options) for options in {codes}))"
    )
    environment = os.environ | {"NMLZIP_CPU": "generic", "NMLZIP_CHECK_INDEXES": "1"}
    packed = nmlzip.compress(TEXT, model="snml")
    child = subprocess.run([sys.executable, "-c", script], input=packed, env=environment, cwd=ROOT, capture_output=True)
    assert child.stdout == b"".join(nmlzip.compress(TEXT, **options) for options in codes), child.stderr.decode()
