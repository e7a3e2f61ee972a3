"""Move ranges of bytes between arrays, and make a block's copies. `w` shows the block and the window before it."""

from nmlzip.kernels.jit import Record, Span, inline
from nmlzip.kernels.lanes import WIDE_LANES, load_wide, store
from nmlzip.methods.shared.window_kernel import locate


@inline
def move(target: Span, to: int, source: Span, start: int, count: int) -> None:
    """Forwards. If the arrays are one, `to` must be at least WIDE_LANES past `start`, or `count` at most that far."""
    whole = count & -WIDE_LANES
    for at in range(0, whole, WIDE_LANES):
        store(target, to + at, load_wide(source, start + at))
    for at in range(whole, count):
        target[to + at] = source[start + at]


@inline
def copy(w: Record, at: int, stop: int, distance: int) -> bool:
    """False if the source is out of reach."""
    if w.is_mask:  # the caller has marked what is lost of the earlier blocks
        at = max(at, distance)
    periodic = at - distance  # from here on
    while at < stop:
        source, start, _, end = locate(w, at - distance)
        count = min(stop - at, end - start, distance if distance < WIDE_LANES else stop)
        if count <= 0:
            return False
        move(w.data, at, source, start, count)
        at += count
        if distance < WIDE_LANES and at - periodic >= 2 * distance:  # what has a period also has twice that period
            distance *= 2
    return True


@inline
def patch(w: Record, at: int, stop: int, value: int) -> None:
    """On a mask of the bytes that are lost, it marks those that a lost byte's carry could reach."""
    for place in range(at, stop):
        if w.is_mask:
            w.data[place] |= w.data[max(place - 1, at)]
        else:
            value += w.data[place]
            w.data[place] = value
            value >>= 8


@inline
def make_copies(w: Record) -> int:
    """Returns 1 if a source is out of reach. The copies must lie within the block."""
    next_patch = 0
    for index in range(len(w.starts)):
        at, distance = w.starts[index], w.distances[index]
        stop = at + w.lengths[index]
        while at < stop:
            place = w.patch_places[next_patch] if next_patch < len(w.patch_places) else stop
            end = min(max(place, at) + 4, stop)
            if not copy(w, at, end, distance):
                return 1
            if place < stop:
                patch(w, min(max(place, at), end), end, w.patch_values[next_patch])
                next_patch += 1
            at = end
    return 0


@inline
def move_or_copy(w: Record) -> int:
    """One kernel for both, which saves a compilation. To move, `distances` holds the starts in `reference`."""
    if not w.is_moving:
        return make_copies(w)
    for index in range(len(w.starts)):
        move(w.data, w.starts[index], w.reference, w.distances[index], w.lengths[index])
    return 0
