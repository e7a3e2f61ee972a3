"""Code a number by its distance from a prediction, counted in the numbers that its column can hold."""

from typing import Final

from nmlzip.kernels.jit import Record, bit_length, inline, routine
from nmlzip.methods.records import columns as c
from nmlzip.methods.records.kernel.steps import code_bits, code_step
from nmlzip.methods.records.state import WAYS

FAR_BELOW, FAR_ABOVE, NO_NUMBER = 0, 30, 31  # the symbols between the first two are classes of residuals
_ANY: Final = -1


@inline
def predict(m: Record, row: int) -> int:
    """Each register is taken in two halves, so that nothing overflows that need not."""
    precision, whole, fraction = m.columns[row + c.PRECISION], m.columns[row + c.CONSTANT], 0
    for term in range(row + c.TERMS, row + c.FEATURES, 2):
        if m.columns[term] == c.NONE:
            break
        value, coefficient = m.registers[m.columns[term]], m.columns[term + 1]
        whole += (value >> precision) * coefficient
        fraction += (value & (1 << precision) - 1) * coefficient
    return whole + (fraction >> precision)


@inline
def index_of(m: Record, row: int, value: int, divisor: int, radix: int) -> int:
    """The place of a number, or of one near it, among the multiples of `divisor`.

    With a radix, the multiples of that are left out, since they have more places.
    """
    index = value + m.columns[row + c.BIAS]
    if divisor > 1:
        index = (index + (divisor >> 1)) // divisor
    return index - index // radix if radix else index


@inline
def _value_at(m: Record, row: int, index: int, divisor: int, radix: int) -> int:
    if radix:
        index += (index - 1) // (radix - 1)
    return max(index * divisor - m.columns[row + c.BIAS], c.LOWEST)


@routine
def places_of(m: Record, row: int, value: int) -> int:
    """How many zeros it ends with, in the column's radix."""
    if value < c.LOWEST:
        return NO_NUMBER
    rest, radix, places = (value + m.columns[row + c.BIAS]) // m.columns[row + c.UNIT], m.columns[row + c.RADIX], 0
    while places < m.columns[row + c.MOST_PLACES] and rest % radix == 0:
        rest, places = rest // radix, places + 1
    return places


@inline
def symbol_of(m: Record, row: int, residual: int, shift: int) -> int:
    """Sizes are classed as a float would round them, with FINENESS bits after the first."""
    size, fineness, below = (residual ^ residual >> 63) >> shift, m.columns[row + c.FINENESS], m.columns[row + c.BELOW]
    exponent = max(bit_length(size) - fineness - 1, 0)
    rank = (exponent << fineness) + (size >> exponent)
    return min(max(below - rank if residual < 0 else below + 1 + rank, FAR_BELOW), FAR_ABOVE)


@inline
def _code_size(
    coder: Record, decoding: bool, m: Record, row: int, symbol: int, size: int, guess: int, shift: int
) -> int:
    """The size of a residual whose class is known."""
    steps, fineness, below = m.columns[row + c.DEPTH], m.columns[row + c.FINENESS], m.columns[row + c.BELOW]
    if symbol == FAR_BELOW or symbol == FAR_ABOVE:  # noqa: SIM109
        pairs = code_step(coder, decoding, m, bit_length(size | 1) - 1 >> 1, bit_length(guess | 1) - 1 >> 1, WAYS)
        first, bits, steps = 0, 2 * pairs + 2, max(steps, 1)
    else:
        rank = below - symbol if symbol <= below else symbol - below - 1
        exponent = max((rank >> fineness) - 1, 0)
        bits = min(exponent + shift, 63)
        first = rank - (exponent << fineness) << bits
    return first + code_bits(coder, decoding, m, size, guess, bits, steps, _ANY) if bits else first


@inline
def code_number(coder: Record, decoding: bool, m: Record, row: int, cell: int, guess: int, prediction: int) -> int:
    """Returns the number, or STRINGS if the cell is none."""
    divisor, radix, most = m.columns[row + c.UNIT], 0, m.columns[row + c.MOST_PLACES]
    if most:
        places, expected = 0 if decoding else places_of(m, row, cell), places_of(m, row, guess) if m.is_expected else 0
        places = code_step(coder, decoding, m, places, expected, WAYS)
        if places > most:
            return c.STRINGS
        m.registers[(m.column + 1) * c.REGISTERS + c.PLACES] = places
        for _ in range(places):
            divisor *= m.columns[row + c.RADIX]
        radix = m.columns[row + c.RADIX] if places < most else 0
    origin = index_of(m, row, prediction, divisor, radix)
    shift = max(m.columns[row + c.SHIFT] - bit_length(divisor >> 1), 0)
    residual = guessed = 0
    symbol = expected = NO_NUMBER
    if not decoding and cell >= c.LOWEST:
        residual = index_of(m, row, cell, divisor, radix) - origin
        symbol = symbol_of(m, row, residual, shift)
    if m.is_expected and guess >= c.LOWEST:
        guessed = index_of(m, row, guess, divisor, radix) - origin
        expected = symbol_of(m, row, guessed, shift)
    symbol = code_step(coder, decoding, m, symbol, expected, WAYS)
    if symbol == NO_NUMBER:
        return c.STRINGS
    size = _code_size(coder, decoding, m, row, symbol, residual ^ residual >> 63, guessed ^ guessed >> 63, shift)
    return _value_at(m, row, origin + (~size if symbol <= m.columns[row + c.BELOW] else size), divisor, radix)
