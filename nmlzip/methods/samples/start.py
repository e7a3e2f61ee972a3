"""What the kernel's memory holds before the first sample."""

import math
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.kernels.state import State, aligned_zeros
from nmlzip.methods.samples import shapes
from nmlzip.methods.samples.neighbours import nearest, tap_distances
from nmlzip.methods.samples.recipe import MAX_EXTENT, Series, SeriesRecipe, rate
from nmlzip.methods.samples.state import BATCH, FITS, GROUP, LANES, LEFT_EDGE, PEERS, RIGHT_EDGE, SHAPES, STRUCT
from nmlzip.methods.shared.geometry import Grid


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
    run_distances = [max(grid.row, LANES), max(grid.plane or 2 * grid.row, 2 * LANES)]
    error_distances = np.concatenate([nearest(grid, channel)[:LANES] for channel in channels])
    ring = int(max(distances.max(), error_distances.max(), peers.max(), run_distances[1] + grid.channels))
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
        "error_distances": error_distances,
        "peer_distances": peers,
        "run_distances": run_distances,
        "flag_chances": 0.5,
    }


def _linear_fields(recipe: SeriesRecipe, grid: Grid) -> dict[str, Any]:
    taps, fits = LANES * recipe.taps, grid.channels * (FITS if grid.columns else 1)
    near_share = 0.9 if grid.columns else 0.1
    blend = np.repeat([near_share / LANES, (1 - near_share) / LANES], LANES)
    return {
        "taps": taps,
        "stride": recipe.stride,
        "period": recipe.period,
        "keep": 1 - rate(recipe.forgetting),
        "ridge": 256 * rate(recipe.ridge),
        "weights": aligned_zeros(fits * taps, "f8"),
        "batches": aligned_zeros(fits * taps * BATCH, "f8"),
        "products": aligned_zeros(fits * taps * taps, "f8"),
        "upper": aligned_zeros(taps * taps, "f8"),
        "scaled_upper": aligned_zeros(taps * taps, "f8"),
        "spread_rate": rate(recipe.spread_rate),
        "blends": _filled(2 * fits * len(blend), "f4", np.tile(blend, 2 * fits)),
        "mean_rates": [rate(4 + 2 * lane) for lane in range(LANES)],
    }


def _cascade_fields(recipe: SeriesRecipe, grid: Grid) -> dict[str, Any]:
    """The cascade ends at its first empty filter."""
    lengths = [LANES * length for length in (recipe.long_filter, recipe.middle_filter, recipe.short_filter)]
    # Recent inputs matter most, so their weights learn fastest. A window has its oldest input first.
    tap_rates = np.concatenate([np.sqrt(length / 4 / np.arange(length, 0, -1)) for length in lengths])
    return {
        "stages": [*lengths, 0].index(0),
        "lengths": lengths,
        "stage_starts": np.cumsum([0, *lengths[:-1]]),
        "filter_rates": [rate(recipe.long_rate), rate(recipe.middle_rate), rate(recipe.short_rate)],
        "tap_rates": _filled(len(tap_rates), "f4", tap_rates),
        "filter_weights": aligned_zeros(grid.channels * len(tap_rates), "f4"),
        "filter_history": aligned_zeros(2 * grid.channels * len(tap_rates), "f4"),
        "filter_gains": 1,
    }


def _noise(count: int) -> NDArray[np.float64]:
    """Numbers from -1 to 1 that look random, and never change with NumPy's generators."""
    mixed = np.arange(1, count + 1, dtype=np.uint32) * np.uint32(0x9E3779B1)
    mixed = (mixed ^ mixed >> 15) * np.uint32(0x85EBCA6B)
    return (mixed >> 16) / 32768 - 1


def _network_fields(recipe: SeriesRecipe, grid: Grid) -> dict[str, Any]:
    units, inputs = GROUP * recipe.units, LANES * (1 + recipe.taps) + (LANES // 2 if grid.columns else LANES)
    count = units * inputs
    return {
        "units": units,
        "input_count": inputs,
        "network_rate": rate(recipe.network_rate),
        "input_weights": _filled(count, "f4", _noise(count) * 0.125),
    }


_SHAPE_FIELDS: Final = {
    "shapes": np.tile(shapes.FIRST_HEIGHTS, SHAPES),
    "knot_numbers": np.arange(2 * LANES),
    "knots": np.array(shapes.KNOTS),
    "piece_bits": np.array(shapes.PIECE_BITS),
    "piece_at": shapes.PIECE_AT,
}


def new_state(series: Series, grid: Grid, phase: int, recipe: SeriesRecipe, width: int, spacing: int) -> State:
    """`phase` is the column of the first sample; the layout explains `width` and `spacing`."""
    return State(
        STRUCT,
        width=width,
        spacing=spacing,
        **_series_fields(series),
        **_grid_fields(grid, phase, LANES * recipe.taps),
        **_linear_fields(recipe, grid),
        **_cascade_fields(recipe, grid),
        **_network_fields(recipe, grid),
        **_SHAPE_FIELDS,
    )
