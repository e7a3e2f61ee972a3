"""Time every feature through every interface, beside its nearest peer, and flag what scales badly.

It needs nmlzip's test extra, and the programs xz, bzip3 and zpaq. The exit status is 1 if anything is flagged.
"""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from parts import in_python, in_shell, models
from parts.figures import HEADING, Figure
from parts.workload import FULL, QUICK, Workload

from nmlzip.comparing.bench import cpu_name

PARTS: Final = {
    "sizes": models.sizes,
    "patterns": models.patterns,
    "memory": models.memory,
    "shell": in_shell.interfaces,
    "tools": in_shell.tools,
    "folder": in_shell.folder,
    "python": in_python.interfaces,
    "own": in_python.own_model,
    "parallel": in_python.parallel,
}
WORST_SHOWN: Final = 12
NOTICEABLE_SECONDS: Final = 0.05  # beside a quicker peer, a ratio only tells how long Python takes to start


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:10}{part.__doc__}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"parts:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path, help="your own files; without it, text is generated")
    parser.add_argument("--quick", action="store_true", help="smaller inputs, for a run of about three minutes")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART")
    parser.add_argument("--coders", nargs="+", choices=models.PEERS, default=list(models.PEERS), metavar="CODER")
    arguments = parser.parse_args()
    if arguments.folder and not arguments.folder.is_dir():
        parser.error(f"{arguments.folder} is not a folder")
    return arguments


def show(title: str, figures: Sequence[Figure]) -> None:
    print(f"\n{title}", *figures or ["none"], sep="\n")


def main() -> int:
    arguments = parse_arguments()
    print(f"{cpu_name()}. CPU time unless a line says otherwise; a ratio above 1 means that the peer does better.")
    figures = []
    with tempfile.TemporaryDirectory() as scratch:
        workload = Workload(QUICK if arguments.quick else FULL, arguments.coders, arguments.folder, Path(scratch))
        for name in arguments.parts:
            print(f"\n{name}: {PARTS[name].__doc__}\n{HEADING}")
            for figure in PARTS[name](workload):
                print(figure, flush=True)
                figures.append(figure)
    # nmlzip decodes as slowly as it encodes, by its nature, so the gaps to LZ77 decoders would crowd out all others.
    gaps = [figure for figure in figures if not figure.is_decoding and figure.theirs >= NOTICEABLE_SECONDS]
    show("The widest gaps, decoding and start-up apart", sorted(gaps, key=lambda figure: -figure.ratio)[:WORST_SHOWN])
    flagged = [figure for figure in figures if figure.flag]
    show("Flagged", flagged)
    return int(bool(flagged))


if __name__ == "__main__":
    sys.exit(main())
