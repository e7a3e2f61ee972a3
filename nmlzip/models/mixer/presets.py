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
        "12 1234 1+word 123 123456",
        "1",
    ),
    describe(  # code
        "123 123456 1+word shape 1+up+column",
        "1",
        decay=6.7e-06, count_offset=1.2, record_rate=0.098, cell_rate=0.42, sure=3.8, count_limit=11, match_length=10,
        patience=2,
    ),
    describe(  # table
        "12 1234 1+word 123 123456",
        "1",
    ),
    describe(  # x86
        "12 1234 1+word 123 123456",
        "1",
    ),
    describe(  # database
        "12 1234 1+word 123 123456",
        "1",
    ),
    describe(  # binary
        "12 1234 1+word 123 123456",
        "1",
    ),
    describe(  # records
        "12 1234 1+word 123 123456",
        "1",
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
