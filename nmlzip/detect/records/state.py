"""What the splitter shares with Python."""

from typing import Final

from nmlzip.kernels.state import Pointer, Struct
from nmlzip.methods.records.columns import HAS_PLUS, MOST_PATTERNS
from nmlzip.methods.records.state import PRINTER

LINES, DELIMITED, SQL, JSON = range(4)  # dialects
MOST_LINKS: Final = 1 << 13  # of one string: a longer row goes on as another
DEEPEST: Final = 4  # a field this far down is taken whole
PADDING: Final = 64  # after the data, so that looking ahead needs no check
MAP_BITS: Final = 17  # it holds the keys that have rules, and those that get columns
PATH_DEPTH: Final = 32

# A column's row starts with how its numbers are printed. With the next field, that is its rule.
KIND: Final = HAS_PLUS + 1
UNDECIDED, WHOLE, NUMBER, TOKENS, HEX_TOKENS = range(5)
RULE: Final = KIND + 1
KEY, OWNER, ROLE, IS_GUESSED, FIRST_PLACE, CELLS, ENTRIES, NUMBERS, FIRST_NUMBER, UNIT = range(RULE, RULE + 10)
ROW: Final = 32
FIELD, TOKEN, HEX_TOKEN, EXCEPTION = range(4)  # roles

# What a survey notes of each string that may be a number.
IS_DECIMAL, IS_LOWER_HEX, IS_UPPER_HEX, PATTERN, VALUE, DIGITS, DECIMALS, SPACES = range(8)
LEADING_ZERO, TRAILING_ZERO, IS_GROUPED, SIGN = range(8, 12)
SPELLING: Final = 12

# Classes of bytes, a bit each.
DIGIT, LOWER_HEX, UPPER_HEX, LETTER, BREAK, VARIES, STARTS_PATTERN, ENDS_FIELD = (1 << bit for bit in range(8))

SPLITTER: Final = Struct(
    **PRINTER,  # whose columns have ROW fields here
    data=Pointer("u1"),
    size="i8",
    position="i8",
    is_survey="i8",  # a column without a rule is taken whole, and its spellings are noted
    is_full="i8",
    unclosed="i8",  # a search for a closing quote came so far in vain, and none is made there again
    classes=("u1", 256),
    dialect="i8",
    separator="i8",
    quote="i8",
    escapes="i8",  # a backslash hides the byte after it
    line_end="i8",
    point="i8",
    group="i8",
    last_index="i8",  # the later fields of a row share this one's column
    pattern_count="i8",
    pattern_is_time="i8",  # a bit for each, from bit 1
    pattern_decimals=("i8", MOST_PATTERNS),
    end_mark="i8",
    link_mark="i8",
    # Which table a row belongs to.
    table="i8",
    has_tables="i8",
    last_count="i8",
    same_counts="i8",
    # Where in a JSON document it is.
    depth="i8",
    paths=("i8", PATH_DEPTH),
    members=("i8", PATH_DEPTH),
    is_array=("i8", PATH_DEPTH),
    path="i8",
    # Columns by their keys.
    map_keys=Pointer("i8"),
    map_rules=Pointer("i4"),  # plus one
    map_columns=Pointer("i4"),
    rules=Pointer("i8"),
    rule_keys=Pointer("i8"),
    column_count="i8",
    # The fields that wait, last first: a start, a stop, a column and a depth.
    fields=Pointer("i4"),
    waiting="i8",
    # The string that is being made lies after the others.
    heap=Pointer("u1"),
    heap_used="i8",
    heap_end="i8",
    links=Pointer("u2"),
    links_used="i8",
    links_end="i8",
    copied="i8",  # the data before this is in the string, or in its fields
    owner="i8",
    level="i8",
    # Each string's place in the heap and among the links, its column, and its number there.
    strings=Pointer("i4"),
    first_cells=Pointer("i4"),
    string_count="i8",
    index=Pointer("i4"),
    index_shift="i8",
    spelling=("i8", SPELLING),
    spellings=Pointer("i8"),
    uses=Pointer("i4"),
    cells=Pointer("i8"),
    cell_columns=Pointer("u2"),
    cell_count="i8",
)
