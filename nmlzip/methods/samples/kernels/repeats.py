"""Samples that need no prediction: those in flat runs, and the fill value that marks missing data.

Equal samples are found by their marks, which are 32-bit digests of the keys. A false match costs size only.
"""

from nmlzip.kernels.jit import Record, inline
from nmlzip.kernels.lanes import LANES, count_true, load
from nmlzip.methods.samples.kernels.symbols import code_flag
from nmlzip.methods.samples.state import FILL_FLAGS, FLAT_FLAGS, PEERS, RUN_FLAGS

RUN = LANES


@inline
def mark_of(key: int) -> int:
    return (key ^ key >> 32) & 0xFFFFFFFF


@inline
def _peer_mark(state: Record, peer: int) -> int:
    return state.marks[state.now - state.peer_distances[peer]]


@inline
def _matching_peers(state: Record, mark: int) -> int:
    pattern = 0
    for peer in range(PEERS):
        pattern = 2 * pattern + (_peer_mark(state, peer) == mark)
    return pattern


@inline
def is_flat(state: Record) -> bool:
    """Whether the four nearest samples of this channel are equal."""
    mark = _peer_mark(state, 0)
    return ((mark ^ _peer_mark(state, 1)) | (mark ^ _peer_mark(state, 2)) | (mark ^ _peer_mark(state, 3))) == 0


@inline
def _is_flat_ahead(state: Record, distance: int) -> bool:
    at = state.now - distance
    return count_true(load(state.marks, at) == load(state.marks, at - state.channels)) == RUN


@inline
def _run_follows(state: Record) -> bool:
    keys, done, channels = state.keys, state.done, state.channels
    differences = 0
    for at in range(done, done + RUN):
        differences |= keys[at] ^ keys[at - channels]
    return differences == 0


@inline
def code_flat(coder: Record, decoding: bool, state: Record) -> int:
    """In a flat place, code how many samples repeat their channel's last: none, one or a whole run."""
    done = state.done
    has_space = done >= max(state.next_run, state.channels) and done + RUN <= len(state.keys)
    if has_space and _is_flat_ahead(state, state.run_distances[0]):
        context = RUN_FLAGS + 2 * (state.next_run == done) + _is_flat_ahead(state, state.run_distances[1])
        state.next_run = done + RUN
        if code_flag(coder, decoding, state, context, not decoding and _run_follows(state)):
            return RUN
    context = FLAT_FLAGS + _matching_peers(state, _peer_mark(state, 0))
    return 1 if code_flag(coder, decoding, state, context, state.keys[done] == state.last_keys[state.channel]) else 0


@inline
def code_fill(coder: Record, decoding: bool, state: Record) -> bool:
    context = FILL_FLAGS + _matching_peers(state, mark_of(state.fill))
    return code_flag(coder, decoding, state, context, state.keys[state.done] == state.fill)
