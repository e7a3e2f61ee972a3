"""The kernel that turns scripts into notes, and notes into deflate streams. `m` is its state.

One loop serves both directions. A batch's dynamic header is coded after its tokens, since they predict it.
"""

from typing import Final

from nmlzip.coding.coder import CHUNK
from nmlzip.coding.intervals import commit
from nmlzip.kernels.jit import Record, inline, routine
from nmlzip.methods.packed.deflate import cells
from nmlzip.methods.packed.deflate.decisions import code_bits, code_expected, code_flag, code_number
from nmlzip.methods.packed.deflate.state import (
    BATCH_BYTES,
    BATCH_FIELDS,
    BEGIN_BATCH,
    BEGIN_SPAN,
    BYTES,
    CLOSES,
    CODE_TOKENS,
    CODER_COLUMNS,
    CUT,
    DAMAGED,
    DONE,
    DYNAMIC,
    END_BATCH,
    FILL,
    FLOOR,
    HEADER_WORDS,
    IS_FINAL,
    KIND,
    LAST_WORD,
    LEAD_BITS,
    LOOKAHEAD,
    MATCHER,
    MOST_TOKENS,
    PACKED_STOP,
    PADDING,
    START,
    STOP,
    STORED,
    TOKENS,
    WORD,
)
from nmlzip.methods.packed.deflate.tokens import code_token
from nmlzip.methods.packed.deflate.trees import code_header
from nmlzip.methods.packed.deflate.writing import put, write_batch

THE_REST, BY_TOKENS, BY_BYTES = range(3)  # how the extent of a batch is given
ROOM: Final = CHUNK // 2  # for intervals; a header has fewer decisions than the other half
EFFORT: Final = 1 << 22  # steps along the chains in one call; a token counts as one, and a batch as many
BATCH_EFFORT: Final = 1 << 10
# The limit on all steps, which bounds a decoder's time. Real streams take one to three a byte.
FREE_STEPS: Final = 1 << 24
STEPS_PER_BYTE: Final = 256


@inline
def begin_span(m: Record) -> int:
    jobs, job = m.jobs, m.job
    row = job + MATCHER
    m.hash_kind, m.hash_bits, m.reach, m.first = jobs[row], jobs[row + 1], jobs[row + 2], jobs[row + 3]
    m.depth, m.nice, m.lazy, m.good = jobs[row + 4], jobs[row + 5], jobs[row + 6], jobs[row + 7]
    m.shortest, m.too_far, m.inserts = jobs[row + 8], jobs[row + 9], jobs[row + 10]
    m.tail, m.forgets, m.foresight = jobs[row + 11], jobs[row + 12], jobs[row + 13]
    m.hash_width = 3 + (m.hash_kind > 0)
    if m.inserts:  # later positions are not in the chains yet
        m.lazy = m.foresight = 0
    m.floor = m.linked = jobs[job + FLOOR]
    m.horizon = m.floor + m.first
    m.at, m.batch, m.held = jobs[job + START], jobs[job + WORD], 0
    m.kind, m.closes, m.bits, m.bit_count = DYNAMIC, 1, 0, jobs[job + LEAD_BITS]
    return BEGIN_BATCH if m.at <= m.known else CUT


