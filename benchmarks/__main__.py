"""Build the benchmark sets, measure nmlzip beside other tools, and print the tables as Markdown."""

import argparse
import os
import platform
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final, NamedTuple

from benchmarks.bench import FULL, QUICK, Bench
from benchmarks.results import BenchmarkError, Measurement, Results, note
from benchmarks.sets import Sets, read_manifest
from benchmarks.tables import contest, deltas, dictionaries, logs, start, sweep
from benchmarks.tools import AGAINST, OURS, PEERS, in_order
from nmlzip.comparing.bench import cpu_name


class Table(NamedTuple):
    title: str
    measure: Callable[[Bench], Iterable[Measurement]]
    show: Callable[[Sequence[Measurement]], Iterable[str]]


_SETS: Final = {
    "files": "Single files",
    "archives": "Archives",
    "packed": "Files that are already compressed",
    "records": "Tables and records",
}
TABLES: Final = {
    **{name: Table(title, partial(contest.measure, name), contest.show) for name, title in _SETS.items()},
    "deltas": Table("A new version, given the old one", deltas.measure, deltas.show),
    "dictionaries": Table("Small records, with a dictionary", dictionaries.measure, dictionaries.show),
    "warm": Table("A 1 KB record in Python, with a dictionary", dictionaries.measure_warm, dictionaries.show_warm),
    "logs": Table("A flushed log", logs.measure, logs.show),
    "start": Table("Starting, cold and warm", start.measure, start.show),
    "sweep": Table("Files of this machine", sweep.measure, sweep.show),
}


def _command(text: str) -> str:
    """With its program's full path, since it runs in other folders."""
    program, *arguments = shlex.split(text) or [""]
    if not (path := shutil.which(program)):
        raise argparse.ArgumentTypeError(f"there is no program {program!r}")
    return shlex.join([os.path.abspath(path), *arguments])


def _existing(text: str) -> Path:
    if not os.path.exists(text):
        raise argparse.ArgumentTypeError(f"there is no {text}")
    return Path(text)


def parse_arguments(words: Sequence[str] | None) -> argparse.Namespace:
    listing = "\n".join(f"  {name:14}{table.title}" for name, table in TABLES.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        usage="%(prog)s [TABLE...] --data DIR [OPTION...]",
        description=__doc__,
        epilog=f"tables:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("tables", nargs="*", metavar="TABLE", help="default: all")
    add("--data", type=Path, required=True, metavar="DIR", help="where the sets are, or are to be built")
    add("--results", type=Path, metavar="FILE", help="default: DIR/results.json, and with --quick DIR/quick.json")
    add("--picture", type=Path, metavar="FILE", help="an .svg or .png file; default: an .svg file beside the results")
    only = parser.add_mutually_exclusive_group().add_argument
    only("--build", action="store_true", help="only build all the sets")
    only("--redraw", action="store_true", help="measure nothing; print and draw the saved results")
    add("--quick", action="store_true", help="small inputs, to see that everything runs")
    families = OURS, AGAINST, *PEERS
    add("--tools", nargs="+", choices=families, default=families, metavar="TOOL", help=f"of {', '.join(families)}")
    add("--levels", nargs="+", type=int, choices=range(1, 10), default=(), metavar="N", help="default: 1 6 9, or 6")
    add("--against", type=_command, metavar="COMMAND", help="another nmlzip, such as the last release")
    add("--against-name", default="another nmlzip", metavar="NAME", help="what the picture calls that")
    add("--repeats", type=int, default=1, metavar="N", help="measure N times, and keep the quickest")
    add("--lines", nargs="+", type=_existing, default=(), metavar="FILE", help="for dictionaries, warm and logs")
    add("--roots", nargs="+", type=_existing, metavar="DIR", help="for the sweep; default: /usr and Python's folders")
    add("--count", type=int, metavar="N", help=f"files in the sweep; default: {FULL.swept_files}")
    add("--seconds", type=float, default=600, metavar="S", help="after which the sweep stops; default: 600")
    arguments = parser.parse_args(words)
    if unknown := set(arguments.tables) - TABLES.keys():
        parser.error(f"there is no table {min(unknown)!r}; the tables are {', '.join(TABLES)}")
    if arguments.picture and arguments.picture.suffix not in (".svg", ".png"):
        parser.error("the picture's name must end in .svg or .png")
    arguments.results = arguments.results or arguments.data / ("quick.json" if arguments.quick else "results.json")
    if arguments.redraw and not arguments.results.exists():
        parser.error(f"there are no results in {arguments.results}")
    return arguments


def _bench(arguments: argparse.Namespace, scratch: Path) -> Bench:
    kernels, scale = arguments.data.resolve() / "kernels", QUICK if arguments.quick else FULL
    kernels.mkdir(parents=True, exist_ok=True)
    os.environ["NMLZIP_CACHE_DIR"] = str(kernels)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # bytecode is cached after any `pip install`
    return Bench(
        Sets(arguments.data, scratch, read_manifest()),
        kernels,
        scale._replace(swept_files=arguments.count or scale.swept_files),
        arguments.tools,
        arguments.levels,
        arguments.against,
        arguments.repeats,
        arguments.lines,
        arguments.roots or [Path(root) for root in sorted({"/usr", sys.prefix, sys.base_prefix})],
        arguments.seconds,
    )


def _machine() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in (OURS, "numpy", "numba"))
    return f"{cpu_name()}, {os.cpu_count()} CPUs, {platform.system()}, Python {platform.python_version()}, {libraries}"


