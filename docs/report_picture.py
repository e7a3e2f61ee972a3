"""Draw docs/report.png from the default report on the sample text: `python docs/report_picture.py`."""

from pathlib import Path

import nmlzip
from nmlzip.rendering.document import Plot
from nmlzip.rendering.drawing import to_image

ROOT = Path(__file__).parents[1]
TITLES = ("Cumulative regret at order 0", "Code length against order", "The bit budget of mix", "Bits per byte")

parts = nmlzip.report((ROOT / "corpora/samples/prose.txt").read_bytes(), plots=True).section().parts
plots = [part for title in TITLES for part in parts if isinstance(part, Plot) and part.title.startswith(title)]
(ROOT / "docs/report.png").write_bytes(to_image(plots, "png"))