@routine
def begin_batch(coder: Record, m: Record) -> int:
    script, batch, rest = m.script, m.batch, m.jobs[m.job + STOP] - m.at
    m.opens, before = m.closes, m.kind
    if m.opens:
        block = code_bits(coder, m, cells.BLOCK + 8 * before, 3, script[batch + KIND] << 1 | script[batch + IS_FINAL])
        m.kind, m.is_final = block >> 1, block & 1
    if m.kind > DYNAMIC:
        return DAMAGED
    m.closes = not code_flag(coder, m, cells.CLOSING, script[batch + CLOSES] == 0)

    # zlib ends a block at a count of tokens, and gzip at a multiple of 4096; a flush ends one at a byte.
    tokens, size = script[batch + TOKENS], script[batch + BYTES]
    is_counted = (tokens >= 127) & ((tokens & tokens + 1 == 0) | (tokens & 4095 == 0))
    way = THE_REST if size == rest else BY_TOKENS if is_counted else BY_BYTES
    way = code_bits(coder, m, cells.EXTENT_KIND + 4 * (2 * m.kind + m.is_final), 2, way)
    if way > BY_BYTES:
        return DAMAGED
    if way != THE_REST:
        sort, extent = way * (m.kind != STORED), tokens if way == BY_TOKENS else size
        if code_flag(coder, m, cells.NEW_EXTENT + sort, extent != m.extents[sort]):
            m.extents[sort] = code_number(coder, m, cells.EXTENT + sort * cells.NUMBER, extent)
        tokens = size = m.extents[sort]
    size, tokens = size if way == BY_BYTES else rest, tokens if way == BY_TOKENS else MOST_TOKENS
    if (size > rest) | (tokens > MOST_TOKENS) | ((m.kind == STORED) & (size > 0xFFFF)):
        return DAMAGED
    m.batch_start, m.stop = m.at, m.at + size
    m.token = m.first_token = batch + BATCH_FIELDS + script[batch + HEADER_WORDS]
    m.token_stop = m.token + tokens
    if m.held >> 16 > size or m.kind == STORED:
        m.held = 0
    if m.kind != STORED:
        return CODE_TOKENS
    if m.opens:
        padding, length = script[batch + FILL] & 0xFF, script[batch + FILL] >> 8
        padding = code_expected(coder, m, cells.PADDING_BITS, 7, padding, 0)
        length = size if m.closes else size + code_number(coder, m, cells.UNWRITTEN, length - size)
        script[batch + FILL] = (length & 0xFFFF) << 8 | padding
    if m.forgets and size == 0:
        m.horizon = m.at + m.first
    m.at = m.stop
    return CUT if m.at > m.known else END_BATCH


@inline
def code_tokens(coder: Record, m: Record, most_steps: int) -> int:
    while (m.at < m.stop) & (m.token < m.token_stop):
        if (coder.count >= ROOM) | (m.steps >= most_steps):
            return CODE_TOKENS
        if min(m.at + LOOKAHEAD, m.stop) > m.known:
            return CUT
        m.steps += 1
        if m.steps > FREE_STEPS + STEPS_PER_BYTE * m.at or not code_token(coder, m):
            return DAMAGED
    return END_BATCH


@routine
def end_batch(coder: Record, m: Record) -> int:
    jobs, job = m.jobs, m.job
    if m.opens and m.kind == DYNAMIC and not code_header(coder, m):
        return DAMAGED
    is_at_end, is_last = m.at == jobs[job + STOP], m.is_final & m.closes > 0
    if is_at_end and not is_last:
        is_last = code_flag(coder, m, cells.LAST + m.closes, m.token == jobs[job + LAST_WORD])
    if (is_last and not is_at_end) or not (is_last or m.opens or m.closes or m.at > m.batch_start):
        return DAMAGED
    padding = code_expected(coder, m, cells.PADDING_BITS, 7, jobs[job + PADDING], 0) if is_last else 0
    if m.is_decoding:
        write_batch(m)
        put(m, padding, -m.bit_count & 7 if is_last else 0)
        if m.written > len(m.packed) - BATCH_BYTES:
            return DAMAGED
    else:
        m.batch = m.token
    if not is_last:
        return BEGIN_BATCH
    jobs[job + PACKED_STOP], m.job = m.written, job + CODER_COLUMNS
    return BEGIN_SPAN if m.job < len(jobs) else DONE


@inline
def code_chunk(coder: Record, m: Record) -> int:
    """Returns how many plain bytes are done, or more than all of them at the end."""
    most_steps, batches = m.steps + EFFORT, 0
    while (m.phase < DONE) & (coder.count < ROOM) & (m.steps + batches * BATCH_EFFORT < most_steps):
        if m.phase == BEGIN_SPAN:
            m.phase = begin_span(m)
        elif m.phase == BEGIN_BATCH:
            m.phase, batches = begin_batch(coder, m), batches + 1
        elif m.phase == CODE_TOKENS:
            m.phase = code_tokens(coder, m, most_steps)
        else:
            m.phase = end_batch(coder, m)
    if m.phase == DONE:
        commit(coder, m.is_decoding > 0, m.start, m.width)
    return len(m.plain) if m.phase >= DONE else m.at
