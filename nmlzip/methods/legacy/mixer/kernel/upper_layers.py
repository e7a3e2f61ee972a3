"""What a deep network adds: a mixer for each further selector, a mixer of those, and a calibration curve."""

import numpy as np

from nmlzip.kernels.jit import Record, inline
from nmlzip.kernels.lanes import LANES, Lanes, load, maximum, minimum, repeat, store
from nmlzip.methods.legacy.mixer.kernel.logistic import add_to, squash
from nmlzip.methods.legacy.mixer.kernel.slots import selection
from nmlzip.methods.legacy.mixer.state import EXTRA_INPUTS, FINER_CURVES, MAX_SELECTORS
from nmlzip.methods.shared.features import Feature
from nmlzip.methods.shared.parsing import publish

# Where a curve's weights lie, after its constant.
SLOPE, MIDDLE, PER_CURVE = range(LANES, 4 * LANES, LANES)


@inline
def gather_inputs(m: Record, c: Record, base: Lanes) -> None:
    """After the contexts' logits and the match's vote come the second match's vote, the base logit and a constant."""
    seen = 0
    for index in range(m.contexts):
        seen += m.rows[index] & 0xF0 != 0  # its history
    publish(c, Feature.SEEN, seen)
    strength = np.float32(min(c.recent_length, 8) + 2) * np.float32(0.25)
    store(m.inputs, (m.contexts + 1) * LANES, load(m.signs, c.recent_expected * LANES) * strength)
    store(m.inputs, (m.contexts + 2) * LANES, base)
    store(m.inputs, (m.contexts + 3) * LANES, repeat(2, np.float32))
    store(m.outputs, 0, base)


@inline
def curve_terms(logit: Lanes) -> tuple[Lanes, Lanes]:
    """With a constant, these span the curves that bend at -1 and 1."""
    return logit * 0.25, minimum(maximum(logit, -1), 1)


@inline
def refine(m: Record, c: Record, base: Lanes) -> Lanes:
    gather_inputs(m, c, base)
    inputs, final, last = m.contexts + EXTRA_INPUTS, m.situation * MAX_SELECTORS * LANES, m.selectors - 1
    logit = base * load(m.final, final)
    for selector in range(1, last):
        weights = ((selector - 1 << m.selector_bits) + selection(m, c, selector, m.selector_bits)) * inputs * LANES
        output = base
        for index in range(inputs):
            output += load(m.inputs, index * LANES) * load(m.upper, weights + index * LANES)
        m.selected[selector] = weights
        store(m.outputs, selector * LANES, output)
        logit += output * load(m.final, final + selector * LANES)
    m.selected[last] = curve = selection(m, c, last, m.selector_bits + FINER_CURVES) * PER_CURVE
    store(m.outputs, last * LANES, logit)
    slope, middle = curve_terms(logit)
    return (
        logit + load(m.curves, curve) + slope * load(m.curves, curve + SLOPE) + middle * load(m.curves, curve + MIDDLE)
    )


@inline
def own_error(m: Record, layer: int, bits: Lanes, rates: Lanes, error: Lanes) -> Lanes:
    """A mixer learns partly to be right by itself, and partly to mend the final prediction."""
    own = (bits - squash(load(m.outputs, layer * LANES))) * rates
    return own + (error - own) * m.sharing


@inline
def learn_upper(m: Record, bits: Lanes, rates: Lanes, error: Lanes) -> Lanes:
    """Returns the error for the base layer."""
    inputs, final, last = m.contexts + EXTRA_INPUTS, m.situation * MAX_SELECTORS * LANES, m.selectors - 1
    curve, curve_error = m.selected[last], error * m.curve_rate
    slope, middle = curve_terms(load(m.outputs, last * LANES))
    add_to(m.curves, curve, curve_error)
    add_to(m.curves, curve + SLOPE, slope * curve_error)
    add_to(m.curves, curve + MIDDLE, middle * curve_error)
    for selector in range(last):
        add_to(m.final, final + selector * LANES, load(m.outputs, selector * LANES) * error * m.final_rate)
    for selector in range(1, last):
        weights, change = m.selected[selector], own_error(m, selector, bits, rates, error) * m.upper_rate
        for index in range(inputs):
            add_to(m.upper, weights + index * LANES, load(m.inputs, index * LANES) * change)
    return own_error(m, 0, bits, rates, error)
