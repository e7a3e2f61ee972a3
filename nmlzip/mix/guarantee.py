"""The mixer has no regret theorem, so its guarantee comes from falling back on codes that have one.

Nothing here knows which coder made the part that it is given. The exact codes load only where they are needed.
"""

import math
from enum import Enum
from typing import TYPE_CHECKING, Final

from nmlzip.coding.meter import FLUSH_BITS, Meter, meter_like
from nmlzip.methods.base import Bytes
from nmlzip.methods.shared.part import Part, or_stored

if TYPE_CHECKING:
    from nmlzip.exact.mdl import Candidate

FEW_SYMBOLS: Final = 16
HIGHEST_ORDER: Final = 8
ALLOWANCE: Final = (
    16  # bytes for each MiB begun; naming 16 symbols takes 12, which a code on all 256 bytes would not pay
)
_SHORTEST_CODE: Final = 2  # bytes of an estimator's recipe
_RUN: Final = 1 << 22  # the longest block of an estimator above order 2
_FIRST_LOOK: Final = 1 << 8
_SMALLEST_SAMPLED: Final = 1 << 20
_FIRST_SAMPLE_SHARE: Final = 8
_SAMPLE_MARGIN: Final = 1.05


class Promise(Enum):
    KT = "no longer than stored, or than KT's bound at orders 0 to 2"
    MARKOV = (
        f"{KT}; and on its {FEW_SYMBOLS} or fewer symbols, "
        f"within {ALLOWANCE} bytes a MiB of the best exact Markov code up to order {HIGHEST_ORDER}"
    )
    FAST_LEVEL = "no longer than stored (levels 1 to 5 do not compare with KT)"
    QUICK_TEST = "no longer than stored (the quick test found the data already compressed)"


def keep_promise(best: Part, data: Bytes) -> tuple[Part, Promise]:
    """`best`, or an exact code of the same block that is shorter."""
    if not _has_few_symbols(data):
        return or_kt(best, data), Promise.KT
    return or_kt(or_markov(best, data), data), Promise.MARKOV


def is_kept(promise: Promise, part: Part, data: Bytes) -> tuple[bool, float]:
    """Checks the promise afresh. Also returns the longest payload that would keep it, in bits."""
    payload_bits = 8 * len(part.coded.payload)
    limit = 8.0 * len(data)
    if promise in (Promise.KT, Promise.MARKOV):
        limit = min(limit, _kt_limit_bits(data, payload_bits))
    if promise is Promise.MARKOV:
        limit = min(limit, _markov_limit_bits(part, data))
    return payload_bits <= limit, limit


def kt_memory(size: int) -> int:
    """The most that keeping the promise allocates."""
    from nmlzip.exact.counting.orders import SEARCH_BYTES

    return max(_coding_memory(size), (SEARCH_BYTES + 2) * size)


def _coding_memory(size: int) -> int:
    from nmlzip.exact.alphabets import BYTES
    from nmlzip.exact.estimators.model import Code

    return Code("kt", 2, BYTES).memory(size)


def _kt_part(data: Bytes, order: int, meter: Meter | None) -> Part:
    from nmlzip.exact.estimators.model import encode_estimator

    own = meter_like(meter, len(data))
    return Part(len(data), encode_estimator(data, "kt", order, own), own)


def or_kt(best: Part, data: Bytes) -> Part:
    """The shortest of `best` and KT at orders 0 to 2. KT is run only where the counts say that it may win."""
    from nmlzip.exact.counting import kt_limits

    if _fit_exceeds(data, 8 * best.coded.size):
        return best
    for ideal_bits, order in sorted((round(kt.ideal_bits), order) for order, kt in enumerate(kt_limits(data))):
        if ideal_bits < 8 * best.coded.size:
            rival = _kt_part(data, order, best.meter)
            # The guarantee is about payloads, so a shorter one wins even with a longer recipe.
            is_shorter = rival.coded.size < best.coded.size or len(rival.coded.payload) < len(best.coded.payload)
            if is_shorter and rival.coded.size <= len(data):
                best = rival
    return best