def _measure(name: str, bench: Bench, results: Results) -> None:
    results.machine = _machine()
    for row in TABLES[name].measure(bench):
        results.add(name, row)
        seconds = " and ".join(f"{usage.cpu_seconds:.2f}" for usage in row.usages)
        note(f"{name}: {row.case}: {row.tool}: {row.packed_size:,} bytes in {seconds} s")


def _is_named(tool: str, arguments: argparse.Namespace) -> bool:
    name, _, level = tool.partition(" -")
    return name in arguments.tools and (name in PEERS or not arguments.levels or int(level) in arguments.levels)


def _show(name: str, results: Results, arguments: argparse.Namespace) -> None:
    """After measuring, all that is saved. In a redrawing, the tools and levels that were named."""
    rows = [row for row in results.tables.get(name, []) if not arguments.redraw or _is_named(row.tool, arguments)]
    rows.sort(key=lambda row: in_order(row.tool))
    if rows:
        print(f"## {TABLES[name].title}", *TABLES[name].show(rows), sep="\n\n", end="\n\n", flush=True)
    if rows and name == contest.PICTURED:
        from benchmarks.frontier import draw

        draw(rows, picture := arguments.picture or arguments.results.with_suffix(".svg"), arguments.against_name)
        note(f"drew {picture}")


def _run(arguments: argparse.Namespace, scratch: Path) -> None:
    if arguments.build:
        Sets(arguments.data, scratch, read_manifest()).paths("*")
        return
    results, bench = Results(arguments.results), None if arguments.redraw else _bench(arguments, scratch)
    for name in arguments.tables or TABLES:
        if bench:
            _measure(name, bench, results)
        _show(name, results, arguments)
    if results.tables:
        print(f"Measured with {results.machine}. Every round trip was checked.")


def main(words: Sequence[str] | None = None) -> None:
    arguments = parse_arguments(words)
    try:
        with TemporaryDirectory() as scratch:
            _run(arguments, Path(scratch))
    except (BenchmarkError, OSError) as problem:
        sys.exit(f"benchmarks: {problem}")
    except ModuleNotFoundError as problem:
        sys.exit(f'benchmarks: {problem}; run pip install -e ".[test]"')


if __name__ == "__main__":
    main()
