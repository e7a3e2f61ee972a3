"""The report's row for `mix` against the real file: its size, where its bytes went, and the memory that it takes."""

import gzip
import io
import json

import pytest

import nmlzip
from nmlzip.api.arguments import choose_options
from nmlzip.api.listing import list_frames
from nmlzip.container.blocks import encoding_memory
from nmlzip.container.breakdown import Breakdown
from nmlzip.container.parser import Mark, Parser
from nmlzip.errors import LimitError
from tests.sources import noise, tar, tone, wav, words

BLOCK = 1 << 17
TEXT, NOISE = words(60_000), noise(BLOCK)
FAR = {"block_size": BLOCK, "window": 1 << 20}
ARCHIVE = tar([TEXT, wav(tone(50_000)), gzip.compress(words(30_000, 1)), TEXT])
CASES = {
    "one block": (TEXT, {}, "framing"),
    "whole blocks": (NOISE * 2, FAR, "copies"),
    "far copies": (NOISE + TEXT + NOISE, FAR, "copies"),
    "rsyncable": (NOISE + TEXT + NOISE, {"block_size": BLOCK, "rsyncable": True}, "stored"),
    "tar": (ARCHIVE, {}, "tar headers"),
    "tar in blocks": (ARCHIVE, FAR, "tar headers"),
    "packed": (gzip.compress(TEXT), {}, "unpacked"),
    "packed in blocks": (gzip.compress(words(400_000)), FAR, "unpacked"),
    "given": (NOISE + TEXT, {"given": NOISE}, "copies"),
}


@pytest.mark.parametrize(("data", "options", "kind"), CASES.values(), ids=CASES)
def test_the_size_and_the_shares_are_those_of_the_real_file(data, options, kind):
    packed, listed = nmlzip.compress(data, **options), Breakdown()
    list_frames(io.BytesIO(packed), Parser(Mark()), listed)
    report = nmlzip.report(io.BytesIO(data), model="mix", **options)
    (row,) = json.loads(json.dumps(report.to_dict()))["rows"]
    shares = [(share["kind"], share["bytes"], share["file_bytes"]) for share in row["details"]["shares"]]
    assert row["file_bytes"] == len(packed) == sum(coded for _, _, coded in shares)
    assert shares == listed.shares
    assert all(kind in shown.partition("Where the bytes of mix went")[2] for shown in (str(report), report.to_html()))


def test_the_window_counts_against_the_memory_limit():
    data, options = NOISE * 3, {"model": "mix", "level": 1, "block_size": BLOCK}
    limit = encoding_memory(choose_options(**options), BLOCK) + BLOCK
    assert nmlzip.report(data, window=0, memlimit=limit, **options).within_bound
    with pytest.raises(LimitError, match="with its window"):
        nmlzip.report(data, window=1 << 26, memlimit=limit, **options)
