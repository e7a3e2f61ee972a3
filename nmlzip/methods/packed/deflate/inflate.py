"""Parse deflate streams into plain bytes and a script. `r` is the reader's state.

Reading stops only between tokens or before a block's header, so whatever has been read can be written again.
"""

from typing import Final

from nmlzip.kernels.jit import Record, Span, eight_bytes, inline, routine, shift_down
from nmlzip.kernels.lanes import load_wide, store
from nmlzip.methods.packed.deflate.huffman import assign_codes, fewest_repeats, use_fixed_lengths
from nmlzip.methods.packed.deflate.state import (
    BATCH_FIELDS,
    BROKEN,
    BYTES,
    CLOSES,
    DISTANCE_COUNT,
    DISTANCES,
    DYNAMIC,
    END_INDEX,
    END_OF_BLOCK,
    ENDED,
    FILL,
    FIRST_BIT,
    FIRST_WORD,
    FIXED,
    FULL,
    HEADER_WORDS,
    HISTORY,
    INPUT_STOP,
    IS_FINAL,
    KIND,
    LARGEST_BATCH,
    LITERAL_COUNT,
    LITERALS,
    LONGEST,
    MATCH_INDEX,
    MOST_TOKENS,
    NO_MEANING,
    OUTCOME,
    OUTPUT_STOP,
    PLACE,
    PRECODE,
    PRECODE_COUNT,
    PRECODE_LENGTHS,
    PRECODE_SYMBOLS,
    READER_COLUMNS,
    READING,
    REFUSED,
    REPEAT,
    RUNS,
    SCRATCH,
    SIZE,
    SKIPPED,
    STARVED,
    STOP_BIT,
    STORED,
    SYMBOLS,
    TABLE_BITS,
    TOKENS,
    WINDOW,
)

TABLE_MASK: Final = (1 << TABLE_BITS) - 1
EFFORT: Final = 1 << 24  # about the bytes that one call inflates
BATCH_EFFORT: Final = 1 << 10
FALSE_START: Final = 1 << 8  # a stream that breaks within so many bytes was probably none


@routine
def take(r: Record, count: int) -> int:
    """The next bits. Past the end of the input they mean nothing, which the caller notices by `r.bit`."""
    bit = min(r.bit, r.stop_bit)
    r.bit += count
    return shift_down(eight_bytes(r.source, bit >> 3), bit & 7) & (1 << count) - 1


@routine
def build_table(r: Record, code: int, first: int, stop: int) -> bool:
    if not assign_codes(r, first, stop):
        return False
    table, long_count = code << TABLE_BITS, 0
    for slot in range(table, table + (1 << TABLE_BITS)):
        r.tables[slot] = 0
    for symbol in range(first, stop):
        length = r.lengths[symbol]
        if length > TABLE_BITS:
            r.long_symbols[first + long_count] = symbol
            long_count += 1
        elif length:
            slot = r.codes[symbol]
            while slot <= TABLE_MASK:
                r.tables[table + slot] = r.meanings[symbol] | length
                slot += 1 << length
    r.long_counts[code] = long_count
    return True


@routine
def find_long_code(r: Record, code: int, first: int, bits: int) -> int:
    """A table entry for a code that is too long for the table, or 0. Such codes are rare, by their length."""
    for at in range(first, first + r.long_counts[code]):
        symbol = r.long_symbols[at]
        if bits & (1 << r.lengths[symbol]) - 1 == r.codes[symbol]:
            return r.meanings[symbol] | r.lengths[symbol]
    return 0


@inline
def read_lengths(r: Record, header: int) -> int:
    """Read a dynamic header into the script. Returns its words there, or 0 if it is invalid."""
    script, lengths = r.script, r.lengths
    script[header + LITERAL_COUNT] = literals = take(r, 5) + 257
    script[header + DISTANCE_COUNT] = distances = take(r, 5) + 1
    script[header + PRECODE_COUNT] = listed = take(r, 4) + 4
    for symbol in range(SYMBOLS):
        lengths[symbol] = 0
    for at in range(PRECODE_SYMBOLS):
        symbol = r.precode_order[at]
        script[header + PRECODE_LENGTHS + symbol] = lengths[PRECODE + symbol] = take(r, 3 * (at < listed))
    if not build_table(r, 2, PRECODE, SYMBOLS):
        return 0
    words, done, length = RUNS, 0, 0
    while done < literals + distances:
        entry = r.tables[(2 << TABLE_BITS) + take(r, 7)]
        r.bit += (entry & 15) - 7
        symbol = entry >> 16
        repeats = fewest_repeats(symbol) + take(r, entry >> 8 & 15)
        if (entry == 0) | (done + repeats > literals + distances) | ((symbol == REPEAT) & (done == 0)):
            return 0
        if symbol != REPEAT:
            length = symbol * (symbol < REPEAT)
        for at in range(done, done + repeats):
            lengths[at + (DISTANCES - literals) * (at >= literals)] = length
        script[header + words] = repeats << 5 | symbol
        words, done = words + 1, done + repeats
    return words * (lengths[END_OF_BLOCK] > 0)


