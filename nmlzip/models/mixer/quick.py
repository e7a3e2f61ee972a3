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
        rate=0.0012, boost=10, bias_rate=12, count_offset=1.2, record_rate=0.17, cell_rate=0.72, sure=1.2,
        match_length=6, patience=2,
    ),
    describe(  # code
        "123 1+word shape",
        "1",
        decay=6.7e-06, count_offset=1.2, record_rate=0.17, cell_rate=0.72, sure=1, count_limit=11, match_length=6,
        patience=2,
    ),
    describe(  # table
        "1+word before+around 12+place",
        "spot",
        boost=10, match_rate=4.7, count_offset=1.2, record_rate=0.17, cell_rate=1.2, sure=3, match_length=4,
        patience=5,
    ),
    describe(  # x86
        "1+spot spot+around 12",
        "place",
        rate=0.0034, row_rate=3.5, match_rate=14, record_rate=0.82, cell_rate=1.2, sure=1.2, count_limit=11,
        patience=5,
    ),
    describe(  # database
        "after_2 24 1+word",
        "1",
        rate=0.0034, decay=6.7e-06, bias_rate=6.8, record_rate=0.82, cell_rate=1.2, sure=1.7, count_limit=11,
        match_length=4,
    ),
    describe(  # binary
        "1 123 coarse",
        "2",
        row_rate=2.1, match_rate=14, count_offset=1.5, record_rate=2.4, cell_rate=0.72, sure=0.4, match_length=4,
    ),
    describe(  # records
        "1+place 1+word before",
        "2",
        row_rate=3.5, match_rate=4.7, bias_rate=6.8, count_offset=1.2, record_rate=0.28, cell_rate=0.15, sure=2.5,
        match_length=12, patience=11,
    ),
)  # fmt: skip
