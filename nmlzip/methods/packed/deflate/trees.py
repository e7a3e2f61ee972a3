"""Predict a dynamic header from the tokens, as zlib builds it, and code the real one. `m` is the coder's state."""

from typing import Final

from nmlzip.kernels.jit import Record, Span, bit_length, inline, pick, routine
from nmlzip.methods.packed.deflate import cells
from nmlzip.methods.packed.deflate.decisions import code_expected, code_flag
from nmlzip.methods.packed.deflate.huffman import fewest_repeats
from nmlzip.methods.packed.deflate.state import (
    BATCH_FIELDS,
    DISTANCE_COUNT,
    DISTANCES,
    END_OF_BLOCK,
    FEW_ZEROS,
    HEADER_WORDS,
    LITERAL_COUNT,
    LITERALS,
    MANY_ZEROS,
    PRECODE,
    PRECODE_COUNT,
    PRECODE_LENGTHS,
    PRECODE_SYMBOLS,
    REPEAT,
    RUNS,
    SYMBOLS,
)

NODE: Final = 1023  # a heap entry is `weight << 20 | height << 10 | node`, and its node takes no part in comparisons


@inline
def distance_symbol(distance: int) -> int:
    extra_bits = max(bit_length(distance - 1) - 2, 0)
    return 2 * extra_bits + (distance - 1 >> extra_bits)


@routine
def sift(heap: Span, size: int, place: int, entry: int) -> None:
    while 2 * place <= size:
        child = 2 * place
        child += (child < size) & (heap[child + 1] <= heap[child] | NODE)
        if entry <= heap[child] | NODE:
            break
        heap[place], place = heap[child], child
    heap[place] = entry


@routine
def predict_lengths(m: Record, first: int, stop: int, longest: int) -> int:
    """Huffman's lengths for one code, with zlib's ties and its way of limiting them. Returns the symbols to list."""
    heap, removed, depths, per_length = m.heap, m.removed, m.depths, m.next_codes
    size = listed = 0
    for symbol in range(stop - first):
        count, m.predicted[first + symbol] = m.counts[first + symbol], 0
        heap[size + 1] = count << 20 | symbol
        size, listed = size + (count > 0), pick(count > 0, symbol + 1, listed)
    while size < 2:
        size += 1
        heap[size], listed = 1 << 20 | listed * (listed < 3), listed + (listed < 3)
    for back in range(size >> 1):
        sift(heap, size, (size >> 1) - back, heap[(size >> 1) - back])
    node, gone = DISTANCES, 0
    while size > 1:
        least = heap[1]
        size -= 1
        sift(heap, size, 1, heap[size + 1])
        second = heap[1]
        removed[gone], removed[gone + 1] = least & NODE, second & NODE
        m.parents[least & NODE] = m.parents[second & NODE] = node
        height = max(least >> 10 & NODE, second >> 10 & NODE) + 1
        sift(heap, size, 1, (least >> 20) + (second >> 20) << 20 | height << 10 | node)
        node, gone = node + 1, gone + 2

    for length in range(16):
        per_length[length] = 0
    depths[node - 1] = too_deep = 0
    for back in range(gone):
        node = removed[gone - 1 - back]
        depth = depths[m.parents[node]] + 1
        depths[node] = length = min(depth, longest)
        too_deep += depth > longest
        per_length[length] += node < DISTANCES
    for _ in range(too_deep + 1 >> 1):  # a leaf moves down, and one that was too deep becomes its sibling
        length = longest - 1
        while length > 1 and per_length[length] == 0:
            length -= 1
        per_length[length] -= 1
        per_length[length + 1] += 2
        per_length[longest] -= 1
    length = longest
    for at in range(gone):
        node = removed[at]
        if node < DISTANCES:
            while length > 1 and per_length[length] <= 0:
                length -= 1
            per_length[length] -= 1
            m.predicted[first + node] = length if too_deep else depths[node]
    return listed


@inline
def count_symbols(m: Record) -> None:
    script, counts = m.script, m.counts
    for symbol in range(SYMBOLS):
        counts[symbol] = 0
    counts[END_OF_BLOCK] = 1
    for at in range(m.first_token, m.token):
        token = script[at]
        counts[m.spellings[token >> 16] & 0xFFFF] += 1
        counts[DISTANCES + distance_symbol(max(token & 0xFFFF, 1))] += token & 0xFFFF > 0


