"""What a deep network adds: a mixer for each selector but the last, a mixer of those, and an SSE stage.

Each of them starts at zero and learns a correction, so a set of weights that has never been selected does no harm.
"""

from typing import Final

from nmlzip.kernels.jit import Record, inline, shift_down
from nmlzip.kernels.lanes import Lanes, count_true, load_wide, maximum, minimum, rounded_product, saturating_sum, store
from nmlzip.methods.mixer.kernel.arithmetic import (
    CURVE,
    FINAL,
    UPPER,
    add_to,
    descend_gradient,
    refined,
    scaled,
    squash,
)
from nmlzip.methods.mixer.kernel.base_layer import symbol_of
from nmlzip.methods.mixer.kernel.contexts import context_hash
from nmlzip.methods.mixer.state import EXTRA_INPUTS, FINER_CURVES, FIRST_SELECTOR, MAX_SELECTORS, STATES, WAYS
from nmlzip.methods.shared.features import Feature
from nmlzip.methods.shared.parsing import publish

SLOPE, MIDDLE, PER_CURVE = range(WAYS, 4 * WAYS, WAYS)  # where a curve's weights lie, after its constant
BEND: Final = 3000  # the logit at which a curve may bend
NEGLIGIBLE: Final = 40  # a mixer skips learning if no lane's change is larger, which is most of the time


@inline
def selection(m: Record, c: Record, selector: int, bits: int) -> int:
    return shift_down(context_hash(m, c, FIRST_SELECTOR + selector, min(c.node, 32) + 1), 64 - bits)


@inline
def gather_inputs(m: Record, c: Record, base: Lanes) -> int:
    """After the contexts' shares and the match's vote come the second match's, the base logit and a constant."""
    contexts, seen = m.contexts, 0
    for index in range(contexts):
        seen += m.rows[index] & (STATES - WAYS) != 0
    publish(c, Feature.SEEN, seen)
    extra, strength = contexts * WAYS, (min(c.recent_length, 8) + 2) * 700
    store(m.inputs, extra + WAYS, load_wide(m.signs, symbol_of(c.recent_expected) * WAYS) * strength)
    store(m.inputs, extra + 2 * WAYS, refined(base))
    store(m.inputs, extra + 3 * WAYS, base * 0 + 6000)
    return contexts + EXTRA_INPUTS


@inline
def refine(m: Record, c: Record, base: Lanes) -> Lanes:
    """From 1/256 of a bit to the same."""
    inputs, final, last = gather_inputs(m, c, base), m.situation * MAX_SELECTORS * WAYS, m.selectors - 1
    total = rounded_product(refined(base), load_wide(m.final, final + last * WAYS))
    for selector in range(last):
        weights = ((selector << m.selector_bits) + selection(m, c, selector, m.selector_bits)) * inputs * WAYS
        output = base * 0
        for index in range(inputs):
            output = saturating_sum(
                output, rounded_product(load_wide(m.inputs, index * WAYS), load_wide(m.upper, weights + index * WAYS))
            )
        m.selected[selector], output = weights, refined(saturating_sum(base, output))
        store(m.outputs, selector * WAYS, output)
        total += rounded_product(output, load_wide(m.final, final + selector * WAYS))
    m.selected[last] = curve = selection(m, c, last, m.selector_bits + FINER_CURVES) * PER_CURVE
    logit = refined(total)
    store(m.outputs, last * WAYS, logit)
    total += (load_wide(m.curves, curve) >> 3) + rounded_product(logit >> 2, load_wide(m.curves, curve + SLOPE))
    return total + rounded_product(minimum(maximum(logit, -BEND), BEND), load_wide(m.curves, curve + MIDDLE))


@inline
def own_error(m: Record, logit: Lanes, symbol: int, error: Lanes) -> Lanes:
    """A mixer learns partly to be right by itself, and partly to mend the final prediction."""
    own = (load_wide(m.targets, symbol * WAYS) - squash(logit)) & load_wide(m.on_path, symbol * WAYS)
    return saturating_sum(rounded_product(own, 32767 - m.sharing), rounded_product(error, m.sharing))


@inline
def learn_upper(m: Record, symbol: int, error: Lanes, dither: int) -> Lanes:
    """Returns the error for the base layer."""
    inputs, final, last = m.contexts + EXTRA_INPUTS, m.situation * MAX_SELECTORS * WAYS, m.selectors - 1
    curve, logit, base = m.selected[last], load_wide(m.outputs, last * WAYS), load_wide(m.inputs, (inputs - 2) * WAYS)
    of_curve, of_final = rounded_product(error, m.rates[CURVE]), rounded_product(error, m.rates[FINAL])
    add_to(m.curves, curve, scaled(error, m.rates[CURVE] >> 5, dither))
    descend_gradient(m.curves, curve + SLOPE, logit >> 2, of_curve, dither)
    descend_gradient(m.curves, curve + MIDDLE, minimum(maximum(logit, -BEND), BEND), of_curve, dither)
    descend_gradient(m.final, final + last * WAYS, base, of_final, dither)
    for selector in range(last):
        weights, output = m.selected[selector], load_wide(m.outputs, selector * WAYS)
        descend_gradient(m.final, final + selector * WAYS, output, of_final, dither)
        change = rounded_product(own_error(m, output, symbol, error), m.rates[UPPER])
        for index in range(inputs if count_true(maximum(change, 0 - change) > NEGLIGIBLE) else 0):
            descend_gradient(m.upper, weights + index * WAYS, load_wide(m.inputs, index * WAYS), change, dither)
    return own_error(m, base, symbol, error)
