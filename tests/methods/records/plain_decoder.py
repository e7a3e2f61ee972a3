"""A slow decoder of records, written from docs/format/records.md. It trusts the body."""

import calendar
from collections import defaultdict
from datetime import datetime, timedelta
from itertools import takewhile
from types import SimpleNamespace

from nmlzip.coding.fields import Reader
from nmlzip.methods.base import NO_SIDE_INPUTS
from nmlzip.methods.shared.bundle import MIXED_METHODS, read_bundle
from tests.methods.legacy.plain_mixer import top
from tests.methods.mixer.plain_recipe import byte_tree, paths_of
from tests.methods.plain_features import K1, K2, LETTERS, wrap
from tests.methods.records.plain_steps import Steps

LOWEST, ANY = -(2**62), 2**63 - 1
CELL, EARLIER, NUMBER, STEP, RESIDUAL, PLACES, RECALLED = range(7)
FIELDS = (
    *("notation", "width", "decimals", "least", "point", "group", "pad", "plus", "entries", "has_numbers"),
    *("unit", "bias", "radix", "most", "below", "fineness", "shift", "depth", "constant", "precision"),
)
NAMES = [*calendar.month_abbr[1:], "Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed", "AM", "PM"]


def signed(value):
    return (value + 2**63) % 2**64 - 2**63


def unfold(value):
    return -(value + 1) // 2 if value % 2 else value // 2


def read_column(schema, k):
    def register():
        value = schema.varint(ANY)
        return value if value < 8 else 8 * (k + 1) + unfold(value - 8)

    c = SimpleNamespace(**{name: schema.varint(ANY) for name in FIELDS}, k=k, own=8 * (k + 1), hits=0, strings=[])
    c.unit, c.constant = c.unit + 1, unfold(c.constant)
    c.terms = list(takewhile(lambda term: term[0], [(register(), unfold(schema.varint(ANY))) for _ in range(4)]))
    c.features = [(register(), schema.varint(ANY)) for _ in range(8)]
    c.guess, c.key, c.guesses_value, c.like = schema.varint(ANY), schema.varint(ANY), schema.varint(1), register()
    c.contexts = list(takewhile(bool, [schema.varint(ANY) for _ in range(6)]))
    return c


