"""`--window` and `--rsyncable`, and what `-l` and `-lv` show of them."""

import random

import pytest

from tests.cli.shell import NOISE, TEXT, packed, put, run

pytestmark = pytest.mark.usefixtures("scratch")

TWICE = NOISE + TEXT + NOISE


def test_a_window_reaches_across_blocks_and_is_listed():
    near, far = (run("--block-size=4K", f"--window={size}", data=TWICE).out for size in ("0", "64K"))
    assert len(near) > 2 * len(NOISE) and len(far) < 1.3 * len(NOISE)
    assert near == packed(TWICE, block_size=4096)
    assert run("-d", data=far).out == TWICE
    assert b"window" not in run("-lv", data=near).out
    assert run("-lv", data=far).out.endswith(b"with a window of 64KiB\n")


def test_the_rows_of_a_verbose_listing_add_up_to_the_file():
    put("a.nml", archive := packed(TWICE, block_size=4096, window=1 << 16))
    plain, verbose = (run(option, "a.nml").out.decode().splitlines() for option in ("-l", "-lv"))
    assert verbose[:2] == plain and plain[1].split()[1:3] == [str(len(archive)), str(len(TWICE))]
    rows = {row[-1]: (int(row[0]), int(row[1])) for row in map(str.split, verbose[2:-1])}
    assert tuple(map(sum, zip(*rows.values(), strict=True))) == (len(archive), len(TWICE))
    assert rows["copies"][1] > 0.9 * len(NOISE) and rows["framing"][1] == 0


def test_after_an_insertion_most_of_an_rsyncable_output_is_the_same():
    data = random.Random(2).randbytes(100_000).hex().encode()

    def share_kept(*options):
        old, new = (run("--block-size=8K", *options, data=each).out for each in (data, b"one more line\n" + data))
        pieces = [old[start : start + 64] for start in range(0, len(old), 64)]
        return sum(piece in new for piece in pieces) / len(pieces)

    assert share_kept("--rsyncable") > 0.85 and share_kept() < 0.1


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--window 65G", "from 0 to 64 GiB"),
        ("--window -1", "512M"),
        ("--window 1M --rsyncable", "no window"),
        ("--window 1M -m kt", "it is for mix"),
        ("--rsyncable -m kt", "it is for mix"),
    ],
)
def test_bad_usage(line, words):
    assert run(*line.split(), data=TEXT).complains(1, words, "--help")
