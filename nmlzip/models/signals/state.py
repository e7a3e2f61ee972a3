"""The signal kernel's memory, and what it holds at the start."""

import math
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.coding.state import Layout, Pointer, State, aligned_zeros
from nmlzip.models.signals import shapes
from nmlzip.models.signals.layout import MAX_CHANNELS, MAX_REACH, Grid
from nmlzip.models.signals.neighbours import MAX_TAPS, RADIUS, nearest, tap_distances
from nmlzip.models.signals.recipe import LARGEST_TUNING, MAX_EXTENT, Series, Tuning, rate

_LANES: Final = 16
BATCH: Final = 8
STAGES: Final = 2
LEFT_EDGE, RIGHT_EDGE = 2, 2
PEERS: Final = 11
FLAT_FLAGS, FILL_FLAGS, RUN_FLAGS = 0, 1 << PEERS, 2 << PEERS
_FLAGS: Final = RUN_FLAGS + 4
_MAX_FITS: Final = MAX_CHANNELS * (1 + LEFT_EDGE + RIGHT_EDGE)
_MAX_UNITS: Final = _LANES * LARGEST_TUNING.units
_MAX_INPUTS: Final = 2 * _LANES + MAX_TAPS
_SHAPES: Final = 2 * shapes.SCALE_CLASSES
X = [1.0, 1.0, 0.25, 0, 0, 0]

LAYOUT: Final = Layout(
    x0="f4",
    x1="f4",
    x2="f8",
    x3="f8",
    x4="f8",
    x5="f8",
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
    lengths=("i8", STAGES),
    filter_rates=("f8", STAGES),
    stage_outputs=("f8", STAGES),
    filter_weights=Pointer("f4"),
    filter_history=Pointer("f4"),
    filter_heads=("i8", MAX_CHANNELS * STAGES),
    filter_gains=("f8", MAX_CHANNELS * STAGES),
    filter_energies=("f8", MAX_CHANNELS * STAGES),
    # The spread
    spread_rate="f8",
    blends=Pointer("f4"),
    mean_rates=("f4", _LANES),
    mean_errors=("f4", MAX_CHANNELS * _LANES),
    # The network
    units="i8",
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
    shapes=("i4", 2 * _LANES * _SHAPES),
    shape_counts=("i4", _SHAPES),
    knot_numbers=("i4", 2 * _LANES),
    knots=("i8", shapes.PIECES + 1),
    piece_bits=("u1", shapes.PIECES),
    piece_at=("u1", len(shapes.PIECE_AT)),
)


def _filled(count: int, dtype: str, value: Any) -> NDArray[Any]:
    array = aligned_zeros(count, dtype)
    array[:] = value
    return array


def _series_fields(series: Series) -> dict[str, Any]:
    fields = {"has_fill": series.fill is not None, "fill": series.fill or 0, "last_keys": series.first}
    if series.mantissa_bits is None:
        return fields | {
            "mantissa_bits": -1,
            "highest": series.extent,
            "highest_mean": series.extent,
            "least_spread": 1 / 16,
            "mean_errors": 1 + math.isqrt(series.extent) // 8,
            "middle": series.extent / 2,
            "inverse_range": 4 / (series.extent + 1),
        }
    return fields | {
        "mantissa_bits": series.mantissa_bits,
        "exponent_offset": 1023 - series.extent,
        "lowest": -2 * MAX_EXTENT,
        "highest": 2 * MAX_EXTENT - 1,
        "lowest_mean": -(2.0**41),
        "highest_mean": 2.0**41,
        "least_spread": 2.0**-56,
        "mean_errors": 1 / 16,
        "inverse_range": 1 / 4,
    }


def _grid_fields(grid: Grid, phase: int, taps: int) -> dict[str, Any]:
    channels, peers = range(grid.channels), nearest(grid, None)[:PEERS]
    distances = np.concatenate([tap_distances(grid, channel, taps) for channel in channels])
    run_distances = [max(grid.row, _LANES), max(grid.plane or 2 * grid.row, 2 * _LANES)]
    ring = int(
        max(
            distances.max(),
            peers.max(),
            run_distances[1] + grid.channels,
            *(nearest(grid, c)[:_LANES].max() for c in channels),
        )
    )
    return {
        "channels": grid.channels,
        "row": grid.row or grid.channels,
        "column": phase * grid.channels,
        "has_edges": grid.columns >= LEFT_EDGE + RIGHT_EDGE,
        "ring": ring,
        "now": ring,
        "values": np.zeros(2 * ring),
        "errors": np.zeros(2 * ring, np.float32),
        "marks": np.zeros(2 * ring, np.uint32),
        "tap_distances": distances,
        "error_distances": np.concatenate([nearest(grid, channel)[:_LANES] for channel in channels]),
        "peer_distances": peers,
        "run_distances": run_distances,
        "flag_chances": 0.5,
    }