@inline
def open_block(r: Record, batch: int) -> int:
    r.header_start = r.bit
    r.is_final, r.kind = take(r, 1), take(r, 2)
    is_valid = r.kind <= DYNAMIC
    if r.kind == STORED:
        padding, r.stored_left = take(r, -r.bit & 7), take(r, 16)
        is_valid = take(r, 16) ^ r.stored_left == 0xFFFF
        r.script[batch + FILL] = r.stored_left << 8 | padding
    elif is_valid:
        if r.kind == FIXED:
            use_fixed_lengths(r)
        else:
            r.script[batch + HEADER_WORDS] = words = read_lengths(r, batch + BATCH_FIELDS)
            is_valid = words > 0
        is_valid = is_valid and build_table(r, 0, LITERALS, DISTANCES) & build_table(r, 1, DISTANCES, PRECODE)
    if r.bit > r.stop_bit or not is_valid:
        outcome = STARVED if r.bit > r.stop_bit else BROKEN
        r.bit = r.header_start
        return outcome
    r.is_in_block, r.header_stop = True, r.bit
    return READING


@inline
def copy_stored(r: Record) -> int:
    available = (r.stop_bit - r.bit) >> 3
    count = min(r.stored_left, available, r.stop - r.at)
    source, output, first, at = r.source, r.output, r.bit >> 3, r.at
    for step in range((count + 31) >> 5):
        store(output, at + 32 * step, load_wide(source, first + 32 * step))
    r.bit, r.at, r.stored_left = r.bit + 8 * count, at + count, r.stored_left - count
    r.is_in_block = r.stored_left > 0
    return READING if r.stored_left == 0 else STARVED if count == available else FULL


@inline
def copy_match(output: Span, at: int, length: int, distance: int) -> None:
    """Where the match overlaps itself, each step doubles the stretch that is right."""
    stop = at + length
    while True:
        store(output, at, load_wide(output, at - distance))
        at += min(distance, 32)
        if at >= stop:
            return
        distance <<= distance < 32


@inline
def read_tokens(r: Record, batch: int, first: int) -> int:
    source, output, script, tables = r.source, r.output, r.script, r.tables
    bit, stop_bit, at, stop, floor, used = r.bit, r.stop_bit, r.at, r.stop, r.floor, first
    # `bits` has the next `held` bits of the stream. It is filled to 56 or more, and a token takes at most 48.
    bits, held, byte = source[bit >> 3] >> (bit & 7), 8 - (bit & 7), (bit >> 3) + 1
    outcome = READING
    while used < first + MOST_TOKENS:
        bits |= eight_bytes(source, byte) << held
        byte, held = byte + (63 - held >> 3), held | 56
        entry = tables[bits & TABLE_MASK]
        if entry == 0:
            entry = find_long_code(r, 0, LITERALS, bits) or NO_MEANING | 15
        taken, index = entry & 15, entry >> 16
        if index < 256:
            if (bit + taken > stop_bit) | (at == stop):
                outcome = STARVED if bit + taken > stop_bit else FULL
                break
            output[at], script[used] = index, index << 16
            at += 1
        elif index < END_INDEX:
            extra_bits = entry >> 8 & 15
            extra = shift_down(bits, taken) & (1 << extra_bits) - 1
            length, taken = index + extra - MATCH_INDEX, taken + extra_bits
            rest = shift_down(bits, taken)
            entry = tables[(1 << TABLE_BITS) + (rest & TABLE_MASK)]
            if entry == 0:
                entry = find_long_code(r, 1, DISTANCES, rest) or 15
            distance = (entry >> 16) + (shift_down(rest, entry & 15) & (1 << (entry >> 8 & 15)) - 1)
            taken += (entry & 15) + (entry >> 8 & 15)
            is_invalid = (distance == 0) | (distance > at - floor)
            if (bit + taken > stop_bit) | is_invalid | (at + length > stop):
                outcome = STARVED if bit + taken > stop_bit else BROKEN if is_invalid else FULL
                break
            copy_match(output, at, length, distance)
            script[used] = index + extra + ((length == LONGEST) & (extra > 0)) << 16 | distance
            at += length
        else:
            outcome = STARVED if bit + taken > stop_bit else READING if index == END_INDEX else BROKEN
            if outcome == READING:
                bit, r.is_in_block = bit + taken, False
            break
        bits, held, bit, used = shift_down(bits, taken), held - taken, bit + taken, used + 1
    r.bit, r.at, script[batch + TOKENS] = bit, at, used - first
    return outcome


