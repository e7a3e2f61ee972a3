"""The picture of size against speed."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from benchmarks.results import Measurement
from benchmarks.tables.contest import baseline
from benchmarks.tools import AGAINST, OURS, family

_COLOURS: Final = {OURS: "#0b62c4", AGAINST: "#d9822b"}
_OFFSETS: Final = {OURS: (7, -12), AGAINST: (-7, 5)}  # of labels: clear of the lines, which rise to the right
_PEER_COLOUR: Final = "#555555"
_STYLE: Final = {"svg.hashsalt": "frontier", "font.size": 10, "axes.spines.top": False, "axes.spines.right": False}


def draw(rows: Sequence[Measurement], path: Path, against: str) -> None:
    """The levels of an nmlzip are joined by a line. `against` is what the legend calls the other one."""
    peer, families = baseline(rows), defaultdict(list)
    for row in rows:
        families[family(row.tool)].append(row)
    with matplotlib.rc_context(_STYLE):
        figure = Figure((10, 4.4), layout="constrained")
        panels = figure.subplots(1, 2, sharey=True)
        for way, (axes, verb) in enumerate(zip(panels, ("Compressing", "Decompressing"), strict=True)):
            for name, members in families.items():
                points = [(row.speeds[way], row.mean_ratio(peer)) for row in members]
                colour, has_levels = _COLOURS.get(name, _PEER_COLOUR), name in _COLOURS
                label = {OURS: OURS, AGAINST: against}.get(name)
                axes.plot(*zip(*points, strict=True), "o-" if has_levels else "s", color=colour, label=label, ms=5)
                for row, point in zip(members, points, strict=True):
                    text, offset = row.tool.removeprefix(name * has_levels).strip(), _OFFSETS.get(name, (0, 6))
                    axes.annotate(text, point, offset, textcoords="offset points", ha="center", color=colour)
            axes.set(xscale="log", xlabel=f"{verb}, MB a second on one thread (right is faster)")
            axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter=StrMethodFormatter("{x:g}"))
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.margins(0.1)
            axes.grid(color="#e4e4e4")
        panels[0].set_ylabel(f"Size, with {peer.tool} as 100% (lower is smaller)")
        panels[0].yaxis.set_major_formatter(PercentFormatter(1, 0))
        if families.keys() & _COLOURS.keys():
            panels[0].legend(loc="upper left", frameon=False)
        figure.suptitle(f"{len(peer.sizes)} files of different kinds, {peer.size / 1e6:.0f} MB")
        figure.savefig(path, dpi=130, metadata={"Date": None} if path.suffix == ".svg" else None)