def _fit_exceeds(data: Bytes, bits: float) -> bool:
    """Whether counting only the start of the block proves that no source of order 2 or less gets down to `bits`.

    The best fit of a block is at least the sum of its pieces' best fits, less what their edges can change. This only
    saves time: where it says yes, KT would have lost.
    """
    from nmlzip.exact.counting import kt_limits

    size = len(data)
    counted, fit, length = 0, 0.0, size // _FIRST_SAMPLE_SHARE
    while size >= _SMALLEST_SAMPLED and counted + length < size:
        fit += kt_limits(data[counted : counted + length])[2].ml_bits - _edge_bits(2, size)
        counted += length
        if fit > bits + 1:
            return True
        if fit <= 0:
            break
        length = max(int(_SAMPLE_MARGIN * (bits - fit) * counted / fit), size // _FIRST_SAMPLE_SHARE // 4)
    return False


def _edge_bits(order: int, size: int) -> float:
    """The most that a piece's best fit can rise because its first symbols have lost their context."""
    return order * math.log2(math.e * size)


def _kt_limit_bits(data: Bytes, payload_bits: int) -> float:
    """KT's `Q + R` is measured only where the verdict depends on it."""
    from nmlzip.exact.counting import kt_limits

    limits = []
    for order, kt in enumerate(kt_limits(data)):
        overhead: float = FLUSH_BITS
        if payload_bits > kt.ml_bits + kt.bound_bits + overhead:
            _, coded, meter = _kt_part(data, order, Meter())
            assert meter is not None
            overhead = meter.overhead_bound(8 * len(coded.payload))
        limits.append(kt.ml_bits + kt.bound_bits + overhead)
    return min(limits)


def _has_few_symbols(data: Bytes) -> bool:
    """It reads ever longer stretches, so text and programs are ruled out by their first few hundred bytes."""
    seen, start = b"", 0
    while start < len(data):
        stop = max(_FIRST_LOOK, 2 * start)
        unseen = data[start:stop].tobytes().translate(None, seen)
        while unseen:
            seen += unseen[:1]
            if len(seen) > FEW_SYMBOLS:
                return False
            unseen = unseen.translate(None, seen)
        start = stop
    return True


def _allowance(data: Bytes) -> int:
    return ALLOWANCE * -(-len(data) >> 20)


def or_markov(best: Part, data: Bytes) -> Part:
    """The shortest of `best` and every estimator at orders 0 to 8. An estimator is run only if its counts win."""
    if best.coded.size <= _SHORTEST_CODE + _allowance(data):
        return best
    for ideal_bits, runs in _markov_rivals(data, 8 * best.coded.size):
        fits_memory = all(each.code.memory(len(run), each.contexts) <= kt_memory(len(data)) for run, each in runs)
        if round(ideal_bits) < 8 * best.coded.size and fits_memory:
            rival = _encode_runs(runs, best.meter)
            best = rival if rival.coded.size < best.coded.size else best
    return best


def _markov_limit_bits(part: Part, data: Bytes) -> float:
    """A rival is coded only where the verdict depends on more than its ideal length."""
    size, limits = part.coded.size, []
    for ideal_bits, runs in _markov_rivals(data, math.inf):
        body_bits = (
            ideal_bits if 8 * (size - _allowance(data)) <= ideal_bits else 8 * _encode_runs(runs, None).coded.size
        )
        limits.append(body_bits + 8 * (_allowance(data) - len(part.coded.recipe)))
    return min(limits)


def _markov_rivals(data: Bytes, ceiling: float) -> list[tuple[float, list[tuple[Bytes, "Candidate"]]]]:
    """The best code for each run of the block, and the best through all of it, with their lengths, shortest first.

    Codes that cannot be shorter than `ceiling` bits may be passed over.
    """
    from nmlzip.exact.alphabets import choose_alphabet
    from nmlzip.exact.estimators.long_blocks import has_few_contexts
    from nmlzip.exact.mdl import candidates_on, shortest
    from nmlzip.theory.counts import ml_bits

    def best_of(run: Bytes, highest: int, room: float, always: int = 0) -> tuple[list["Candidate"], "Candidate"]:
        candidates = candidates_on(choose_alphabet("used", run), run, highest, always=always, ceiling=room)
        return candidates, shortest(candidates, run)

    runs, spent, least_fit = [], 0.0, 0.0
    alphabet = choose_alphabet("used", data)
    highest = max(order for order in range(HIGHEST_ORDER + 1) if has_few_contexts(order, alphabet))
    for start in range(0, len(data), _RUN):
        run = data[start : start + _RUN]
        candidates, best = best_of(run, HIGHEST_ORDER, ceiling - spent, highest * (len(data) > _RUN))
        runs.append((run, best))
        spent += best.bits
        for scores in [each.scores for each in candidates if each.code.order == highest][:1]:
            least_fit += ml_bits(scores.totals, scores.cells) - _edge_bits(highest, len(data))
    rivals = [(spent, runs)]
    if len(runs) > 1 and least_fit < ceiling:
        best = best_of(data, highest, ceiling)[1]
        rivals.append((best.bits, [(data, best)]))
    return sorted(rivals, key=lambda rival: round(rival[0]))


def _encode_runs(runs: list[tuple[Bytes, "Candidate"]], meter: Meter | None) -> Part:
    from nmlzip.exact.estimators.long_blocks import as_one_run, join_runs

    parts = []
    for run, candidate in runs:
        own = meter_like(meter, len(run))
        parts.append(Part(len(run), candidate.encode(run, own), own))
    if len(runs) > 1:
        return join_runs([or_stored(part, run) for part, (run, _) in zip(parts, runs, strict=True)])
    return parts[0] if parts[0].size <= runs[0][1].code.largest_block else as_one_run(parts[0])
