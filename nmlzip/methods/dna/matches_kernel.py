"""Follow earlier copies of the sequence, on either strand, through substitutions.

Both strands lie in one array, so a match is only a position in it that moves forward.
"""

from nmlzip.kernels.jit import Record, bit_length, eight_bytes, inline, pick, prefetch, shift_down
from nmlzip.methods.dna.bases import (
    AGES,
    FRAMES,
    MARGIN,
    MAX_MATCHES,
    MOST_MISSES,
    PAIRS,
    RECENT_MISSES,
    RIVALRIES,
    VOTE_ROWS,
    VOTES,
)
from nmlzip.methods.shared.hashes import SCATTER

BASE_BITS = 0x5555555555555555  # one bit for each base
CHECK_BITS = 5
CHECK_MASK = (1 << CHECK_BITS) - 1
MOST_LATE_MISSES = 12  # in the last 16 bases
COMPARED = 28  # how many bases before a new match are compared


@inline
def _count(misses: int) -> int:
    """The number of set bits, all at even places."""
    misses = (misses + shift_down(misses, 2)) & 0x3333333333333333
    misses = (misses + (misses >> 4)) & 0x0F0F0F0F0F0F0F0F
    return shift_down(misses * 0x0101010101010101, 56)


@inline
def _differences(left: int, right: int) -> int:
    return ((left ^ right) | (left ^ right) >> 1) & BASE_BITS


@inline
def _bases_from(model: Record, position: int) -> int:
    """At least 29 bases, the first in the bottom bits."""
    return shift_down(eight_bytes(model.strands, position >> 2), 2 * (position & 3))


@inline
def _choose_rows(model: Record, guess: int, rivalry: int) -> None:
    """The guess's leader, its match with fewest misses, speaks for all that agree with it."""
    match = model.leaders[guess] % MAX_MATCHES
    count, age = model.miss_counts[match], min(bit_length(model.ages[match]), AGES - 1)
    record = RECENT_MISSES * count + min(_count(shift_down(model.misses[match], 48)), RECENT_MISSES - 1)
    model.vote_row[guess] = (record * RIVALRIES + rivalry) * VOTES + min(bit_length(model.votes[guess]), VOTES - 1)
    model.age_row[guess] = VOTE_ROWS + ((count + 1 >> 1) * AGES + age) * FRAMES + model.frame


