"""The mixer's fastest network for each `Kind`. Recipes spell them out, so they are free to change."""

from typing import Final

from nmlzip.methods.mixer.network import describe

QUICK: Final = (
    describe(  # prose
        "1+word 1234",
        "shape",
        boost=17, row_rate=2, bias_rate=6.8, record_rate=0.033, sure=0.81, match_length=6, patience=1,
    ),
    describe(  # wide prose
        "1+word 123456",
        "12",
        boost=10, row_rate=3.5, match_rate=4.7, bias_rate=20, record_rate=0.035, cell_rate=0.15, sure=1.6,
        match_length=10, patience=1,
    ),
    describe(  # code
        "123 1+word",
        "shape",
        rate=0.0033, decay=1.1e-05, row_rate=3.5, bias_rate=12, record_rate=0.1, cell_rate=0.44, sure=1,
        count_limit=11, match_length=6, patience=2,
    ),
    describe(  # table
        "1234 before+around",
        "1",
        rate=0.0033, boost=10, decay=1.1e-05, row_rate=3.5, match_rate=2.6, bias_rate=12, count_offset=1.6,
        record_rate=0.17, cell_rate=0.74, sure=3, match_length=6, patience=5,
    ),
    describe(  # x86
        "1+spot spot+around",
        "place",
        rate=0.0034, row_rate=3.5, bias_rate=6.8, count_offset=1.6, record_rate=0.097, cell_rate=0.74, sure=0.64,
        match_length=4, patience=3,
    ),
    describe(  # database
        "after_2 24",
        "1",
        rate=0.0034, decay=3.9e-06, bias_rate=12, count_offset=1.6, record_rate=0.28, cell_rate=0.74, sure=1.8,
        count_limit=11, match_length=4, patience=10,
    ),
    describe(  # binary
        "1+alignment 123",
        "2",
        rate=0.0033, row_rate=3.4, bias_rate=6.8, count_offset=1.7, record_rate=0.3, cell_rate=0.44, sure=0.33,
        match_length=4, patience=6,
    ),
    describe(  # records
        "spot+before 5678",
        "place",
        rate=0.0033, row_rate=3.5, match_rate=2.6, bias_rate=12, count_offset=1.4, record_rate=0.28, cell_rate=0.16,
        sure=2, match_length=12, patience=11,
    ),
)  # fmt: skip
