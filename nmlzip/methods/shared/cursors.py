"""Two cursors take turns through the data, so that one's cache misses overlap the other's work."""

from collections.abc import Callable
from typing import Final, TypeAlias

from nmlzip.coding.intervals import commit, has_room
from nmlzip.kernels.jit import Record, inline
from nmlzip.methods.shared.turns import PAD, STRIPE
from nmlzip.methods.shared.x86_kernel import convert_addresses

Step: TypeAlias = Callable[..., None]

MOST_STEPS: Final = 1 << 15  # in a chunk, so that Ctrl-C is heard even while nothing is written


def in_turns(begin: Step, sure_step: Step, full_step: Step) -> Callable[..., int]:
    """A kernel that calls `begin` when a cursor gets a new stripe, and a step to code its next decisions.

    The x86 filter runs inside it, which spares users one more wait for the compiler.
    """

    @inline
    def claim_stripe(m: Record, c: Record) -> bool:
        """Give the cursor the next stripe that nobody has. Cursors that stay this close share a topic."""
        if m.claimed == m.end:
            return False
        c.position = m.claimed
        c.end = m.claimed = min(m.claimed + STRIPE, m.end)
        begin(m, c)
        return True

    @inline
    def code_chunk(coder: Record, decoding: bool, m: Record, c: Record, other: Record, *options: bool) -> int:
        """Pass one cursor twice to code the data in order."""
        if m.is_x86 and not decoding and m.claimed == PAD:
            convert_addresses(m.source, 0, m.end - PAD, 0, m.x86, False)
        if m.turn != c.number:  # where a chunk ends must not change who is next
            c, other = other, c
        for _ in range(MOST_STEPS):
            if not has_room(coder):
                break
            if not c.is_sure or c.position == c.end:  # its slots are on their way, or its stripe is done
                c, other = other, c
            if c.position < c.end or claim_stripe(m, c):
                if c.is_sure:
                    sure_step(coder, decoding, m, c, *options)
                else:
                    full_step(coder, decoding, m, c, *options)
            elif other.position == other.end:
                commit(coder, decoding, m.start, m.width)
                if m.is_x86 and decoding:
                    convert_addresses(m.history, PAD, m.end - PAD, 0, m.x86, True)
                return m.end - PAD
        m.turn = c.number
        return max(m.claimed - PAD - 2 * STRIPE, 0)

    return code_chunk