def print_plain(c, value):
    a = abs(value)
    a += 40 * (a // 60) * (c.notation >= 3) + 4000 * (a // 3600) * (c.notation == 4)
    if c.notation in (1, 2):
        text = format(a, "xX"[c.notation - 1]).zfill(c.width)
    else:
        whole, fraction = str(a // 10**c.decimals).zfill(c.width), str(10**c.decimals + a % 10**c.decimals)[1:]
        groups = [whole[max(stop - 3, 0) : stop] for stop in range(len(whole), 0, -3)]
        fraction = fraction[: c.least] + fraction[c.least :].rstrip("0")
        text = (chr(c.group) if c.group else "").join(reversed(groups)) + (fraction and chr(c.point) + fraction)
    return (("-" if value < 0 else "+" * c.plus) + text).rjust(c.pad).encode("latin-1")


def print_pattern(pattern, decimals, value):
    t = datetime(1970, 1, 1) + timedelta(seconds=value // 10**decimals)
    parts = [t.year, t.year % 100, t.month, t.day, t.hour, t.hour % 12 or 12, t.minute, t.second, value % 10**decimals]
    parts += [13 + (t.weekday() - 3) % 7, 20 + (t.hour >= 12), *(value % 2**32).to_bytes(4)]

    def printed(byte):
        part, style = divmod(byte - 128, 4)
        width = 1 if style == 1 else {0: 4, 8: decimals}.get(part, 2)
        return NAMES[parts[part] - 1] if style == 3 else str(parts[part]).rjust(width, "0  "[style])

    return "".join(chr(byte) if byte < 128 else printed(byte) for byte in pattern).encode()


class PlainRecords:
    def __init__(self, body):
        body = Reader(body)
        memory, self.table_bits, count, *_, self.cells_left = (body.varint(ANY) for _ in range(6))
        schema = Reader(read_bundle(body, MIXED_METHODS, ANY, memory).decode(NO_SIDE_INPUTS)[0].tobytes())
        self.end_mark, self.link_mark, doubt = schema.byte(), schema.byte(), schema.varint(16)
        tree = (b"", 0)
        if schema.varint(1):
            tree = bytes(schema.take(schema.byte())), int.from_bytes(schema.take(32), "little")
        self.nodes = byte_tree(*tree)
        self.paths = paths_of(self.nodes)
        self.patterns = [bytes(schema.take(schema.varint(47))) for _ in range(schema.varint(16))]
        self.columns = [read_column(schema, k) for k in range(count)]
        self.steps = Steps(bytes(body.rest()), self.table_bits, doubt)
        self.registers, self.memory = defaultdict(int), defaultdict(lambda: (0, 0))
        self.heap, self.seen = bytearray([self.end_mark] * 32), defaultdict(int)
        self.links, self.guessed_links, self.newest, self.text = {}, defaultdict(int), 0, bytearray()

    def decode(self):
        while self.cells_left:
            self.print_cell(self.columns[0])
        return bytes(self.text)

    def start_of(self, string):
        return self.columns[string + 2**63 >> 32].strings[string % 2**32]

    def print_cell(self, c):
        self.cells_left -= 1
        if (cell := self.cell(c)) >= LOWEST:
            is_plain = c.notation < 5
            self.text += (
                print_plain(c, cell) if is_plain else print_pattern(self.patterns[c.notation - 5], c.decimals, cell)
            )
            return
        start, position = self.start_of(cell), 0
        for at in range(start, self.heap.index(self.end_mark, start)):
            if at in self.links:
                if c.k == 0:
                    self.registers[1], position = position, position + 1
                self.print_cell(self.columns[self.links[at]])
            else:
                self.text.append(self.heap[at])

    def hash(self, c, features, salt):
        h = (64 * c.k + salt + 1) * K2
        for register, blur in (feature for at, feature in enumerate(c.features) if features >> at & 1):
            x = self.registers[register]
            h = wrap((h + (x >> blur if blur < 63 else x.bit_length() * (-1 if x < 0 else 1))) * K1)
            h ^= top(h, 35)
        return signed(h * K1)

    def cell(self, c):
        r, steps, own, h = self.registers, self.steps, c.own, self.hash(c, c.key, 0)
        key_pair, key_tag = top(h, self.table_bits - 1), (h & -16) + 8 * (not c.has_numbers)
        if c.key:
            tag, value = self.memory[key_pair]
            r[own + RECALLED] = value if tag == key_tag else r[own + (NUMBER if c.has_numbers else CELL)]
        fraction = signed(sum(r[register] % 2**c.precision * factor for register, factor in c.terms))
        whole = sum((r[register] >> c.precision) * factor for register, factor in c.terms)
        prediction = signed(c.constant + whole + (fraction >> c.precision))
        base, g = 0 if c.guesses_value else prediction, self.hash(c, c.guess, 1)
        tag, value = self.memory[pair := top(g, self.table_bits - 1)]
        if run := (tag & 7) * (tag & -16 == g & -16):
            guess = value if tag & 8 else max(signed(base + value), LOWEST)
        else:
            guess = r[own + CELL] if r[own + CELL] < LOWEST else max(signed(prediction + r[own + RESIDUAL]), LOWEST)
        trust, cell, new = (c.k, 4 * run + c.hits), guess, None
        if not ((is_sure := steps.is_sure(trust)) and steps.ask(trust)):
            keys = [self.hash(c, features, 2 + at) for at, features in enumerate([0, *c.contexts])]
            steps.aim(c.k, keys, 0, 16 if is_sure else 2 * run + (c.hits & 1), True)
            if not c.has_numbers or (cell := self.number(c, guess, prediction)) is None:
                cell = -(2**63) + (c.k << 32) + (entry := self.entry(c, guess))
                if entry == len(c.strings):
                    new = self.start_of(r[c.like]) if r[c.like] < LOWEST else 0, keys[:2][-1]
        is_hit, is_string = cell == guess, cell < LOWEST
        steps.learn_trust(trust, is_hit)
        c.hits = (2 * c.hits + is_hit) & 3
        if not is_hit and 3 <= run <= 6:
            self.memory[pair] = tag | 7, value
        else:
            run = 1 if not is_hit else 3 if run == 7 else min(run + 1, 6)
            self.memory[pair] = (g & -16) + run + 8 * is_string, cell if is_string else signed(cell - base)
        r[own + EARLIER], r[own + CELL] = r[own + CELL], cell
        if not is_string:
            r[own + STEP], r[own + RESIDUAL] = signed(cell - r[own + NUMBER]), signed(cell - prediction)
            r[own + NUMBER] = cell
        if c.key and is_string != c.has_numbers:
            self.memory[key_pair] = key_tag, cell
        if new:
            self.spell(c, *new)
        return cell

    def number(self, c, guess, prediction):
        steps, divisor, r = self.steps, c.unit, 0
        if c.most:
            zeros = max(each for each in range(c.most + 1) if (guess + c.bias) // c.unit % c.radix**each == 0)
            if (places := steps.step(31 if guess < LOWEST else zeros, 32)) > c.most:
                return None
            self.registers[c.own + PLACES], divisor, r = places, divisor * c.radix**places, c.radix * (places < c.most)

        def index(value):
            i = signed(value + c.bias + divisor // 2) // divisor
            return i - i // r if r else i

        s, guessed = max(c.shift - (divisor // 2).bit_length(), 0), signed(index(guess) - index(prediction))
        guessed_size = max(guessed, -1 - guessed)
        e = max((guessed_size >> s).bit_length() - c.fineness - 1, 0)
        rank = (e << c.fineness) + (guessed_size >> s >> e)
        expected = min(max(c.below - rank if guessed < 0 else c.below + 1 + rank, 0), 30)
        if (found := steps.step(31 if guess < LOWEST else expected, 32)) == 31:
            return None
        if found in (0, 30):
            pairs = steps.step(((guessed_size or 1).bit_length() - 1) // 2, 32)
            size = steps.digits(2 * pairs + 2, max(c.depth, 1), guessed_size)
        else:
            rank = c.below - found if found <= c.below else found - c.below - 1
            e = max((rank >> c.fineness) - 1, 0)
            size = (rank - (e << c.fineness) << min(e + s, 63)) + steps.digits(min(e + s, 63), c.depth, guessed_size)
        i = signed(index(prediction) + (-1 - size if found <= c.below else size))
        return max(signed((i + ((i - 1) // (r - 1) if r else 0)) * divisor - c.bias), LOWEST)

    def entry(self, c, guess):
        if not (known := len(c.strings)):
            return 0
        b = next(b for b in range(5, 35, 5) if c.entries <= 31 << b)
        alone, e = min(((31 << b) - c.entries) // (2**b - 1), 31), guess % 2**32

        def branch(entry):
            return 1 + entry if entry < alone else 1 + alone + (entry - alone >> b)

        self.steps.is_expected &= guess < LOWEST
        if (found := self.steps.step(branch(e), branch(known - 1) + 1)) <= alone:
            return found - 1 if found else known
        first = alone + (found - 1 - alone << b)
        return first + self.steps.digits(b, b, e - first, known - 1 - first)

    def spell(self, c, above, setting):
        heap, steps, column = self.heap, self.steps, (c.k + 1) * K2
        c.strings.append(piece := len(heap))
        match, last_link, byte = above, c.k, None
        recent = word = last_word = length = misses = 0
        while byte != self.end_mark:
            guess, grade = heap[match], min(length, 3 + (length >> 2).bit_length(), 7) + 8 * (misses & 3 != 0)
            trust, byte, r = (c.k, 32 + grade + 16 * (match == above)), guess, [recent % 256**j for j in range(6)]
            if not ((is_sure := steps.is_sure(trust)) and steps.ask(trust)):
                keys = [
                    column + r[1] + 1,
                    column + 256 * heap[above] + guess + (min(length, 3) + 1) * 2**16,
                    r[2] + 5 * 2**32,
                    column + r[3] + 6 * 2**32,
                    (word or last_word) + r[1] + 7 * 2**32,
                    setting + r[2] + 8 * 2**32,
                    r[5] + 9 * 2**40,
                ]
                steps.aim(c.k, [key * K1 for key in keys], 3, 16 if is_sure else grade, True)
                byte = self.walk(guess)
            steps.learn_trust(trust, is_hit := byte == guess)
            heap.append(byte)
            match, length, misses = match + 1, (length + 1) * is_hit, (2 * misses + 1 - is_hit) & 3
            above, recent = above + (heap[above] != self.end_mark), wrap(256 * recent + byte)
            if byte in LETTERS:
                word = wrap((word + (byte | 32)) * K2) | 1
            elif word:
                last_word, word = word, 0
            slot = top(recent % 2**32 * K1, self.table_bits)
            other, self.seen[slot] = self.seen[slot], len(heap)
            if length < 16 and other not in (0, match):
                same = next((back for back in range(16) if heap[other - 1 - back] != heap[-1 - back]), 16)
                if same > length and same >= 3:
                    match, length, misses = other, same, 0
            if byte == self.link_mark:
                last_link = self.links[len(heap) - 1] = self.link(c, recent, min(len(heap) - piece, 7), last_link)
                piece = len(heap)

    def walk(self, guess):
        path, node = [*self.paths[guess], 0, 0], self.nodes[0]
        while isinstance(child := node[self.steps.step(path.pop(0), 32)], tuple):
            node = self.nodes[child[0]]
        return child

    def link(self, c, recent, count, last):
        slot = top((recent % 256**count * K2 + last) * K1, 16)
        guess = self.guessed_links[slot]
        keys = (guess > 0) + 2 * (last == self.newest) + 1, guess + 8 + last * 2**16, recent % 2**40
        self.steps.aim(c.k, [key * K2 for key in keys], 0, 0, False)
        way = self.steps.step(0, 4)
        column = self.steps.digits(14, 14, 0, self.newest) if way == 3 else (guess, self.newest + 1, last + 1)[way]
        self.guessed_links[slot], self.newest = column, max(self.newest, column)
        return column
