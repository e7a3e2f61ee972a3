"""Code a pair of bases at each step, with its 16 possible values on the lanes.

A hidden Markov model of the reading frame gives a first distribution. Rows of log-odds, picked by contexts and by
matches, multiply it, and learn by gradient descent.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from nmlzip.coding.coder import UNITS
from nmlzip.coding.intervals import commit, has_room, note, quantile
from nmlzip.kernels.jit import I32, I64, Record, Span, bit_length, inline, shift_down
from nmlzip.kernels.lanes import (
    Lanes,
    convert,
    count_true,
    load,
    maximum,
    minimum,
    repeat,
    running_total,
    store,
    total,
    where,
)
from nmlzip.methods.dna.bases import PAIRS
from nmlzip.methods.dna.frames_kernel import predict_frames, update_frames
from nmlzip.methods.dna.matches_kernel import advance_matches, poll_matches, remember

RESERVED = 2 * PAIRS  # a unit for each pair, and as many again for the rounding of their sum
# A match row that has been used n times learns at the rate LAST_RATE + EARLY_RATE / (n + PRIOR_USES).
LAST_RATE = np.float32(1 / 64)
EARLY_RATE = np.float32(8)
PRIOR_USES = np.float32(50)


@inline
def _context_row(model: Record) -> int:
    return PAIRS * shift_down(model.frame << 32 | shift_down(model.recent, 32), 32 - 2 * model.order)


@inline
def _exponential(logits: Lanes) -> Lanes:
    """(1 + x/32) ** 32, which is near enough, since the rows learn whatever it needs."""
    power = minimum(maximum(logits, -16), 16) * (1 / 32) + 1
    for _ in range(5):
        power *= power
    return power


@inline
def _learn(rows: Span, row: int, change: Lanes) -> None:
    store(rows, row, load(rows, row) + change)


@intrinsic
def _relative_to(_: Any, value: Any, guess: Any) -> Any:
    """Lane `i` takes lane `i ^ guess`. Seen so, every transition is the same error, whatever the base."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = args[0]
        for bit in 1, 2, 4, 8:
            order = ir.Constant(ir.VectorType(I32, PAIRS), [lane ^ bit for lane in range(PAIRS)])
            is_set = builder.icmp_unsigned("!=", builder.and_(args[1], I64(bit)), I64(0))
            masks = builder.insert_element(ir.Constant(ir.VectorType(is_set.type, PAIRS), None), is_set, I32(0))
            masks = builder.shuffle_vector(masks, masks, ir.Constant(order.type, None))
            lanes = builder.select(masks, builder.shuffle_vector(lanes, lanes, order), lanes)
        return lanes

    return value(value, guess), emit


@inline
def _match_logits(model: Record, guessed: int) -> Lanes:
    logits = repeat(0, np.float32)
    while guessed:
        guess = bit_length(guessed) - 1
        guessed ^= 1 << guess
        by_votes = load(model.match_rows, PAIRS * model.vote_row[guess])
        logits += _relative_to(by_votes + load(model.match_rows, PAIRS * model.age_row[guess]), guess)
    return logits


@inline
def _learn_matches(model: Record, guessed: int, error: Lanes) -> None:
    while guessed:
        guess = bit_length(guessed) - 1
        guessed ^= 1 << guess
        for row in model.vote_row[guess], model.age_row[guess]:
            model.match_counts[row] += np.float32(1)
            rate = LAST_RATE + EARLY_RATE / (model.match_counts[row] + PRIOR_USES)
            _learn(model.match_rows, PAIRS * row, _relative_to(error, guess) * rate)


@inline
def _code_pair(coder: Record, decoding: bool, model: Record, shares: Lanes) -> int:
    bounds = running_total(convert(shares * (UNITS - RESERVED), np.int32) + 1)
    store(model.bounds, 1, bounds)
    if decoding:
        model.pairs[model.step] = min(count_true(bounds <= quantile(coder)), PAIRS - 1)
    pair = model.pairs[model.step]
    commit(coder, decoding, model.bounds[pair], model.bounds[pair + 1] - model.bounds[pair])
    if coder.measuring:
        store(model.scratch, 0, shares)
        note(coder, 2 * model.step, model.scratch[pair], 2 * RESERVED)
    return pair


@inline
def code_bases(coder: Record, decoding: bool, model: Record) -> int:
    while model.step < len(model.pairs) and has_room(coder):
        row, guessed = _context_row(model), poll_matches(model)
        weights = _exponential(load(model.context_rows, row) + _match_logits(model, guessed))
        if model.has_frames:
            weights *= predict_frames(model)
        shares = weights * (np.float32(1) / total(weights))

        pair = _code_pair(coder, decoding, model, shares)

        outcome = where(load(model.symbols, 0) == pair, repeat(1, np.float32), 0)
        error = outcome - shares
        _learn(model.context_rows, row, error * (model.rate / 256))
        _learn_matches(model, guessed, error)
        if model.has_frames:
            update_frames(model, pair, outcome)
        advance_matches(model, pair)
        remember(model, pair)
    return model.step
