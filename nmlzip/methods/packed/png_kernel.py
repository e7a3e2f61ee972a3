"""Apply or undo PNG's row filters. An unknown filter type counts as none, so any rows come back."""

from typing import Final

from nmlzip.kernels.jit import Span, inline, pick
from nmlzip.methods.packed.png import HEIGHT, JOB_COLUMNS, PIXEL_SIZE, ROWS_DONE, ROWS_WANTED, START, STRIDE

SUB, UP, AVERAGE, PAETH = range(1, 5)
EFFORT: Final = 1 << 23  # about the bytes of one call


@inline
def predict(kind: int, left: int, above: int, corner: int) -> int:
    if kind == PAETH:
        from_left, from_above, from_corner = abs(above - corner), abs(left - corner), abs(left + above - 2 * corner)
        return pick(from_left <= min(from_above, from_corner), left, pick(from_above <= from_corner, above, corner))
    return left if kind == SUB else above if kind == UP else (left + above) >> 1 if kind == AVERAGE else 0


@inline
def filter_rows(filtered: Span, plain: Span, jobs: Span, is_joining: int) -> int:
    """Fill in one array from the other for a while. Returns 0 once all is done."""
    effort = 0
    for number in range(len(jobs) // JOB_COLUMNS):
        job = number * JOB_COLUMNS
        start, stride, size = jobs[job + START], jobs[job + STRIDE], jobs[job + PIXEL_SIZE]
        for row in range(jobs[job + ROWS_DONE], jobs[job + ROWS_WANTED]):
            if effort > EFFORT:
                return 1
            line, pixels = start + row * (stride + 1), start + jobs[job + HEIGHT] + row * stride
            kind = plain[start + row] if is_joining else filtered[line]
            for at in range(stride):
                left = plain[pixels + at - size] if at >= size else 0
                above = plain[pixels + at - stride] if row else 0
                corner = plain[pixels + at - stride - size] if row and at >= size else 0
                guess = predict(kind, left, above, corner)
                if is_joining:
                    filtered[line + 1 + at] = plain[pixels + at] - guess
                else:
                    plain[pixels + at] = filtered[line + 1 + at] + guess
            if is_joining:
                filtered[line] = kind
            else:
                plain[start + row] = kind
            jobs[job + ROWS_DONE], effort = row + 1, effort + stride + 1
    return 0
