"""One quick pass over a block, which marks the windows that look like noise."""

from nmlzip.detect.noise import DOUBTFUL, RANDOM, STRUCTURED, WINDOW
from nmlzip.kernels.jit import Record, inline

# A hit is a byte that also came the last time after the byte, or the pair, before it. Chance gives 32 +- 6 a window.
RANDOM_HITS = 48
MOST_HITS = 200  # where repeats would save about 2%
GLANCE = 128  # most windows show their structure within a few times this many bytes
# Collisions are pairs of equal bytes. An excess of 14% is where their frequencies would save about 1.3%.
RANDOM_COLLISIONS = WINDOW * WINDOW // 256 * 104 // 100
MOST_COLLISIONS = WINDOW * WINDOW // 256 * 114 // 100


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
def scan_block(scan: Record) -> int:
    windows = len(scan.data) // WINDOW
    for window in range(windows):
        scan.grades[window] = _grade(scan, window * WINDOW)
    scan.grades[windows] = scan.grades[windows - 1]
    return 0