@inline
def read_batch(r: Record) -> int:
    script, batch, at = r.script, r.used, r.at
    script[batch + TOKENS] = script[batch + FILL] = script[batch + HEADER_WORDS] = 0
    if not r.is_in_block:
        outcome = open_block(r, batch)
        if outcome != READING:
            return outcome
    first = batch + BATCH_FIELDS + script[batch + HEADER_WORDS]
    outcome = copy_stored(r) if r.kind == STORED else read_tokens(r, batch, first)
    script[batch + KIND], script[batch + IS_FINAL] = r.kind, r.is_final
    script[batch + CLOSES], script[batch + BYTES] = 1 - r.is_in_block, r.at - at
    r.used = first + script[batch + TOKENS]
    return ENDED if r.is_final > r.is_in_block else outcome


@inline
def survey_batch(r: Record, outcome: int, inflated: int) -> int:
    """Enforce the limits, and keep only the window. A batch that filled the scratch output just goes on."""
    r.credit, r.word_credit, r.used = r.credit - inflated, r.word_credit + inflated - r.used, 0
    passed = r.bit >> 3
    if (r.credit + r.ratio * passed < 0) | (r.word_credit + passed < 0):
        return REFUSED
    if (outcome == FULL) & (r.stop == SCRATCH):
        output, shift = r.output, r.at - WINDOW
        for step in range(WINDOW >> 5):
            store(output, 32 * step, load_wide(output, shift + 32 * step))
        r.at, r.dropped = WINDOW, r.dropped + shift
        return READING
    return outcome


@inline
def read_streams(r: Record) -> int:
    """Work through the jobs for a while. Returns where the next row starts. A survey ends at a `FULL` stream."""
    jobs, effort = r.jobs, 0
    while r.job < len(jobs) and effort < EFFORT and r.used + LARGEST_BATCH <= len(r.script):
        job = r.job
        start = jobs[job + FIRST_BIT] >> 3
        if not r.is_started:
            if start < r.covered:
                jobs[job + OUTCOME], r.job = SKIPPED, job + READER_COLUMNS
                continue
            r.bit, r.stop_bit = jobs[job + FIRST_BIT], 8 * jobs[job + INPUT_STOP]
            r.floor, r.at = jobs[job + PLACE], jobs[job + PLACE] + jobs[job + HISTORY]
            r.is_started, r.is_in_block, r.dropped, jobs[job + FIRST_WORD] = True, False, 0, r.used
        before, room = r.at, jobs[job + OUTPUT_STOP] - r.grown - r.dropped
        r.stop = max(min(room, SCRATCH), before) if r.is_survey else room
        outcome = read_batch(r)
        effort += r.at - before + BATCH_EFFORT
        if r.is_survey:
            outcome = survey_batch(r, outcome, r.at - before)
        if outcome != READING:
            stop, size = r.bit + 7 >> 3, r.at - r.floor + r.dropped
            if (outcome == BROKEN) & (stop - start < FALSE_START) & (r.is_survey > 0):
                outcome = SKIPPED
            elif r.is_survey:
                r.covered = jobs[job + INPUT_STOP] + 1 if outcome == STARVED else stop
                r.grown += max(size - (stop - start), 0) * (outcome != REFUSED)
            jobs[job + OUTCOME], jobs[job + STOP_BIT], jobs[job + SIZE] = outcome, r.bit, size
            r.is_started, r.job = False, job + READER_COLUMNS
            if (outcome == FULL) & (r.is_survey > 0):
                return len(jobs)
    return r.job