def _linear_fields(tuning: Tuning, grid: Grid) -> dict[str, Any]:
    taps, fits = _LANES * tuning.taps, grid.channels * (1 + LEFT_EDGE + RIGHT_EDGE if grid.columns else 1)
    filter_taps = _LANES * (tuning.long_filter + tuning.short_filter) * grid.channels
    near_share = 0.9 if grid.columns else 0.1
    blend = np.repeat([near_share / _LANES, (1 - near_share) / _LANES], _LANES)
    return {
        "taps": taps,
        "stride": tuning.stride,
        "period": tuning.period,
        "keep": 1 - rate(tuning.forgetting),
        "ridge": 256 * rate(tuning.ridge),
        "weights": aligned_zeros(fits * taps, "f8"),
        "batches": aligned_zeros(fits * taps * BATCH, "f8"),
        "products": aligned_zeros(fits * taps * taps, "f8"),
        "upper": aligned_zeros(taps * taps, "f8"),
        "scaled_upper": aligned_zeros(taps * taps, "f8"),
        "lengths": [_LANES * tuning.long_filter, _LANES * tuning.short_filter],
        "filter_rates": [rate(tuning.long_rate), rate(tuning.short_rate)],
        "filter_weights": aligned_zeros(filter_taps, "f4"),
        "filter_history": aligned_zeros(2 * filter_taps, "f4"),
        "filter_gains": 1,
        "spread_rate": rate(tuning.spread_rate),
        "blends": _filled(2 * fits * len(blend), "f4", np.tile(blend, 2 * fits)),
        "mean_rates": [rate(4 + 2 * lane) for lane in range(_LANES)],
    }


def _noise(count: int) -> NDArray[np.float64]:
    """Numbers from -1 to 1 that look random, and never change with NumPy's generators."""
    mixed = np.arange(1, count + 1, dtype=np.uint32) * np.uint32(0x9E3779B1)
    mixed = (mixed ^ mixed >> 15) * np.uint32(0x85EBCA6B)
    return (mixed >> 16) / 32768 - 1


def _network_fields(tuning: Tuning) -> dict[str, Any]:
    units = _LANES * tuning.units
    count = units * _LANES * (2 + tuning.taps)
    return {
        "units": units,
        "network_rate": rate(tuning.network_rate),
        "input_weights": _filled(count, "f4", _noise(count) * 0.25),
    }


_SHAPE_FIELDS: Final = {
    "shapes": np.tile(shapes.FIRST_LEVELS, _SHAPES),
    "knot_numbers": np.arange(2 * _LANES),
    "knots": np.array(shapes.KNOTS),
    "piece_bits": np.array(shapes.PIECE_BITS),
    "piece_at": shapes.PIECE_AT,
}


def new_state(series: Series, grid: Grid, phase: int, tuning: Tuning, width: int, spacing: int) -> State:
    """`phase` is the column of the first sample; the layout explains `width` and `spacing`."""
    return State(
        LAYOUT,
        width=width,
        spacing=spacing,
        **{f"x{i}": x for i, x in enumerate(X)},
        **_series_fields(series),
        **_grid_fields(grid, phase, _LANES * tuning.taps),
        **_linear_fields(tuning, grid),
        **_network_fields(tuning),
        **_SHAPE_FIELDS,
    )


def state_memory(grid: Grid) -> int:
    """The most bytes that a state for this grid takes, at any tuning."""
    reach = min(2 * grid.plane + (RADIUS + 1) * grid.row + 2 * MAX_TAPS * grid.channels, MAX_REACH + MAX_CHANNELS)
    fits = grid.channels * (1 + LEFT_EDGE + RIGHT_EDGE)
    return 32 * reach + 8 * (fits + 2) * MAX_TAPS * (MAX_TAPS + 2 * BATCH) + (1 << 20)