@inline
def load_header(m: Record) -> None:
    """For an encoder: take the header from the script, and spell out its code lengths."""
    done = length = 0
    for word in range(m.script[m.batch + HEADER_WORDS]):
        m.header[word] = run = m.script[m.batch + BATCH_FIELDS + word]
        if word >= RUNS:
            if run & 31 != REPEAT:
                length = (run & 31) * (run & 31 < REPEAT)
            for at in range(done, done + (run >> 5)):
                m.joined[at] = length
            done += run >> 5


@routine
def code_lengths(coder: Record, m: Record, literals: int, total: int) -> None:
    joined, differs = m.joined, False
    for at in range(total):
        differs |= joined[at] != m.predicted[at + (DISTANCES - literals) * (at >= literals)]
    differs = code_flag(coder, m, cells.OTHER_LENGTHS, differs)
    for symbol in range(PRECODE):
        m.lengths[symbol] = 0
    before = 0
    for at in range(total):
        symbol = at + (DISTANCES - literals) * (at >= literals)
        length = m.predicted[symbol]
        if differs:
            context = 4 * length + (0 if before == 0 else 1 if before < length else 2 if before == length else 3)
            length = code_expected(coder, m, cells.CODE_LENGTH + 16 * context, 4, joined[at], length)
        m.lengths[symbol] = joined[at] = before = length


@routine
def code_runs(coder: Record, m: Record, literals: int, total: int) -> bool:
    """The precode symbols that spell the lengths. zlib takes the longest run that it can, within one code."""
    joined, done, word = m.joined, 0, RUNS
    while done < total:
        length, equal = joined[done], 1
        stop = min(literals if done < literals else total, done + (6 if length else 138))
        while done + equal < stop and joined[done + equal] == length:
            equal += 1
        symbol = length
        if equal >= 3 and length == 0:
            symbol = FEW_ZEROS + (equal > 10)
        elif equal >= 3 and done != 0 and done != literals and joined[done - 1] == length:
            symbol = REPEAT
        run = m.header[word]
        symbol = code_expected(coder, m, cells.RUN_SYMBOL + 32 * max(symbol - 15, 0), 5, run & 31, symbol)
        if symbol > MANY_ZEROS:
            return False
        repeats = fewest_repeats(symbol)
        if symbol >= REPEAT:
            bits = m.meanings[PRECODE + symbol] >> 8 & 15
            expected = min(max(equal - repeats, 0), (1 << bits) - 1)
            tree = cells.RUN_EXTRA + 128 * (symbol - REPEAT)
            repeats += code_expected(coder, m, tree, bits, (run >> 5) - repeats, expected)
        m.header[word] = repeats << 5 | symbol
        m.counts[PRECODE + symbol] += 1
        done, word = done + repeats, word + 1
    m.header_words = word
    return done == total


@routine
def code_header(coder: Record, m: Record) -> bool:
    """Leaves the header in `m.header`, and its codes' lengths in `m.lengths`. Returns whether it is a possible one."""
    header = m.header
    if not m.is_decoding:
        load_header(m)
    count_symbols(m)
    expected = predict_lengths(m, LITERALS, DISTANCES, 15) - 257
    literals = code_expected(coder, m, cells.CODE_COUNT, 5, header[LITERAL_COUNT] - 257, expected) + 257
    expected = predict_lengths(m, DISTANCES, PRECODE, 15) - 1
    distances = code_expected(coder, m, cells.CODE_COUNT + 32, 5, header[DISTANCE_COUNT] - 1, expected) + 1
    header[LITERAL_COUNT], header[DISTANCE_COUNT] = literals, distances
    code_lengths(coder, m, literals, literals + distances)
    if not code_runs(coder, m, literals, literals + distances):
        return False
    predict_lengths(m, PRECODE, SYMBOLS, 7)
    listed = 4
    for at in range(PRECODE_SYMBOLS):
        symbol = m.precode_order[at]
        expected = m.predicted[PRECODE + symbol]
        length = code_expected(
            coder, m, cells.PRECODE_LENGTH + 8 * expected, 3, header[PRECODE_LENGTHS + symbol], expected
        )
        m.lengths[PRECODE + symbol] = header[PRECODE_LENGTHS + symbol] = length
        listed = max(listed, (at + 1) * (length > 0))
    header[PRECODE_COUNT] = code_expected(coder, m, cells.CODE_COUNT + 64, 4, header[PRECODE_COUNT] - 4, listed - 4) + 4
    return True
