"""One line of the results, and the checks that flag it.

A busy machine only ever adds time. So before a time is flagged it is taken again, and the shorter one stands.
"""

from collections.abc import Callable
from typing import Final, NamedTuple, TypeAlias

Timer: TypeAlias = Callable[[], float]

MOST_TIME_FOR_TENFOLD: Final = 12
MOST_SLOWDOWN: Final = 3
MOST_MEMORY_PER_BYTE: Final = 0.25  # of added input; allocators wander by a few MiB, and a leak takes 1 or more

_LINE: Final = "{:40} {:22} {:>11}  {:24} {:>11} {:>7}  {}"
HEADING: Final = _LINE.format("feature", "input", "nmlzip", "peer", "", "ratio", "")


class Figure(NamedTuple):
    feature: str
    input: str
    ours: float
    peer: str
    theirs: float
    flag: str = ""
    is_decoding: bool = False
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs

    def retimed(self, again: Timer) -> "Figure":
        return self._replace(ours=min(self.ours, again()))

    def __str__(self) -> str:
        ours, theirs = (self._amount(value) for value in (self.ours, self.theirs))
        flag = self.flag and f"FLAG: {self.flag}"
        return _LINE.format(self.feature, self.input, ours, self.peer, theirs, f"{self.ratio:.2f}", flag).rstrip()

    def _amount(self, value: float) -> str:
        return f"{1000 * value:.3g} ms" if self.unit == "s" and value < 0.9 else f"{value:.3g} {self.unit}"


def size_name(size: int) -> str:
    return f"{size / 1e6:g} MB" if size >= 1e6 else f"{size / 1e3:g} KB" if size >= 1e3 else f"{size} B"


class TenfoldCheck:
    """Remembers the times of each feature, which must come smallest input first."""

    def __init__(self) -> None:
        self._earlier: dict[tuple[str, int], tuple[float, Timer]] = {}

    def __call__(self, figure: Figure, size: int, again: Timer) -> Figure:
        if earlier := self._earlier.get((figure.feature, size // 10)):
            tenth, tenth_again = earlier
            if figure.ours > MOST_TIME_FOR_TENFOLD * tenth:
                figure, tenth = figure.retimed(again), min(tenth, tenth_again())
            if figure.ours > MOST_TIME_FOR_TENFOLD * tenth:
                figure = figure._replace(flag=f"{figure.ours / tenth:.1f} times as long as a tenth of the input")
        self._earlier[figure.feature, size] = figure.ours, again
        return figure


def check_slowdown(figure: Figure, usual_seconds: float, again: Timer) -> Figure:
    if figure.ours > MOST_SLOWDOWN * usual_seconds:
        figure = figure.retimed(again)
    slowdown = figure.ours / usual_seconds
    return figure._replace(flag=f"{slowdown:.1f} times the usual") if slowdown > MOST_SLOWDOWN else figure


def memory_flag(added_memory: int, added_input: int) -> str:
    grows = added_memory > MOST_MEMORY_PER_BYTE * added_input
    return f"{added_memory >> 20} MiB more than for a tenth of the input" if grows else ""
