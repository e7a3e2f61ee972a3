"""How a kernel reads the bytes that `window.py` shows it."""

from nmlzip.kernels.jit import Record, Span, inline


@inline
def locate(w: Record, position: int) -> tuple[Span, int, int, int]:
    """For a position counted from the block's start: an array, the index there, and the range that is in one piece.

    The range is empty if the position is out of reach.
    """
    if position >= 0:
        return w.data, position, 0, len(w.data)
    in_stream = w.offset + position
    if in_stream < 0:
        at = len(w.reference) + in_stream
        return w.reference, max(at, 0), 0, len(w.reference) if at >= 0 else 0
    if position < -w.window:
        return w.ring, 0, 0, 0
    at = in_stream % w.window
    return w.ring, at, max(at - (w.window + position), 0), min(at - position, w.window)
