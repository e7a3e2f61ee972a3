"""The networks that a recipe can name by a number. `benchmarks/tune_mixer.py` found them, most useful context first.

They are part of the format: a better network is added at the end, and none is ever changed.
"""

from typing import Final

from nmlzip.methods.mixer.network import describe

_SHALLOW: Final = {
    "prose": describe(
        "12 1+word/84 1234 shape/72 123 0 word+word_1/72 1+up+column/64",
        "12345 1234",
        "",
        "46 64 58 34 76 52 78 38 90 82 84 46 76 98 88 54 128 36 6 16 4 4 8",
    ),
    "wide prose": describe(
        "12 1+word shape/72 1234 1 0/72 123456 word+word_1",
        "12345 1234",
        "",
        "52 70 64 46 76 52 78 32 90 88 88 42 76 94 88 54 128 36 6 16 4 6 8",
    ),
    "code": describe(
        "12 1+word/92 1234 shape 123 word+nesting/72 1+up+column 123456/72",
        "123 1234",
        "",
        "52 70 66 60 76 52 78 32 78 88 84 46 84 94 88 58 128 36 6 16 4 4 5",
    ),
    "table": describe(
        "1+spot/72 spot+around 1234 word+place/72 12+place/72 shape/72 1+up+column 123/72",
        "1+spot 1234",
        "",
        "56 74 72 54 76 52 78 32 90 88 88 54 84 94 88 64 128 36 10 16 4 1 7",
        "fields",
    ),
    "x86": describe(
        "*13/84 *spot *before+place after_2 1+before+around 1+place 34 123/80",
        "1+before 1234",
        "",
        "52 60 64 44 76 52 78 28 102 86 84 54 62 88 88 60 128 36 6 16 4 4 5",
        "x86",
    ),
    "database": describe(
        "*12/84 *coarse after_1 1+word 48 13 1234 1",
        "1+after_2 1234",
        "",
        "58 70 66 56 76 52 78 32 102 86 80 62 80 98 82 66 128 36 4 16 4 13 5",
    ),
    "binary": describe(
        "12/76 123 34 *1+alignment/72 coarse/68 14/76 23/88 1+word",
        "12 1234",
        "",
        "52 66 70 58 76 52 78 32 102 88 84 42 80 94 82 64 128 36 6 16 4 6 4",
    ),
    "records": describe(
        "12/72 spot+before place 1+before 5678/72 12345 1+before+around/88 3456/84",
        "1+spot 1234",
        "",
        "62 70 64 40 76 52 78 32 98 88 88 66 74 94 82 66 128 36 6 16 4 4 7",
        "records",
    ),
    "arm64": describe(
        "spot place/92 spot+before 48+spot 12+alignment/72 45+place 1+place 234",
        "before+place 1234",
        "",
        "46 62 70 42 76 52 78 32 96 88 84 54 74 94 88 60 128 36 6 16 4 5 6",
        "arm64",
    ),
    "prose in words": describe(
        "12 1234 word shape/72 123456 nesting",
        "123456 1234",
        "",
        "42 58 58 46 76 52 78 38 102 90 82 42 66 100 86 60 128 36 8 16 4 4 8",
    ),
    "code in words": describe(
        "12+word 1234 word+shape/72 12345678 *0/88 key+nesting",
        "12+punctuation 1234",
        "",
        "58 58 64 50 76 52 78 32 108 90 90 42 72 94 88 60 128 36 10 16 4 3 0",
    ),
    "table in words": describe(
        "1234 1+spot 12345678 spot+around/72 after_2 shape",
        "spot 1234",
        "",
        "54 52 70 48 76 52 78 32 108 92 74 44 76 102 82 66 128 36 16 16 4 1 6",
        "fields",
    ),
    "lines": describe(  # for records given a dictionary and for flushed logs, where a value follows from its key
        "12/72 1+word 1234/72 shape/68 word+word_1/72 1+word+word_2/72 123456/72 word+shape/72",
        "12345 1234",
        "",
        "46 64 58 34 76 52 78 38 90 82 84 46 76 98 88 54 128 36 6 16 4 4 8",
    ),
    "numbers": describe(  # which come again whole, so that a match must be found within a few bytes
        "12/72 spot+before/88 1+place 123 5678/84 1234",
        "place 1234",
        "",
        "62 70 64 40 76 52 78 32 98 88 88 66 74 94 82 66 128 36 3 16 4 1 7",
        "records",
    ),
}

