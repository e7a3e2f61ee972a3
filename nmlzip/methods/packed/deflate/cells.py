"""Where the cells of each kind of decision start. `decisions.py` says what a cell is."""

from typing import Final

NUMBER: Final = 32 + 32 * 4  # the cells of one number
RANKS: Final = 32

# Batches.
BLOCK: Final = 0
CLOSING: Final = BLOCK + 3 * 8
LAST: Final = CLOSING + 1
EXTENT_KIND: Final = LAST + 2
NEW_EXTENT: Final = EXTENT_KIND + 6 * 4
EXTENT: Final = NEW_EXTENT + 3
PADDING_BITS: Final = EXTENT + 3 * NUMBER
UNWRITTEN: Final = PADDING_BITS + 128
# Tokens.
ODD_LENGTH: Final = UNWRITTEN + NUMBER
OTHER_KIND: Final = ODD_LENGTH + 1
FINE_KIND: Final = OTHER_KIND + 128
OTHER_MATCH: Final = FINE_KIND + 128 * 8 * 5 * 4
FINE_MATCH: Final = OTHER_MATCH + 40
IS_LONGER: Final = FINE_MATCH + 40 * 8 * 2 * 8
EXCESS: Final = IS_LONGER + 8
IS_CUT: Final = EXCESS + 8 * NUMBER
LENGTH: Final = IS_CUT + 64
RANK: Final = LENGTH + 64 * NUMBER
DISTANCE: Final = RANK + 24 * RANKS
# Dynamic headers.
OTHER_LENGTHS: Final = DISTANCE + 2 * NUMBER
CODE_LENGTH: Final = OTHER_LENGTHS + 1
CODE_COUNT: Final = CODE_LENGTH + 64 * 16
RUN_SYMBOL: Final = CODE_COUNT + 3 * 32
RUN_EXTRA: Final = RUN_SYMBOL + 4 * 32
PRECODE_LENGTH: Final = RUN_EXTRA + 3 * 128
CELLS: Final = PRECODE_LENGTH + 8 * 8
