"""The fastest levels' network for each `Kind`. Their recipes spell them out, so they are free to change."""

from typing import Final

from nmlzip.models.mixer.network import describe

QUICK: Final = (
    describe(  # prose
        "1234 1+word shape",
        "12",
        boost=10, row_rate=2.1, count_offset=1.2, sure=0.84, match_length=6, patience=2,
    ),
    describe(  # wide prose
        "12 1234 1+word",
        "1",
    ),
    describe(  # code
        "12 1234 1+word",
        "1",
    ),
    describe(  # table
        "12 1234 1+word",
        "1",
    ),
    describe(  # x86
        "12 1234 1+word",
        "1",
    ),
    describe(  # database
        "12 1234 1+word",
        "1",
    ),
    describe(  # binary
        "12 1234 1+word",
        "1",
    ),
    describe(  # records
        "12 1234 1+word",
        "1",
    ),
)  # fmt: skip
