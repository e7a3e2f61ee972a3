"""`denoising`: MDL beside scikit-image's wavelet thresholds, on Donoho and Johnstone's test signals."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Final

import numpy as np
import pywt

from nmlzip.rendering.document import Plot
from nmlzip.rendering.drawing import COLOURS, GREY, label_axes
from nmlzip.reporting.experiments.outcome import Column, Outcome, Results
from nmlzip.theory.regression import denoise
from nmlzip.theory.special import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SIGNALS: Final = ("Blocks", "Bumps", "HeaviSine", "Doppler")
_WAVELET: Final = "sym8"
_THRESHOLDS: Final = (("VisuShrink", "soft"), ("VisuShrink", "hard"), ("BayesShrink", "soft"))


def denoising(points: int, ratio: float, trials: int, seed: int) -> Outcome:
    if not 0 < ratio < np.inf:
        raise ValueError(f"the ratio of signal to noise must be above 0, not {ratio}")
    rng, methods = np.random.default_rng(seed), _methods()
    rows, plots = [], []
    for name in _SIGNALS:
        signal = pywt.data.demo_signal(name, points)[:points]
        signal *= ratio / signal.std()
        noisy = signal + rng.normal(size=(trials, points))
        errors = (np.mean([np.square(method(y) - signal).mean() for y in noisy]) for method in methods.values())
        rows.append((name, *map(float, errors)))
        plots.append(Plot(name, "", partial(_draw, noisy[0], signal, methods)))
    columns = [
        Column("signal", "signal", "s"),
        *(Column(name.lower().replace(", ", "_"), name, ".3f") for name in methods),
    ]
    note = f"The noise alone has an error of 1. All use the wavelet {_WAVELET}, and none is told the size of the noise."
    note += " To add scikit-image's thresholds: pip install scikit-image" * (len(methods) == 1)
    return Outcome(
        "MDL keeps the wavelet coefficients that save more bits than they cost, and calls the rest noise. It has no "
        f"threshold to set. Each signal has {points:,} points, and is {ratio:g} times the size of its Gaussian noise.",
        [Results("signals", f"Mean squared error over {trials:,} seeded trials", columns, rows, note)],
        plots,
    )


def _methods() -> dict[str, Callable[[Floats], Floats]]:
    methods: dict[str, Callable[[Floats], Floats]] = {"MDL": partial(denoise, wavelet=_WAVELET)}
    if find_spec("skimage"):
        from skimage.restoration import denoise_wavelet

        for method, mode in _THRESHOLDS:
            methods[f"{method}, {mode}"] = partial(denoise_wavelet, wavelet=_WAVELET, method=method, mode=mode)
    return methods


def _draw(noisy: Floats, signal: Floats, methods: dict[str, Callable[[Floats], Floats]], axes: "Axes") -> None:
    """One above the other, since they would hide each other."""
    gap, (first, *others) = -1.1 * np.ptp(signal), methods
    axes.plot(noisy, color=GREY, linewidth=0.5, label="noisy")
    for place, (name, colour) in enumerate(zip([first, *others[-1:]], (COLOURS[0], COLOURS[3]), strict=False), 1):
        axes.plot(methods[name](noisy) + place * gap, color=colour, linewidth=0.9, label=name)
    label_axes(axes, "position", "")
    axes.set_yticks([])
