"""One quick pass over a block, which marks the windows that look like noise and finds long repeats."""

from nmlzip.detect.scan import DOUBTFUL, RANDOM, STRIDE, STRUCTURED, WINDOW
from nmlzip.kernels.jit import Record, bit_length, eight_bytes, inline, prefetch, shift_down
from nmlzip.methods.shared.hashes import STIR

# A hit is a byte that also came the last time after the byte, or the pair, before it. Chance gives 32 +- 6 a window.
RANDOM_HITS = 48
MOST_HITS = 200  # where repeats would save about 2%
GLANCE = 128  # most windows show their structure within a few times this many bytes
# Collisions are pairs of equal bytes. An excess of 14% is where their frequencies would save about 1.3%.
RANDOM_COLLISIONS = WINDOW * WINDOW // 256 * 104 // 100
MOST_COLLISIONS = WINDOW * WINDOW // 256 * 114 // 100

KEY_BYTES = 24
SHORTEST = 256
SHORTEST_IN_NOISE = 32
PROBE_STRIDE = STRIDE - 1
AHEAD = 16  # how many keys ahead a slot is fetched
POSITION_BITS = 26  # the rest of a 32-bit slot checks the key
POSITION_MASK = (1 << POSITION_BITS) - 1


@inline
def _grade(scan: Record, start: int) -> int:
    data, counts = scan.data, scan.counts
    for value in range(256):
        counts[value] = 0
    hits = pair = 0
    for glance in range(start, start + WINDOW, GLANCE):
        for at in range(glance, glance + GLANCE):
            byte = data[at]
            counts[byte] += 1
            hits += (scan.after_byte[pair & 0xFF] == byte) + (scan.after_pair[pair] == byte)
            scan.after_byte[pair & 0xFF] = scan.after_pair[pair] = byte
            pair = (pair << 8 | byte) & 0xFFFF
        if hits > MOST_HITS:
            return STRUCTURED
    collisions = -WINDOW
    for value in range(256):
        collisions += counts[value] * counts[value]
    if collisions > MOST_COLLISIONS:
        return STRUCTURED
    return DOUBTFUL if hits > RANDOM_HITS or collisions > RANDOM_COLLISIONS else RANDOM


@inline
def _hash(scan: Record, at: int) -> int:
    at = min(at, len(scan.data) - KEY_BYTES)
    mixed = eight_bytes(scan.data, at) * STIR + eight_bytes(scan.data, at + 8)
    mixed = (mixed ^ shift_down(mixed, 32)) * STIR + eight_bytes(scan.data, at + 16)
    return shift_down(mixed * STIR, 32)


@inline
def _slot(scan: Record, key: int) -> int:
    return key * len(scan.slots) >> 32


@inline
def _match_end(scan: Record, at: int, distance: int) -> int:
    data = scan.data
    while at + 8 <= len(data):
        difference = eight_bytes(data, at) ^ eight_bytes(data, at - distance)
        if difference:
            return at + (bit_length(difference & -difference) - 1 >> 3)
        at += 8
    while at < len(data) and data[at] == data[at - distance]:
        at += 1
    return at


@inline
def _try_repeat(scan: Record, at: int, distance: int) -> int:
    """Note the repeat around `at` if it is long enough. Returns where the bytes stop agreeing."""
    data = scan.data
    start, stop = at, _match_end(scan, at, distance)
    while start > max(scan.covered, distance) and data[start - 1] == data[start - 1 - distance]:
        start -= 1
    in_noise = min(scan.grades[at // WINDOW], scan.grades[(at - distance) // WINDOW]) != STRUCTURED
    if stop - start >= (SHORTEST_IN_NOISE if in_noise else SHORTEST):
        scan.repeats[scan.used], scan.repeats[scan.used + 1], scan.repeats[scan.used + 2] = start, stop, distance
        scan.used += 3
        scan.covered = stop
    return stop


@inline
def _find_repeats(scan: Record) -> None:
    """Keys go in every STRIDE bytes and are looked up every PROBE_STRIDE, so any long repeat meets its key."""
    inserted = at = 0
    while at + KEY_BYTES <= len(scan.data) and scan.used < len(scan.repeats):
        while inserted < at:
            prefetch(scan.slots, _slot(scan, _hash(scan, inserted + AHEAD * STRIDE)))
            key = _hash(scan, inserted)
            scan.slots[_slot(scan, key)] = key << POSITION_BITS | inserted
            inserted += STRIDE
        prefetch(scan.slots, _slot(scan, _hash(scan, at + AHEAD * PROBE_STRIDE)))
        key = _hash(scan, at)
        entry = scan.slots[_slot(scan, key)]
        stop = at
        if at and entry >> POSITION_BITS == key & 0xFFFFFFFF >> POSITION_BITS:
            stop = _try_repeat(scan, at, at - (entry & POSITION_MASK))
        if stop == scan.covered:
            inserted = max(inserted, stop - stop % STRIDE)
        at += ((stop - at) // PROBE_STRIDE + 1) * PROBE_STRIDE


@inline
def scan_block(scan: Record) -> int:
    windows = len(scan.data) // WINDOW
    for window in range(windows):
        scan.grades[window] = _grade(scan, window * WINDOW)
    scan.grades[windows] = scan.grades[windows - 1]
    _find_repeats(scan)
    return scan.used