@inline
def poll_matches(model: Record) -> int:
    """Returns one bit for each pair that some match guesses, having chosen two rows for each such pair."""
    guessed, fewest = 0, MOST_MISSES
    for match in range(model.matches):
        guess = model.guesses[match] = _bases_from(model, model.pointers[match]) & PAIRS - 1
        is_first = guessed >> guess & 1 == 0
        standing = model.miss_counts[match] * MAX_MATCHES + match
        model.leaders[guess] = pick(is_first, standing, min(standing, model.leaders[guess]))
        model.votes[guess] = pick(is_first, 0, model.votes[guess] + 1)
        guessed |= 1 << guess
        fewest = min(fewest, model.miss_counts[match])
    left = guessed
    while left:
        guess = bit_length(left) - 1
        left ^= 1 << guess
        behind = bit_length(model.leaders[guess] // MAX_MATCHES - fewest)
        _choose_rows(model, guess, pick(guessed == 1 << guess, 0, min(1 + behind, RIVALRIES - 1)))
    return guessed


@inline
def _place(model: Record, target: int, pointer: int, misses: int, age: int) -> int:
    model.pointers[target], model.misses[target], model.ages[target] = pointer, misses, age
    model.miss_counts[target] = _count(misses)
    return model.miss_counts[target]


@inline
def advance_matches(model: Record, pair: int) -> None:
    """Move each match on, and drop those that have lost their way or reached the end."""
    kept = 0
    for match in range(model.matches):
        misses = shift_down(model.misses[match], 4) | _differences(model.guesses[match], pair) << 60
        pointer = model.pointers[match] + 2
        count = _place(model, kept, pointer, misses, model.ages[match] + 1)
        is_on_track = (count <= MOST_MISSES) & (_count(shift_down(misses, 32)) <= MOST_LATE_MISSES)
        kept += is_on_track & _is_inside(model, pointer)
    model.matches = kept


@inline
def _is_inside(model: Record, pointer: int) -> bool:
    return pointer < 4 * len(model.strands) - MARGIN


@inline
def _offer(model: Record, pointer: int) -> None:
    """Take up a new match, in a free place or instead of the one with most misses."""
    for match in range(model.matches):
        if model.pointers[match] == pointer:
            return
    unknown = 64 - 2 * COMPARED
    misses = _differences(_bases_from(model, pointer - COMPARED) << unknown, model.recent >> unknown << unknown)
    target, worst = model.matches, _count(misses)
    if worst > model.tolerance:
        return
    if target == model.most_matches:
        for match in range(model.matches):
            if model.miss_counts[match] > worst:
                target, worst = match, model.miss_counts[match]
    if target < model.most_matches:
        _place(model, target, pointer, misses, 0)
        model.matches = max(model.matches, target + 1)


@inline
def _bucket(model: Record, key: int) -> int:
    """The greatest of several keys has its top bits set, so the low ones choose."""
    return key >> CHECK_BITS << model.way_bits & len(model.seeds) - 1


@inline
def _look_up(model: Record, key: int, seed: int) -> None:
    """Offer the places where the seed was seen, and add this one. A seed is twice where it ends, plus its strand."""
    bucket, since = _bucket(model, key), MARGIN + 2 * model.step - (seed >> 1)
    entry = seed << CHECK_BITS | key & CHECK_MASK
    for way in range(bucket, bucket + (1 << model.way_bits)):
        entry, model.seeds[way] = model.seeds[way], entry
        end = entry >> CHECK_BITS + 1
        if (entry ^ key) & CHECK_MASK == 0 and end >= MARGIN:
            mirrored = 4 * len(model.strands) - end + model.seed_length
            pointer = since + pick((entry >> CHECK_BITS ^ seed) & 1 == 0, end, mirrored)
            if _is_inside(model, pointer):
                _offer(model, pointer)


@inline
def _consider_seed(model: Record, back: int) -> None:
    """Of the seeds in a group of steps, the one with the greatest key is used, so that two copies pick the same."""
    unused = 64 - 2 * model.seed_length
    forward = shift_down(model.recent << 2 * back, unused)
    mirrored = shift_down(model.reverse << unused - 2 * back, unused)
    key = shift_down((min(forward, mirrored) + 1) * SCATTER, 28)
    is_best = key >= model.best_key
    model.best_seed = pick(is_best, 2 * (MARGIN + 2 * model.step - back) + (mirrored < forward), model.best_seed)
    model.best_key = pick(is_best, key, model.best_key)


@inline
def remember(model: Record, pair: int) -> None:
    """Append the pair to both strands, and look for new matches."""
    mirrored = 15 - (pair >> 2 | (pair & 3) << 2)
    at = MARGIN // 2 + model.step
    model.strands[at >> 1] |= pair << 4 * (at & 1)
    model.strands[len(model.strands) - 1 - (at >> 1)] |= mirrored << 4 * (~at & 1)
    model.recent, model.reverse = shift_down(model.recent, 4) | pair << 60, model.reverse << 4 | mirrored
    model.step += 1
    _consider_seed(model, 1)
    _consider_seed(model, 0)
    if model.step & (1 << model.step_bits) - 1 == 0:
        # Each seed waits for one group of steps, while its bucket is fetched.
        _look_up(model, model.waiting_key, model.waiting_seed)
        prefetch(model.seeds, _bucket(model, model.best_key))
        model.waiting_key, model.waiting_seed, model.best_key = model.best_key, model.best_seed, 0
