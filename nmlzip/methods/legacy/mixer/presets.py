"""Networks that a recipe names by number, one of each depth for each `Kind`. They are part of the format.

Contexts come in order of importance. benchmarks/tune_mixer.py searches for them and for the rates.
"""

from typing import Final

from nmlzip.methods.legacy.mixer.network import describe

SHALLOW: Final = (
    describe(  # prose
        "1+word 1234 word+word_1 shape 12",
        "12",
        rate=0.0012, boost=10, row_rate=3.5, count_offset=1.2, sure=2.6, patience=2,
    ),
    describe(  # wide prose
        "1234 1+word 12 12345678 shape",
        "1",
        rate=0.0012, boost=10, bias_rate=12, count_offset=1.2, record_rate=0.17, cell_rate=0.72, sure=2.6,
        match_length=12, patience=2,
    ),
    describe(  # code
        "123 1+word shape 123456 1+up+column",
        "1",
        decay=6.7e-06, count_offset=1.2, record_rate=0.17, cell_rate=0.72, sure=2.6, count_limit=11, match_length=10,
        patience=2,
    ),
    describe(  # table
        "1+word 12+place before+around 123456 spot+before",
        "spot",
        boost=10, match_rate=4.7, count_offset=1.2, record_rate=0.17, cell_rate=1.2, sure=3.8, match_length=6,
        patience=5,
    ),
    describe(  # x86
        "1+spot spot+around after_2 spot+before place",
        "place",
        row_rate=3.5, match_rate=14, record_rate=0.82, cell_rate=1.2, sure=1.8, count_limit=11, match_length=10,
        patience=5,
    ),
    describe(  # database
        "after_2 1234 coarse 48 123",
        "1",
        rate=0.0034, decay=6.7e-06, bias_rate=6.8, record_rate=0.82, cell_rate=1.2, sure=3.1, count_limit=11,
        match_length=4,
    ),
    describe(  # binary
        "123 1+alignment coarse 12 34 14 alignment",
        "alignment",
        rate=0.0012, row_rate=3.5, match_rate=14, count_offset=1.5, record_rate=0.3, cell_rate=0.72, sure=1.4,
        match_length=4,
    ),
    describe(  # records
        "spot+before 1+word 1+place 5678 before+place",
        "2",
        row_rate=3.5, match_rate=4.7, bias_rate=6.8, count_offset=1.2, record_rate=0.28, cell_rate=0.15, sure=3.1,
        match_length=12, patience=11,
    ),
)  # fmt: skip

DEEP: Final = (
    describe(  # prose
        "12 1234 1+word word+word_1 shape column+line_start 123456 123 1+nesting 1+up+column 1+word+word_2 word "
        "guess+trust word+shape 1+punctuation",
        "12 seen+trust shape 1 recent_guess 12",
        rate=0.00071, boost=10, row_rate=3.5, upper_rate=2.5, sharing=0.87, count_offset=1.2, sure=6, recent_length=5,
        patience=2,
    ),
    describe(  # wide prose
        "1234 1+word 12 12345678 shape 1+up+column word+word_1 1+guess 123456 1+punctuation word+shape "
        "guess+recent_guess column+line_start 123 guess+trust",
        "1 seen+trust 2 coarse guess+trust 12",
        rate=0.00042, boost=10, bias_rate=12, upper_rate=6.8, sharing=0.8, count_offset=1.2, record_rate=0.17,
        cell_rate=0.72, sure=6, match_length=12, recent_length=2, patience=2,
    ),
    describe(  # code
        "123 123456 1+word shape 1+up+column 12+guess 1+key+nesting word+word_1 12345678+far 1+recent_guess "
        "word+punctuation word 1+after_1 1+word+word_2 word+nesting",
        "1 seen+trust shape nesting recent_guess 12",
        rate=0.0012, boost=3.5, decay=6.7e-06, upper_rate=4.3, curve_rate=10, sharing=0.87, count_offset=1.2,
        record_rate=0.17, cell_rate=0.72, sure=6, count_limit=11, match_length=10, patience=2,
    ),
    describe(  # table
        "1+word 12+place before+around 123456 spot+before 1+after_2 shape 1+word+word_2 123 word+word_1 "
        "1+recent_guess 1+punctuation 1+before+around word+place before",
        "spot seen+trust place 1+place 2 12",
        rate=0.00071, boost=10, row_rate=10, match_rate=4.7, upper_rate=4, sharing=0.8, count_offset=1.2,
        record_rate=0.17, cell_rate=1.2, sure=6, match_length=6, recent_length=5, patience=5,
    ),
    describe(  # x86
        "1+spot spot+before after_2 spot+around place 1+after_1 coarse 1+recent_guess 23 123456 1+place "
        "before+place 2 12+guess 12+alignment",
        "place seen+trust 1+place 2 spot 12",
        rate=0.0012, row_rate=3.5, match_rate=14, upper_rate=7.4, sharing=0.51, record_rate=0.82, cell_rate=1.2,
        sure=7.2, count_limit=11, match_length=10, recent_length=3, patience=5,
    ),
    describe(  # database
        "after_2 1234 coarse 48 123 after_1 1+recent_guess 1+word 1+shape guess+recent_guess 5678 24 word+word_1 "
        "12+guess 0",
        "1 seen+trust 2 0 coarse 12",
        boost=3.5, decay=6.7e-06, bias_rate=6.8, upper_rate=4.3, curve_rate=10, sharing=0.51, record_rate=0.82,
        cell_rate=1.2, sure=7.2, count_limit=11, match_length=6, recent_length=5,
    ),
    describe(  # binary
        "123 1+alignment coarse 12 34 14 alignment 0 1+shape 2 1 48 after_2 1+recent_guess 23",
        "alignment seen+trust 1 2 0 12",
        rate=0.00071, row_rate=3.5, match_rate=14, upper_rate=6.8, sharing=0.8, count_offset=1.5, record_rate=0.3,
        cell_rate=0.72, sure=6, match_length=4,
    ),
    describe(  # records
        "spot+before 1+word 1+place 5678 before+place 123 before 1+shape place 1+before+around 3456 1+spot "
        "12+place 1+recent_guess 1+before",
        "2 seen+trust place 0 1+trust 12",
        rate=0.00071, match_rate=4.7, bias_rate=6.8, upper_rate=4, sharing=0.8, count_offset=1.2, record_rate=0.28,
        cell_rate=0.15, sure=6, match_length=12, patience=11,
    ),
)  # fmt: skip

PRESETS: Final = SHALLOW + DEEP
