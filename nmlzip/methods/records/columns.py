"""What the schema says of a column, as places in its row of numbers, and the registers that those can name."""

from typing import Final

MOST_COLUMNS: Final = 1 << 14
MOST_TERMS: Final = 4
MOST_FEATURES: Final = 8
MOST_CONTEXTS: Final = 6
DEEPEST: Final = 8  # of strings within strings

# A number lies above LOWEST. Below it lie strings: STRINGS, plus the column times 2**32, plus the dictionary's entry.
LOWEST: Final = -(1 << 62)
STRINGS: Final = -(1 << 63)

# How a number is printed.
NOTATION, WIDTH, DECIMALS, LEAST_DECIMALS, POINT, GROUP, PAD, HAS_PLUS = range(8)
DECIMAL, LOWER_HEX, UPPER_HEX, MINUTES, SECONDS, FIRST_PATTERN = range(6)
# What the column holds.
ENTRIES, HAS_NUMBERS = 8, 9
# Which numbers can occur: multiples of a unit, less a bias. The round ones may be more common.
UNIT, BIAS, RADIX, MOST_PLACES = range(10, 14)
# How a residual is divided into steps.
BELOW, FINENESS, SHIFT, DEPTH = range(14, 18)
# The prediction: a constant, and for each term a register and a coefficient with PRECISION bits after the point.
CONSTANT, PRECISION, TERMS = range(18, 21)
# For each feature a register and a blur. The guess, the key and each context are sets of features, a bit for each.
FEATURES: Final = TERMS + 2 * MOST_TERMS
GUESS: Final = FEATURES + 2 * MOST_FEATURES
KEY, GUESSES_VALUE, LIKE, CONTEXTS = range(GUESS + 1, GUESS + 5)
FIELDS: Final = CONTEXTS + MOST_CONTEXTS
# A running coder keeps these beside them.
FIRST_ENTRY, KNOWN, HITS, WAS_DOUBTFUL = range(FIELDS, FIELDS + 4)
ROW: Final = 64

MAGNITUDE: Final = 63  # as a blur: the sign and the length of a number. Any other blur is a shift to the right.

# Register `REGISTERS * (column + 1) + kind`. Those before the first column's are the same for all.
REGISTERS: Final = 8
CELL, EARLIER, NUMBER, STEP, RESIDUAL, PLACES, RECALLED = range(7)
NONE, POSITION = range(2)

# A byte of a pattern from FIRST_DIRECTIVE on is `FIRST_DIRECTIVE + 4 * part + style`, and any other stands for itself.
FIRST_DIRECTIVE: Final = 128
YEAR, SHORT_YEAR, MONTH, DAY, HOUR, SHORT_HOUR, MINUTE, SECOND, FRACTION, WEEKDAY, HALF_DAY, OCTET = range(12)
PARTS: Final = OCTET + 4
ZEROS, BARE, SPACES, NAME = range(4)
PATTERN_ROOM: Final = 48  # a pattern is shorter, and ends with a zero
MOST_PATTERNS: Final = 16
NAMES: Final = b"JanFebMarAprMayJunJulAugSepOctNovDecThuFriSatSunMonTueWedAM PM "


def register(column: int, kind: int) -> int:
    return REGISTERS * (column + 1) + kind
