"""The kernel's memory. `start.py` fills it."""

from typing import Final

from nmlzip.kernels.state import Pointer, Struct
from nmlzip.methods.samples import shapes
from nmlzip.methods.samples.neighbours import MAX_TAPS, RADIUS
from nmlzip.methods.samples.recipe import LARGEST_RECIPE
from nmlzip.methods.shared.geometry import MAX_CHANNELS, MAX_REACH, Grid

LANES: Final = 16
BATCH: Final = 8  # samples that least squares adds to its sums at once
GROUP: Final = 2 * LANES  # units of the network that run together
STAGES: Final = 3
LEFT_EDGE, RIGHT_EDGE = 2, 2  # columns with fits of their own
FITS: Final = 1 + LEFT_EDGE + RIGHT_EDGE  # for each channel
PEERS: Final = 11  # neighbours in a sample's own channel, which make the context of a flag
FLAT_FLAGS, FILL_FLAGS, RUN_FLAGS = 0, 1 << PEERS, 2 << PEERS
_FLAGS: Final = RUN_FLAGS + 4
_MAX_FITS: Final = MAX_CHANNELS * FITS
_MAX_UNITS: Final = GROUP * LARGEST_RECIPE.units
_MAX_INPUTS: Final = 2 * LANES + MAX_TAPS
SHAPES: Final = 2 * shapes.SCALE_CLASSES

STRUCT: Final = Struct(
    # The piece in hand
    keys=Pointer("i8"),
    done="i8",
    earlier="i8",  # samples in the pieces before
    width="i8",  # bytes of progress for each sample
    spacing="i8",  # bytes between samples, for the meter
    # The series and its grid
    mantissa_bits="i8",  # -1 for integers
    exponent_offset="i8",
    lowest="i8",
    highest="i8",
    lowest_mean="f8",
    highest_mean="f8",
    least_spread="f8",
    has_fill="i8",
    fill="i8",
    channels="i8",
    channel="i8",
    row="i8",
    column="i8",  # in samples; column % channels == channel
    has_edges="i8",
    # The past
    ring="i8",
    now="i8",  # ring <= now < 2 * ring, and no distance exceeds ring
    values=Pointer("f8"),
    errors=Pointer("f4"),
    marks=Pointer("u4"),
    last_keys=("i8", MAX_CHANNELS),
    tap_distances=Pointer("i8"),
    error_distances=Pointer("i8"),
    # Repeats
    peer_distances=("i8", PEERS),
    run_distances=("i8", 2),
    next_run="i8",
    flag_chances=("f4", _FLAGS),
    flag_counts=("u2", _FLAGS),
    # Least squares
    taps="i8",
    stride="i8",
    period="i8",
    keep="f8",
    ridge="f8",
    features=("f8", MAX_TAPS),
    weights=Pointer("f8"),
    batches=Pointer("f8"),
    products=Pointer("f8"),
    upper=Pointer("f8"),
    scaled_upper=Pointer("f8"),
    to_skip=("i4", _MAX_FITS),
    samples_seen=("i4", _MAX_FITS),
    next_solve=("i4", _MAX_FITS),
    # The cascade
    stages="i8",
    stage_starts=("i8", STAGES),
    lengths=("i8", STAGES),
    filter_rates=("f8", STAGES),
    stage_outputs=("f8", STAGES),
    filter_weights=Pointer("f4"),
    tap_rates=Pointer("f4"),
    filter_history=Pointer("f4"),
    filter_heads=("i8", MAX_CHANNELS * STAGES),
    filter_gains=("f8", MAX_CHANNELS * STAGES),
    filter_energies=("f8", MAX_CHANNELS * STAGES),
    # The spread
    spread_rate="f8",
    blends=Pointer("f4"),
    mean_rates=("f4", LANES),
    mean_errors=("f4", MAX_CHANNELS * LANES),
    # The network
    units="i8",
    input_count="i8",
    network_rate="f8",
    network_age="i8",
    usual_log_spread="f8",
    middle="f8",
    inverse_range="f8",
    inputs=("f4", _MAX_INPUTS),
    last_inputs=("f4", _MAX_INPUTS),
    activities=("f4", _MAX_UNITS),
    blames=("f4", _MAX_UNITS),
    input_weights=Pointer("f4"),
    output_weights=("f4", 2 * _MAX_UNITS),
    # The distribution of errors
    shapes=("i4", 2 * LANES * SHAPES),
    shape_counts=("i4", SHAPES),
    knot_numbers=("i4", 2 * LANES),
    knots=("i8", shapes.PIECES + 1),
    piece_bits=("u1", shapes.PIECES),
    piece_at=("u1", len(shapes.PIECE_AT)),
)


def state_memory(grid: Grid) -> int:
    """The most bytes that a state for this grid takes, at any recipe."""
    reach = min(2 * grid.plane + (RADIUS + 1) * grid.row + 2 * MAX_TAPS * grid.channels, MAX_REACH + MAX_CHANNELS)
    fits = grid.channels * FITS
    return 32 * reach + 8 * (fits + 2) * MAX_TAPS * (MAX_TAPS + 2 * BATCH) + (1 << 20)
