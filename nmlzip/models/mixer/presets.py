"""Networks that a recipe names by number, one of each depth for each `Kind`. They are part of the format.

Contexts come in order of importance. benchmarks/tune_mixer.py searches for them and for the rates.
"""

from typing import Final

from nmlzip.models.mixer.network import describe

SHALLOW: Final = (
    describe(  # prose
        "12 1234 1+word word+word_1 shape",
        "12",
        rate=0.0012, boost=10, row_rate=3.5, count_offset=1.2, sure=2.6, patience=2,
    ),
    describe(  # wide prose
        "12 1234 12345678 1+word shape",
        "1",
        rate=0.0012, boost=10, bias_rate=12, count_offset=1.2, record_rate=0.17, cell_rate=0.72, sure=2.6,
        match_length=12, patience=2,
    ),
    describe(  # code
        "123 123456 1+word shape 1+up+column",
        "1",
        decay=6.7e-06, count_offset=1.2, record_rate=0.17, cell_rate=0.72, sure=2.6, count_limit=11, match_length=10,
        patience=2,
    ),
    describe(  # table
        "123456 1+word before+around spot+before 12+place",
        "spot",
        boost=10, match_rate=4.7, count_offset=1.2, record_rate=0.17, cell_rate=1.2, sure=3.8, match_length=6,
        patience=5,
    ),
    describe(  # x86
        "1+spot spot+before after_2 spot+around place",
        "place",
        row_rate=3.5, match_rate=14, record_rate=0.82, cell_rate=1.2, sure=1.8, count_limit=11, match_length=10,
        patience=5,
    ),
    describe(  # database
        "123 1234 48 after_2 coarse",
        "1",
        rate=0.0034, decay=6.7e-06, bias_rate=6.8, record_rate=0.82, cell_rate=1.2, sure=3.1, count_limit=11,
        match_length=4,
    ),
    describe(  # binary
        "1 12 123 coarse 14",
        "2",
        rate=0.0012, row_rate=3.5, match_rate=14, count_offset=1.5, record_rate=2.4, cell_rate=0.72, sure=1,
        match_length=4,
    ),
    describe(  # records
        "1+place before+place 5678 1+word spot+before",
        "2",
        row_rate=3.5, match_rate=4.7, bias_rate=6.8, count_offset=1.2, record_rate=0.28, cell_rate=0.15, sure=3.1,
        match_length=12, patience=11,
    ),
)  # fmt: skip

DEEP: Final = (
    describe(  # prose
        "12 1234 1+word 123 123456 1 word+word_1 1+after_1 23 before+place",
        "1 seen+trust guess+trust 12",
    ),
    describe(  # wide prose
        "12 1234 1+word 123 123456 1 word+word_1 1+after_1 23 before+place",
        "1 seen+trust guess+trust 12",
    ),
    describe(  # code
        "12 1234 1+word 123 123456 1 word+word_1 1+after_1 23 before+place",
        "1 seen+trust guess+trust 12",
    ),
    describe(  # table
        "12 1234 1+word 123 123456 1 word+word_1 1+after_1 23 before+place",
        "1 seen+trust guess+trust 12",
    ),
    describe(  # x86
        "12 1234 1+word 123 123456 1 word+word_1 1+after_1 23 before+place",
        "1 seen+trust guess+trust 12",
    ),
    describe(  # database
        "12 1234 1+word 123 123456 1 word+word_1 1+after_1 23 before+place",
        "1 seen+trust guess+trust 12",
    ),
    describe(  # binary
        "12 1234 1+word 123 123456 1 word+word_1 1+after_1 23 before+place",
        "1 seen+trust guess+trust 12",
    ),
    describe(  # records
        "12 1234 1+word 123 123456 1 word+word_1 1+after_1 23 before+place",
        "1 seen+trust guess+trust 12",
    ),
)  # fmt: skip

PRESETS: Final = SHALLOW + DEEP
