"""The features of docs/format/old-mixer.md, computed the obvious way."""

import string
from collections import defaultdict

from nmlzip.methods.shared.x86 import transitions

K1, K2 = 0x1E3779B97F4A7C15, 0x2545F4914F6CDD1D
LETTERS = set(string.ascii_letters.encode()) | set(range(128, 256))
ALPHANUMERIC = LETTERS | set(b"0123456789")


def wrap(value):
    return value % 2**64


def with_letter(word, byte):
    return wrap((word + bytes([byte]).lower()[0]) * K1) >> 16


def last(values, count):
    return int.from_bytes(bytes(values[-count:]), "big")


def next_stage(stage, byte):
    kind, to_come = stage % 8, stage // 8 * 8
    if kind < 3:
        stage = int(transitions()[256 * kind + byte]) + to_come
    else:
        stage = stage - 8 if kind == 5 else 5 + to_come + 32 * (kind == 4 and byte & 7 == 5)
    return 0 if stage == 5 else stage


class Features(defaultdict):
    def __init__(self, recipe, history, followers, follower_bits):
        super().__init__(int)
        self.structure, self.period, self.history = recipe.structure, recipe.period, history
        self.followers = list(zip(followers, (256, 2**follower_bits), strict=True))
        self.word = self.line = self.line_above = self.key_above = 0
        self.column = self.field = self.above = self.is_quoted = self.stage = self.opcode = self.earlier = 0
        self.text, self.brackets, self.punctuation, self.outlines, self.starts = [], [], [], [0], defaultdict(int)

    def set(self, number, *values):
        for number_, value in enumerate(values, number):
            self[number_] = value * (K1 + 2 * number_ * K2)

    def jump(self, offset):
        if self.structure == 1:
            self.column = offset % self.period

    def add(self, byte, position, recent):
        if self.word and byte not in LETTERS:
            self[8], self[7] = wrap(self[7] * K2), self.word * K2
        self.word = with_letter(self.word, byte) if byte in LETTERS else 0
        self.set(6, self.word)
        self.add_to_line(byte, position)
        self.add_to_syntax(byte)
        for number, (table, size) in enumerate(self.followers, 17):
            table[(recent >> 8) % size] = table[(recent >> 8) % size] % 256 << 8 | byte
            self.set(number, table[recent % size])
        if self.structure:
            self.set(19, *(self.record, self.fields, self.x86)[self.structure - 1](byte, position))

    def first_word(self):
        word = 0
        for byte in self.text:
            if byte in LETTERS:
                word = with_letter(word, byte)
            elif word:
                break
        return word

    def add_to_line(self, byte, position):
        self.text.append(byte)
        if byte == ord("\n"):
            self.key_above = self.first_word() or self.key_above
            self.line_above, self.line, self.text = self.line, position, []
        column = position - self.line
        up = self.history[self.line_above + column] if self.line_above + column < self.line else 0
        start = next((byte for byte in self.text if byte not in b"\0 \t"), 0)
        self.set(9, up, min(column, 100), start, self.first_word(), self.key_above)

    def add_to_syntax(self, byte):
        if byte in b"([{<":
            self.brackets = [*self.brackets[-7:], byte]
        elif byte in b")]}>":
            self.brackets = self.brackets[:-1]
        if byte not in ALPHANUMERIC and byte not in b" \t":
            self.punctuation.append(byte)
        outline = byte >> 5 if byte in ALPHANUMERIC else byte
        if outline != self.outlines[-1]:
            self.outlines.append(outline)
        nesting = last(self.brackets, 1) + 256 * last(self.punctuation, 1)
        self.set(14, nesting, last(self.punctuation, 3), last(self.outlines, 5))

    def record(self, byte, position):
        H, a = self.history, max(position - self.period, 1)
        self.column = (self.column + 1) % self.period
        return self.column, H[max(a - self.period, 0)], H[a], H[a - 1] << 8 | H[a + 1]

    def fields(self, byte, position):
        is_new = byte == ord("\n")
        self.is_quoted = not is_new and self.is_quoted != (byte == ord('"'))
        if is_new or (byte == self.period and not self.is_quoted):
            self.field, self.column = 0 if is_new else min(self.field + 1, 63), 0
            self.above, self.starts[self.field] = self.starts[self.field], position
        else:
            self.above, self.column = self.above + 1, self.column + 1
        H, a = self.history, self.above
        return self.field, self.field << 8 | min(self.column, 16), H[a], H[a] << 8 | H[a + 1]

    def x86(self, byte, position):
        if self.stage % 8 < 3:
            self.opcode = (self.opcode << 8 | byte) % 2**24
        self.stage = next_stage(self.stage, byte)
        if self.stage == 0:
            self.earlier, self.opcode = wrap(self.earlier << 24 | self.opcode), 0
        return self.stage, self.opcode << 8 | self.stage, self.earlier % 2**24, self.earlier % 2**48
