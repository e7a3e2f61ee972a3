"""A slow decoder for the bases, written from docs/format/parts.md."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tests.coding.reference import decode_widths, range_decoder

SINGLE, PAIRS = np.float32, np.arange(16)
STOPS = ["TAA", "TAG", "TGA"], ["TTA", "CTA", "TCA"]


@dataclass
class Match:
    position: int
    missed: list
    age: int = 0

    @property
    def misses(self):
        return sum(self.missed)


def first_row(name, *index):
    if name == "V":
        return SINGLE(max(12 - index[0], 0) / 4 * (1 - np.sign(PAIRS & 3) - np.sign(PAIRS >> 2)))
    if name != "F":
        return np.zeros(16, SINGLE)
    frame, *context = index
    spelled = ["".join("ACGT"[base] for base in [*context, pair & 3, pair >> 2]) for pair in PAIRS]
    start = 3 - frame % 3
    return SINGLE(
        [1 / 256 if frame % 3 and word[start : start + 3] in STOPS[frame // 3] else 1 / 16 for word in spelled]
    )


class PlainModel:
    def __init__(self, recipe, count):
        self.recipe, self.strands, self.end = recipe, [0] * (2 * count + 128), 64
        self.rows, self.counts, self.slots = {}, defaultdict(SINGLE), defaultdict(list)
        self.beliefs, self.frame, self.matches = [SINGLE(1 / 8)] * 7, 0, []
        self.waiting = self.best = 0, 0

    def row(self, key):
        if key not in self.rows:
            self.rows[key] = first_row(*key)
        return self.rows[key]

    def last(self, count, back=0):
        return self.strands[self.end - back - count : self.end - back]

    def guesses(self):
        backers = defaultdict(list)
        for match in self.matches:
            backers[self.strands[match.position] + 4 * self.strands[match.position + 1]].append(match)
        for guess in sorted(backers, reverse=True):
            leader = min(backers[guess], key=lambda match: match.misses)
            behind = leader.misses - min(match.misses for match in self.matches)
            rivalry = min(1 + behind.bit_length(), 4) if len(backers) > 1 else 0
            votes, recent = min((len(backers[guess]) - 1).bit_length(), 4), min(sum(leader.missed[-8:]), 3)
            by_age = "A", (leader.misses + 1) // 2, min(leader.age.bit_length(), 8), self.frame
            yield guess, ("V", leader.misses, recent, rivalry, votes), by_age

    def step(self, decode):
        guesses, frames = list(self.guesses()), [("F", frame, *self.last(3)) for frame in range(7)]
        context = self.row(("C", self.frame, *self.last(self.recipe.order)))
        from_matches = sum((self.row(votes) + self.row(age))[PAIRS ^ guess] for guess, votes, age in guesses)
        weights = np.clip(context + from_matches, -16, 16) / 32 + 1
        for _ in range(5):
            weights *= weights
        if self.recipe.has_frames:
            weights *= sum(self.row(key) * belief for key, belief in zip(frames, self.beliefs, strict=True))
        total = weights
        for half in 8, 4, 2, 1:
            total = total[:half] + total[half:]
        shares = weights * (1 / total)
        pair = decode((shares * (2**24 - 34)).astype(int) + 1)
        outcome = SINGLE(pair == PAIRS)
        context += (outcome - shares) * (self.recipe.rate / 256)
        for guess, *keys in guesses:
            for key in keys:
                self.counts[key] += 1
                self.rows[key] += (outcome - shares)[PAIRS ^ guess] * (1 / 64 + 8 / (self.counts[key] + 50))
        if self.recipe.has_frames:
            self.update_frames(frames, pair, outcome)
        self.append(pair & 3, pair >> 2)

    def update_frames(self, keys, pair, outcome):
        joint = [belief * self.rows[key][pair] for key, belief in zip(keys, self.beliefs, strict=True)]
        posterior, followers = SINGLE(joint) * (1 / sum(joint)), [2, 0, 1, 5, 3, 4, 6]
        for key, share, follower in zip(keys, posterior, followers, strict=True):
            self.counts[key] = min(self.counts[key] + share, SINGLE(4096))
            self.rows[key] += (outcome + 1 / 4096 - self.rows[key]) * (share / (self.counts[key] + 8))
            self.beliefs[follower] = share + 1 / 4096
        self.frame = followers[posterior.argmax()]

    def append(self, *pair):
        for match in self.matches:
            match.missed = match.missed[2:] + [self.strands[match.position + at] != pair[at] for at in (0, 1)]
            match.position, match.age = match.position + 2, match.age + 1
        limit = len(self.strands) - 64
        self.matches = [m for m in self.matches if m.misses <= 20 and sum(m.missed[16:]) <= 12 and m.position < limit]
        for base in pair:
            self.strands[self.end], self.strands[-1 - self.end] = base, 3 - base
            self.end += 1
        for back in 1, 0:
            word = self.last(self.recipe.seed_length, back)
            forward = sum(base << 2 * at for at, base in enumerate(word))
            real = word[::-1][: self.end - back - 64]
            mirrored = sum(3 - base << 2 * at for at, base in enumerate(real))
            key = (min(forward, mirrored) + 1) * 0x1E3779B97F4A7C15 % 2**64 >> 28
            if key >= self.best[0]:
                self.best = key, 2 * (self.end - back) + (mirrored < forward)
        if (self.end - 64) // 2 % 2**self.recipe.step_bits == 0:
            self.look_up(*self.waiting)
            self.waiting, self.best = self.best, (0, 0)

    def look_up(self, key, seed):
        bucket = (key >> 5 << self.recipe.way_bits) % 2**self.recipe.seed_bits
        old = self.slots[bucket]
        self.slots[bucket] = [32 * seed + key % 32, *old][: 2**self.recipe.way_bits]
        for value in old:
            if value % 32 == key % 32 and (end := value >> 6) >= 64:
                end = len(self.strands) - end + self.recipe.seed_length if (value >> 5 ^ seed) & 1 else end
                self.offer(end + self.end - (seed >> 1))

    def offer(self, position):
        if position >= len(self.strands) - 64 or any(match.position == position for match in self.matches):
            return
        before = zip(self.strands[position - 28 : position], self.last(28), strict=True)
        new = Match(position, [False] * 4 + [theirs != ours for theirs, ours in before])
        if new.misses > self.recipe.tolerance:
            return
        if len(self.matches) < self.recipe.most_matches:
            self.matches.append(new)
        elif new.misses < max(misses := [match.misses for match in self.matches]):
            self.matches[misses.index(max(misses))] = new


def plain_bases(payload, recipe, count):
    decoder = range_decoder(payload)

    def decode(widths):
        units = np.array([1, *widths, 2**24 - 1 - widths.sum()])
        return decode_widths(decoder, units) - 1

    model = PlainModel(recipe, count)
    for _ in range((count + 1) // 2):
        model.step(decode)
    return model.strands[64 : model.end][:count]
