"""Tables, text and typed tosses give one answer however they were saved, or a message that names the cause."""

import io
import math

import numpy as np
import pytest

import nmlzip
from nmlzip.reporting.inputs.tables import read_columns
from tests.exact.support import CLASS
from tests.reporting.words import answer

ROWS = [["day", "place", "height"], ["1", "Zürich", "1200.5"], ["2", "Oslo", "-3.25"], ["3", "Zürich", "7"]]
TABLE = "".join(",".join(row) + "\n" for row in ROWS)
EUROPEAN = TABLE.replace(",", ";").replace(".", ",")
TABLES = {
    "plain": TABLE.encode(),
    "Windows": b"\xef\xbb\xbf" + TABLE.replace("\n", "\r\n").encode(),
    "old Mac": TABLE.replace("\n", "\r").encode(),
    "Unicode text": TABLE.replace(",", "\t").encode("utf-16"),
    "cp1252": TABLE.encode("cp1252"),
    "semicolons": f"sep=;\n{EUROPEAN}".encode(),
    "thousands": EUROPEAN.replace("1200", "1.200").encode(),
    "quoted": "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in ROWS).replace("1200", "1,200").encode(),
    "spaced": TABLE.replace(",", " , ").upper().encode(),
    "titled and padded": f"height,,\n,,\n{TABLE},,\n\n".replace("\n", ",,\n").encode(),
    "joined": TABLE.replace("\n3", "\nday,place,height\n3").encode(),
}
TOSSES = (np.random.default_rng(0).random(1001) < 0.2).astype(int)
DIGITS = "".join(map(str, TOSSES))
TYPED = {
    "bare": DIGITS.encode(),
    "a last newline": DIGITS.encode() + b"\n",
    "a line each": "\r\n".join(DIGITS).encode(),
    "spaces": " ".join(DIGITS).encode("utf-8-sig"),
    "a list": str(TOSSES.tolist()).encode(),
    "UTF-16": ",".join(DIGITS).encode("utf-16"),
    "letters": DIGITS.translate(str.maketrans("01", "TH")).encode(),
    "floats": "".join(f"{toss:.18e}\n" for toss in TOSSES).encode(),
    "an array": TOSSES,
    "booleans": (TOSSES > 0).tolist(),
    "a string": DIGITS,
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_however_it_was_saved(name):
    places, heights = read_columns(TABLES[name], ["place", "height"])
    assert places.symbols().indexes.tolist() == [0, 1, 0] and heights.numbers()[1].tolist() == [1200.5, -3.25, 7]
    (row,) = nmlzip.report(io.BytesIO(TABLES[name]), column="place", model="kt", order=0)
    assert row.ideal_bits == pytest.approx(4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,x\n", "no rows"),
        ("a,b\n1,2\n", "no column 'x'; the header seems to be 'a', 'b'"),
        ("x,x\n1,2\n", "2 columns named"),
        ("a,x\n1,2,5\n", "line 2 has 3 cells"),
        ('a,x\n1,2\n1,"2\n3,4\n', "line 3 cannot be read"),
        ("a,x\n1,2\n2,\n3,4\n", "line 3: column 'x' is empty"),
        ("a,x\n1,2\n2,NaN\n", "line 3: column 'x' has 'NaN'"),
        ("a,x\ns,m\n1,2\n3,4\n", "line 2 .* units"),
        ("a,x\n1,2\nTotal,2\n", "line 3, 'Total'"),
        ("a,x\n1,2\nSource: us\n", "line 3, 'Source: us'"),
        ("a;x\n1;987\n2;1.234\n", "line 3: .* '1.234' .* --decimal"),
        ("PK\3\4", "save the sheet as CSV"),
    ],
)
def test_a_table_that_is_in_doubt_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        read_columns(text.encode(), ["x"])[0].numbers()


def test_what_a_column_holds():
    def column(*cells, **options):
        return read_columns("\n".join(["n;x", *(f"0;{cell}" for cell in cells)]), ["x"], **options)[0]

    assert column("987", "1.234", decimal=",").numbers()[1].tolist() == [987, 1234]
    assert column("2024-02-28", "2024-03-01 12:00").numbers()[1].tolist() == [0, 2.5]
    assert column("1", "1.0", "", "2").symbols().indexes.tolist() == [0, 0, 1, 2]
    assert (
        column("01", "001", "1").symbols().alphabet_size
        == column(*(10**20 + n for n in range(3))).symbols().alphabet_size
        == 3
    )
    with pytest.raises(ValueError, match="line 42: column 'x' has 'n/a'"):
        column(*np.arange(40) / 4, "n/a").symbols()


@pytest.mark.parametrize(("unit", "count", "kinds"), [("chars", 15, 6), ("words", 5, 2), ("lines", 3, 2)])
@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("né ab\nné ab\n\nab".encode(), None),
        ("ne\u0301 ab \r\nné\xa0ab\r\n\r\nab\r\n".encode("utf-16"), None),
        ("né ab\nné ab\n\nab\n".encode("cp1252"), "cp1252"),
    ],
)
def test_text_however_it_was_saved(content, encoding, unit, count, kinds):
    report = nmlzip.report(content, symbols=unit, encoding=encoding, model="kt")
    assert (report.subject.symbols, report.subject.alphabet_size, report.bytes) == (count, kinds, len(content))


def test_text_in_another_encoding_is_refused_by_its_line():
    with pytest.raises(ValueError, match=r"line 2 is not utf-8 text.*--encoding"):
        nmlzip.report("abc\nné".encode("cp1252"), symbols="chars")


@pytest.mark.parametrize("name", TYPED)
def test_typed_tosses_are_tosses(name):
    ones = TOSSES.sum()
    best = -ones * math.log2(0.2) - (len(TOSSES) - ones) * math.log2(0.8)
    report = nmlzip.report(TYPED[name], coins=CLASS)
    assert report.within_bound and "1,001 tosses" in answer(report, "read")
    for row in report:
        assert (row.ml_bits, row.regret_bits) == pytest.approx((best, 2), abs=1e-6)
        assert row.ideal_bits <= row.payload_bits <= row.ideal_bits + 64


def test_tosses_in_a_column_and_with_a_prior():
    table = "n,won\n" + "".join(f"{n},{['FALSE', 'TRUE'][toss]}\n" for n, toss in enumerate(TOSSES))
    rows = nmlzip.report(table.encode(), column="won", coins=CLASS[::-1], prior=[1, 1, 1, 5])
    assert [row.regret_bits for row in rows] == pytest.approx([2, math.log2(8 / 5), math.log2(8 / 5)], abs=1e-6)


def test_other_bytes_are_still_read_as_their_bits_and_the_report_says_so():
    assert nmlzip.report(TYPED["bare"], coins=[0.5], alphabet="bits")[0].ml_bits == 8008
    assert "own bits" in answer(nmlzip.report(b"coin tosses", coins=CLASS), "read")
    assert "--symbols tosses" in answer(nmlzip.report(TYPED["a line each"], model="kt"), "read")


def test_a_slip_among_the_tosses_is_named():
    with pytest.raises(ValueError, match="line 2 has '2' among the tosses"):
        nmlzip.report(b"0101010\n0120101\n", coins=CLASS)
