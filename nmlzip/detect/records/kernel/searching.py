"""The steps of the search for a column's model. They are one kernel, so that they are compiled together."""

from nmlzip.detect.records import search_state as s
from nmlzip.detect.records.kernel.fitting import fit_sums
from nmlzip.detect.records.kernel.scoring import grow_context
from nmlzip.kernels.jit import Record, bit_length, inline, pick, shift_down
from nmlzip.methods.records import columns as c
from nmlzip.methods.records.kernel.loop import blurred
from nmlzip.methods.records.kernel.numbers import FAR_ABOVE, FAR_BELOW, NO_NUMBER, index_of, places_of, symbol_of
from nmlzip.methods.shared.hashes import SCATTER, STIR


@inline
def _gather(m: Record) -> int:
    """What each feature's register holds when each cell is coded: into `m.values`, or hashed into `m.keys`."""
    count, is_hashed = m.count, m.task == s.GATHER_KEYS
    for feature in range(m.feature_count):
        at, stop = m.features[4 * feature], m.features[4 * feature + 1]
        kind, blur = m.features[4 * feature + 2], m.features[4 * feature + 3]
        value = 0
        for cell in range(count):
            place = m.targets[cell]
            while at < stop and m.places[at] < place:
                while at + 32 < stop and m.places[at + 32] < place:
                    at += 32
                value, at = m.history[kind + at], at + 1
            if is_hashed:
                m.keys[feature * count + cell] = blurred(value, blur) * SCATTER >> 32
            else:
                m.values[feature * count + cell] = value
    return 0


@inline
def _recall(m: Record) -> int:
    """For each of the keys, the last symbol that came with it: how often that is right, and how far off."""
    count, shift = m.count, 63 - bit_length(m.count)
    for feature in range(m.first_feature, m.feature_count):
        hits = distance = last = 0
        m.salt += 1
        for cell in range(count):
            key, symbol = m.keys[feature * count + cell], m.symbols[cell]
            slot, tag = 2 * shift_down(key * STIR, shift), key + (m.salt << 32)
            m.values[cell] = recalled = pick(m.memories[slot] == tag, m.memories[slot + 1], last)
            hits, distance = hits + (recalled == symbol), distance + bit_length(abs(symbol - recalled))
            m.memories[slot], m.memories[slot + 1], last = tag, symbol, symbol
        m.hits[feature], m.distances[feature] = hits, distance
    return 0


@inline
def _measure(m: Record) -> int:
    """Turn the predictions in `m.values` into residuals, counted as the coder counts them."""
    most = m.columns[c.MOST_PLACES]
    for cell in range(m.count):
        number, divisor, radix, places = m.symbols[cell], m.columns[c.UNIT], 0, 0
        if most and number >= c.LOWEST:
            places = places_of(m, 0, number)
            for _ in range(places):
                divisor *= m.columns[c.RADIX]
            radix = m.columns[c.RADIX] if places < most else 0
        m.values[cell] = index_of(m, 0, number, divisor, radix) - index_of(m, 0, m.values[cell], divisor, radix)
        m.values[m.count + cell], m.values[2 * m.count + cell] = places, bit_length(divisor >> 1)
    return 0


@inline
def _classify(m: Record) -> int:
    """After `_measure`: replace each cell by its class, and note how many bits that leaves open."""
    below, fineness = m.columns[c.BELOW], m.columns[c.FINENESS]
    for cell in range(m.count):
        residual, symbol, bits = m.values[cell], NO_NUMBER, 0
        if m.symbols[cell] >= c.LOWEST:
            shift = max(m.columns[c.SHIFT] - m.values[2 * m.count + cell], 0)
            symbol = symbol_of(m, 0, residual, shift)
            bits = max(((below - symbol if symbol <= below else symbol - below - 1) >> fineness) - 1, 0) + shift
            if symbol == FAR_BELOW or symbol == FAR_ABOVE:  # noqa: SIM109
                bits = bit_length(abs(residual)) + 2
        m.symbols[cell], m.values[2 * m.count + cell] = symbol + 32 * m.values[m.count + cell], bits
    return 0


@inline
def search(m: Record) -> int:
    if m.task == s.GROW:
        return grow_context(m)
    if m.task == s.FIT:
        return fit_sums(m)
    if m.task == s.RECALL:
        return _recall(m)
    if m.task == s.MEASURE:
        return _measure(m)
    return _classify(m) if m.task == s.CLASSIFY else _gather(m)