_DEEP: Final = {
    "prose": describe(
        "12/60 1234/72 1+word word+word_1 shape/68 123/72 up+column word/88 1+nesting/60 123456 1+word+word_2 "
        "word+shape/60 0/88 1 1+recent_guess/72 2/72 word+nesting/72 12345/72 23/72 shape 12345678 after_2/72 "
        "guess+trust/72 word+punctuation/72 guess+recent_guess/72 1+punctuation/72",
        "12 1234",
        "1 shape coarse column word 1+trust 12",
        "22 34 18 30 68 40 84 32 92 92 96 54 68 94 82 66 206 150 14 16 4 1 4",
    ),
    "wide prose": describe(
        "12 1+word shape/72 1234 1 0/72 word+word_1 123/72 up+column word/88 1+nesting/60 123456 1+word+word_2 "
        "word+shape/60 1+recent_guess/72 2/72 word+nesting/72 12345/72 23/72 12345678 after_2/72 guess+trust/72",
        "12345 1234",
        "1 shape coarse column word 1+trust 12",
        "22 34 18 30 68 40 84 32 92 92 96 54 68 94 82 66 206 150 14 16 4 1 4",
    ),
    "code": describe(
        "123 123456/72 1+word/88 shape/88 1+up+column 12/72 word+nesting/60 word/88 1+word+word_2/76 "
        "1+recent_guess/68 1+punctuation/68 word+word_1 1+after_1/68 0/88 word+key 12+guess 1234 "
        "column+line_start/72 1+after_2 1+key+nesting 12345678+far 12345 1+guess/72 word+key_above guess+trust "
        "12345678",
        "12 1234",
        "1 shape coarse nesting word recent_guess 12",
        "20 36 24 34 70 38 84 36 104 92 92 54 66 94 84 70 158 150 12 16 3 2 0",
    ),
    "table": describe(
        "1+spot/72 spot+around 1234 word+place/72 12+place/72 shape/72 123 123456/72 1+word/88 1+up+column 12/72 "
        "word+nesting/60 word/88 1+word+word_2/76 1+recent_guess/68 1+punctuation/68 word+word_1 1+after_1/68 "
        "0/88 word+key 12+guess column+line_start/72",
        "1+spot 1234",
        "1 shape coarse nesting word recent_guess 12",
        "20 36 24 34 70 38 84 36 104 92 92 54 66 94 84 70 158 150 12 16 3 2 0",
        "fields",
    ),
    "x86": describe(
        "1+spot/68 spot+before after_2 spot+around/88 13 place/92 2/88 1+after_1/88 34 123456 1+place/88 "
        "before+place/88 12+alignment/72 5678 spot coarse/72 1+recent_guess 3/88 1+guess/72 14",
        "12 1234",
        "1 place 2 recent_guess 1+place coarse 12",
        "32 34 26 30 76 32 80 32 108 86 88 60 64 94 84 70 150 150 10 16 2 3 0",
        "x86",
    ),
    "database": describe(
        "after_2/68 1234 coarse 48 12/88 guess+recent_guess after_1/92 guess+trust 1+word/88 2 1 3 5678 13/72 0 4 "
        "alignment 24 1+recent_guess/72 14",
        "12 1234",
        "1 2 guess+trust coarse column recent_guess 12",
        "46 50 42 28 80 42 86 32 108 90 88 60 64 94 70 72 134 150 6 16 5 3 4",
    ),
    "binary": describe(
        "123 1+alignment/68 12 34/92 14 1/88 guess+recent_guess 2/88 5678/92 coarse guess+trust/92 after_2 "
        "1+after_1 23/88 48 13/88 1+recent_guess 1+word 12+guess alignment 24 3456",
        "12 1234",
        "1 2 coarse recent_guess alignment after_1 12",
        "30 40 32 36 74 38 84 32 114 86 92 50 60 94 84 70 182 150 14 16 5 4 1",
    ),
    "records": describe(
        "spot+before/88 12/72 1+place 5678/84 before+place/88 3456/84 1+before+around/100 guess+recent_guess spot "
        "place 123 12345 word+place 12345678 around alignment 1+guess 2 5678 guess+trust",
        "12 1234",
        "1 place guess+trust shape spot 2 12",
        "52 50 46 30 70 46 80 32 102 90 92 54 54 94 70 72 166 150 10 16 6 2 4",
        "records",
    ),
    "arm64": describe(
        "spot spot+before place/92 48+spot spot+around 12+alignment/72 34+place 1+alignment 4+place 45+place 1+place "
        "234 1+recent_guess before+place 123456 14+place 5678 1+guess/72 after_2 12345678",
        "before+place 1234",
        "place before recent_guess 1+alignment 4+alignment spot 12",
        "32 34 26 30 76 32 80 32 108 86 88 60 64 94 84 70 150 150 10 16 4 3 0",
        "arm64",
    ),
    "prose in words": describe(
        "12 1234/60 word/88 shape/68 123456/68 word+word_1 12345678 punctuation/68 word+word_2 12+word_1/72 "
        "12+word/72 12+nesting/72 0/88 34 word_1+word_2 after_1 3456/72 guess+recent_guess/72",
        "12 1234",
        "1 word shape column nesting recent_guess 12",
        "28 34 26 38 64 40 78 32 108 92 92 48 58 94 86 70 230 150 12 16 4 1 4",
    ),
    "code in words": describe(
        "12+word/88 1234/72 word+shape 12345678 0/92 key+nesting after_1 guess+recent_guess/72 word+word_1/88 "
        "punctuation 12+key/72 after_2 word/88 34/72 12+word_2 12+guess/72 12+key_above 3456/72",
        "12 1234",
        "1 shape nesting column recent_guess word 12",
        "34 26 34 42 76 38 78 32 108 92 94 64 64 94 82 66 150 150 14 16 6 2 0",
    ),
    "table in words": describe(
        "1234 1+spot 12345678 spot+around/72 after_2 shape 123 123456/72 1+word/88 1+up+column 12/72 "
        "word+nesting/60 word/88 1+word+word_2/76 1+recent_guess/68 1+punctuation/68 word+word_1 1+after_1/68 "
        "0/88 word+key 12+guess column+line_start/72",
        "spot 1234",
        "1 shape coarse nesting word recent_guess 12",
        "20 36 24 34 70 38 84 36 104 92 92 54 66 94 84 70 158 150 12 16 3 2 0",
        "fields",
    ),
    "numbers": describe(
        "12/72 spot+before/88 1+place guess+recent_guess 123 5678/84 1+before+around/100 before+place/88 3456/84 spot "
        "place 12345 1+alignment/68 34/92 coarse 1+guess",
        "place 1234",
        "place+trust seen+trust 1 recent_guess 2 place",
        "52 50 46 30 70 46 80 32 102 90 92 54 54 94 70 72 166 150 3 16 2 1 4",
        "records",
    ),
}

PRESETS: Final = (*_SHALLOW.values(), *_DEEP.values())
PRESET_KINDS: Final = (*_SHALLOW, *_DEEP)


def preset_number(kind: str, is_deep: bool) -> int:
    return PRESET_KINDS.index(kind, len(_SHALLOW) * is_deep)


LIST_PRESET: Final = preset_number("prose", is_deep=False)  # codes a vocabulary's list
