"""What a deep network adds: a mixer for each further selector, a mixer of those, and a calibration curve."""

import numpy as np

from nmlzip.coding.jit import Record, inline
from nmlzip.coding.lanes import Lanes, load, maximum, minimum, repeat, store
from nmlzip.models.mixer.kernel.logistic import add_to, squash
from nmlzip.models.mixer.kernel.parsing import publish
from nmlzip.models.mixer.kernel.slots import selection
from nmlzip.models.mixer.layout import EXTRA_INPUTS, FINER_CURVES, MAX_SELECTORS, Feature


@inline
def gather_inputs(m: Record, c: Record, base: Lanes) -> None:
    """After the contexts' logits and the match's vote come the second match's vote, the base logit and a constant."""
    seen = 0
    for index in range(m.contexts):
        seen += m.rows[index] & 0xF0 != 0
    publish(c, Feature.SEEN, seen)
    strength = np.float32(min(c.recent_length, 8) + 2) * np.float32(0.25)
    store(m.inputs, m.contexts * 16 + 16, load(m.signs, c.recent_expected * 16) * strength)
    store(m.inputs, m.contexts * 16 + 32, base)
    store(m.inputs, m.contexts * 16 + 48, repeat(2, np.float32))
    store(m.outputs, 0, base)


@inline
def curve_terms(logit: Lanes) -> tuple[Lanes, Lanes]:
    return logit * 0.25, minimum(maximum(logit, -1), 1)


@inline
def refine(m: Record, c: Record, base: Lanes) -> Lanes:
    gather_inputs(m, c, base)
    inputs, final, last = m.contexts + EXTRA_INPUTS, m.situation * MAX_SELECTORS * 16, m.selectors - 1
    logit = base * load(m.final, final)
    for selector in range(1, last):
        weights = ((selector - 1 << m.selector_bits) + selection(m, c, selector, m.selector_bits)) * inputs * 16
        output = base
        for index in range(inputs):
            output += load(m.inputs, index * 16) * load(m.upper, weights + index * 16)
        m.selected[selector] = weights
        store(m.outputs, selector * 16, output)
        logit += output * load(m.final, final + selector * 16)
    m.selected[last] = curve = selection(m, c, last, m.selector_bits + FINER_CURVES) * 48
    store(m.outputs, last * 16, logit)
    slope, middle = curve_terms(logit)
    return logit + load(m.curves, curve) + slope * load(m.curves, curve + 16) + middle * load(m.curves, curve + 32)


@inline
def own_error(m: Record, layer: int, bits: Lanes, rates: Lanes, error: Lanes) -> Lanes:
    """A mixer learns partly to be right by itself, and partly to mend the final prediction."""
    own = (bits - squash(load(m.outputs, layer * 16))) * rates
    return own + (error - own) * m.sharing


@inline
def learn_upper(m: Record, bits: Lanes, rates: Lanes, error: Lanes) -> Lanes:
    """Returns the error for the base layer."""
    inputs, final, last = m.contexts + EXTRA_INPUTS, m.situation * MAX_SELECTORS * 16, m.selectors - 1
    curve, curve_error = m.selected[last], error * m.curve_rate
    slope, middle = curve_terms(load(m.outputs, last * 16))
    add_to(m.curves, curve, curve_error)
    add_to(m.curves, curve + 16, slope * curve_error)
    add_to(m.curves, curve + 32, middle * curve_error)
    for selector in range(last):
        add_to(m.final, final + selector * 16, load(m.outputs, selector * 16) * error * m.final_rate)
    for selector in range(1, last):
        weights, change = m.selected[selector], own_error(m, selector, bits, rates, error) * m.upper_rate
        for index in range(inputs):
            add_to(m.upper, weights + index * 16, load(m.inputs, index * 16) * change)
    return own_error(m, 0, bits, rates, error)
