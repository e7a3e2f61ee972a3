"""`nmlzip report`, as a process."""

import csv
import io
import json
import math
from pathlib import Path

import pytest

from nmlzip import code_length
from tests.cli.shell import NOISE, TEXT, files, packed, put, run

pytestmark = pytest.mark.usefixtures("scratch")
KT = ("report", "-m", "kt", "--order", "1")
FIELDS = "model order ml_bits ideal_bits payload_bits file_bytes regret_bits bound_bits minimax_bits within_bound"
BROKEN_BOUND = "from nmlzip.theory import counts\ncounts.within = lambda bits, bound: False"


def test_json_from_a_file_and_from_a_pipe():
    put("f")
    from_file, from_pipe = json.loads(run(*KT, "--json", "f").out), json.loads(run(*KT, "--json", data=TEXT).out)
    assert list(from_file) == ["file", "bytes", "rows"] and from_pipe == from_file | {"file": "(stdin)"}
    (row,) = from_file["rows"]
    assert list(row)[:10] == FIELDS.split() and row["file_bytes"] == len(packed(model="kt", order=1))
    assert files() == {"f": TEXT}


def test_several_files_go_on_past_one_that_is_missing():
    put("a"), put("b", NOISE)
    result = run(*KT, "--json", "a", "gone", "b")
    assert result.complains(1, "gone", "No such file")
    assert [(made["file"], made["bytes"]) for made in json.loads(result.out)] == [("a", len(TEXT)), ("b", len(NOISE))]


def test_names_stay_text_in_the_table_and_the_csv():
    name = "=1+1,\x1b[2J\udcff"
    put(name)
    assert run(*KT, name).out.startswith(b"=1+1,\\x1b[2J\\xff: ")
    (record,) = csv.DictReader(io.StringIO(run(*KT, "--csv", name).out.decode()))
    assert (record["file"], record["bytes"], record["within_bound"]) == ("'=1+1,\\x1b[2J\\xff", str(len(TEXT)), "true")


def test_typed_tosses_with_a_prior():
    result = run("report", "--class", "0.2,0.8", "--prior", "3,1", "--json", data=b"0 0 0\r\n0 1\r\n")
    found = json.loads(result.out)
    assert found["symbols"] == 5 and found["rows"][1]["ideal_bits"] == pytest.approx(-math.log2(0.75 * 0.8**4 * 0.2))


def test_a_column_of_several_tables_goes_on_past_one_that_lacks_it():
    put("a.csv", b"n;sky\n1;sun\n2;fog\n"), put("b.csv", b"n,air\n1,2\n")
    result = run(*KT, "--csv", "--column", "sky", "b.csv", "a.csv")
    assert result.complains(1, "b.csv", "no column 'sky'")
    (record,) = csv.DictReader(io.StringIO(result.out.decode()))
    assert (record["file"], record["symbols"], float(record["ideal_bits"])) == ("a.csv", "2", 2)


def test_given_a_file_and_a_window():
    put("old", TEXT[:3000]), put("a", TEXT[1000:])
    result = run(
        *KT, "-m", "mix", "--json", "--given", "old", "--window", "1M", "--block-size", "1K", "a", "-", data=b"x"
    )
    (kt, mix), (_, piped) = (made["rows"] for made in json.loads(result.out))
    options = {"given": TEXT[:3000], "window": 1 << 20, "block_size": 1 << 10}
    assert (mix["file_bytes"], piped["file_bytes"]) == (
        len(packed(TEXT[1000:], **options)),
        len(packed(b"x", **options)),
    )
    assert kt["ideal_bits"] == pytest.approx(code_length(TEXT[1000:], model="kt", order=1, given=TEXT[:3000]))


def test_a_broken_bound_is_exit_1():
    result = run(*KT, "--json", data=TEXT, prelude=BROKEN_BOUND)
    assert result.complains(1, "kt:1 broke its bound") and not json.loads(result.out)["rows"][0]["within_bound"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-m", "nml", "--order", "1", "f"], "snml"),
        (["--prior", "1,2", "f"], "needs a class"),
        (["--decimal", ",", "f"], "column"),
        (["--symbols", "words", "--encoding", "morse", "f"], "no encoding"),
        (["--json", "--csv", "f"], "only one"),
        (["--html", "page.html", "page.html"], "would replace the input"),
        (["--html", "f", "page.html"], "would replace 'f'"),
        (["--html", "page.html", "gone"], "No such file"),
        (["--html", "nowhere/page.html", "f"], "No such file"),
        (["--html", "page.html", "--given", "page.html", "f"], "would replace the input"),
        (["--given", "gone", "f"], "gone: No such file"),
        (["."], "directory"),
    ],
)
def test_a_mistake_is_one_line_and_touches_nothing(arguments, cause):
    put("f"), put("page.html")
    before = files()
    assert run("report", *arguments).complains(1, cause) and files() == before


def test_a_missing_matplotlib_names_the_extra():
    result = run(*KT, "--html", "page.html", data=TEXT, prelude="import sys\nsys.modules['matplotlib'] = None")
    assert result.complains(1, "pip install matplotlib") and not Path("page.html").exists()
