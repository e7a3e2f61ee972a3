"""What the exact codes share: their limits, and an account against a proven bound."""

import os
from typing import Final, Unpack

from nmlzip.coding.meter import Meter
from nmlzip.errors import DamagedError
from nmlzip.exact.alphabets import Alphabet
from nmlzip.exact.counting import histograms
from nmlzip.exact.counting.orders import score_orders
from nmlzip.methods.base import Coded
from nmlzip.models.base import Account, Details
from nmlzip.models.cutting import Block
from nmlzip.models.options import Options
from nmlzip.theory import counts
from nmlzip.theory.lengths import Histogram

MARKOV_GUARANTEE: Final = "the regret is at most the model's proven worst case in each context visited, added up"


def settle_order(options: Options, default: int, highest: int) -> int:
    order = default if options.order is None else options.order
    if not 0 <= order <= highest:
        raise ValueError(f"the order of {options.model} must be from 0 to {highest}, not {order}")
    return order


def settle_block_size(options: Options, usual: int, largest: int) -> int:
    if options.block_size is not None and options.block_size > largest:
        raise ValueError(f"with these options, {options.model} takes blocks of at most {largest >> 10} KiB")
    return options.block_size or min(usual, largest)


def check_size(size: int, largest: int) -> None:
    if size > largest:
        raise DamagedError("a block is longer than its model allows")


def random_hash_factor() -> int:
    """Hash tables never shape a bitstream, so each can hash differently, and no input can aim at one slot."""
    return int.from_bytes(os.urandom(8), signed=True) | 1


def within_coder_bound(coded: Coded, meter: Meter) -> bool:
    payload_bits = 8 * len(coded.payload)
    return counts.within(payload_bits, meter.ideal_bits + meter.overhead_bound(payload_bits))


def bounded_account(
    coded: Coded,
    meter: Meter,
    guarantee: str,
    ml_bits: float,
    bound_bits: float,
    minimax_bits: float | None,
    **details: Unpack[Details],
) -> Account:
    """Check the model against its regret bound, and the bitstream against the coder's."""
    within_bound = counts.within(meter.ideal_bits, ml_bits + bound_bits) and within_coder_bound(coded, meter)
    return Account(coded, meter, within_bound, guarantee, ml_bits, bound_bits, minimax_bits, details)


def markov_account(coded: Coded, meter: Meter, model: str, block: Block, alphabet: Alphabet, order: int) -> Account:
    """The account of a code that is measured against the best source of its order."""
    if alphabet.fresh_start and order:
        *_, (_, totals, cells, _, _) = score_orders(block.data, alphabet.size, order, fresh_start=True)
    else:
        totals, cells = histograms(block, alphabet, order)
    return counted_account(coded, meter, model, totals, cells, alphabet.size, order)


def counted_account(
    coded: Coded, meter: Meter, model: str, totals: Histogram, cells: Histogram, m: int, order: int
) -> Account:
    """`markov_account`, where the counts are known already."""
    return bounded_account(
        coded,
        meter,
        MARKOV_GUARANTEE,
        counts.ml_bits(totals, cells),
        counts.bound_bits(model, totals, m),
        counts.minimax_bits(totals, m),
        order=order,
        symbols=int(totals.distinct @ totals.frequency),
        alphabet_size=m,
    )
