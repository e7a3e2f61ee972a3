"""A comparison's figures as tables, for the terminal, Markdown and the page alike."""

from collections.abc import Sequence
from typing import Final

from nmlzip.comparing.growth import Growth
from nmlzip.comparing.results import Comparison, Row, Total, grouped, largest
from nmlzip.rendering.document import Table, number, plural

FAILED: Final = "FAILED"
SPEED_HEADINGS: Final = ("comp MB/s", "dec MB/s", "peak MiB")


def totals_table(corpus: str, totals: Sequence[Total]) -> Table:
    most = max(totals, key=lambda total: total.bytes)
    notes = ["bpb: bits per byte. The total weighs each file by its size; the mean weighs all files alike."]
    if any(total.unbeaten for total in totals):
        notes.append("* No other coder is both as small and as quick to compress.")
    notes += [
        f"{total.coder} failed on {total.failures} of {plural(total.files, 'file')}, so it has no totals."
        for total in totals
        if total.failures
    ]
    return Table(
        f"Overall, {corpus}: {plural(most.files, 'file')}, {plural(most.bytes, 'byte')}",
        ["coder", "total bytes", "total bpb", "mean bpb", *SPEED_HEADINGS],
        [_total_cells(total) for total in totals],
        notes,
        marked_rows=[index for index, total in enumerate(totals) if total.unbeaten],
    )


def _total_cells(total: Total) -> list[str]:
    if total.failures:
        return [total.coder, FAILED, *"-----"]
    return [
        f"{total.coder} *" if total.unbeaten else total.coder,
        number(total.compressed_bytes),
        number(total.total_bits_per_byte, 3),
        number(total.mean_bits_per_byte, 3),
        _speed(total.compress_bytes_per_second),
        _speed(total.decompress_bytes_per_second),
        _mebibytes(total.peak_bytes),
    ]


def matrix_table(corpus: str, rows: Sequence[Row], totals: Sequence[Total]) -> Table:
    """The table of a paper: a line for each file, a column for each coder."""
    coders = list(grouped(rows, lambda row: row.coder))
    lines = []
    for own in grouped(rows, lambda row: row.file).values():
        cells = {row.coder: number(row.bits_per_byte, 3) if row.verified else FAILED for row in own}
        lines.append([own[0].short_name, *(cells.get(coder, "-") for coder in coders)])
    sound = {total.coder: total for total in totals if not total.failures}
    for label, figure in ("total", "total_bits_per_byte"), ("mean", "mean_bits_per_byte"):
        lines.append([label, *(number(getattr(sound.get(coder), figure, None), 3) for coder in coders)])
    return Table(f"Bits per byte, {corpus}", ["file", *coders], lines, marked_rows=[len(lines) - 2, len(lines) - 1])


def files_table(corpus: str, rows: Sequence[Row]) -> Table:
    headings = ["file", "coder", "bytes", "compressed", "bpb", *SPEED_HEADINGS]
    return Table(f"Each file, {corpus}", headings, [_file_cells(row) for row in rows], text_columns=(0, 1))


def _file_cells(row: Row) -> list[str]:
    start = [row.short_name, row.coder, number(row.bytes)]
    if not row.verified:
        return [*start, FAILED, *"----"]
    return [
        *start,
        number(row.compressed_bytes),
        number(row.bits_per_byte, 3),
        _speed(row.compress_bytes_per_second),
        _speed(row.decompress_bytes_per_second),
        _mebibytes(row.peak_bytes),
    ]


def theory_table(corpus: str, rows: Sequence[Row], each_file: bool) -> Table:
    accounted = [row for row in rows if row.ideal_bits is not None]
    lines = [[row.short_name, row.coder, *_theory_cells([row])] for row in accounted if each_file]
    sums = [["total", coder, *_theory_cells(own)] for coder, own in grouped(accounted, lambda row: row.coder).items()]
    return Table(
        f"The theory's models, in bits, {corpus}",
        ["file", "coder", "real file", "ideal", "regret", "bound", "within bound"],
        lines + sums,
        ["Regret is the ideal length less that of the model's best source in hindsight. The bound is proven."],
        text_columns=(0, 1),
        marked_rows=range(len(lines), len(lines) + len(sums)) if lines else (),
    )


def _theory_cells(rows: Sequence[Row]) -> list[str]:
    figures = zip(
        *((8 * row.compressed_bytes, row.ideal_bits, row.regret_bits, row.bound_bits) for row in rows), strict=True
    )
    verdict = "yes" if all(row.within_bound for row in rows) else "NO"
    return [*(number(None if None in column else sum(column)) for column in figures), verdict]


def growth_table(growth: Growth) -> Table:
    lengths = list(growth.reference.bits)
    lines = [
        [curve.label, *(number(curve.bits.get(length), 1) for length in lengths), number(curve.bits_per_doubling, 1)]
        for curve in (growth.reference, *growth.curves)
    ]
    source = f"{growth.truth.source}: entropy {growth.entropy_rate:.4f} bits per byte, k = {growth.truth.parameters}"
    headings = ["coder", *(f"n = {length:,}" for length in lengths), "per doubling"]
    return Table(f"Redundancy in bits, {source}", headings, lines, marked_rows=[0])


def problems_table(comparison: Comparison) -> Table:
    return Table("Problems", ["what", "cause"], comparison.all_problems(), text_columns=(0, 1))


def coders_table(comparison: Comparison) -> Table:
    by_coder = grouped((row for row in comparison.rows if row.verified), lambda row: row.coder)
    lines = []
    for coder in comparison.coders:
        rows = by_coder.get(coder["name"], [])
        start_up = max((row.startup_seconds for row in rows), default=None)
        compiling = largest(row.compile_seconds for row in rows)
        lines.append([coder["name"], number(start_up, 3), number(compiling, 1), coder["version"], coder["options"]])
    machine = comparison.machine
    processors = sorted({row.cpu for row in comparison.rows})
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    notes = [
        "Speeds are in CPU time on one thread, the best of up to five runs, and leave out start-up and compiling."
        + " On Windows, a command is timed by the wall clock." * machine["system"].startswith("Windows"),
        f"{', '.join(processors)}; {machine['system']}; {plural(machine['jobs'], 'job')} at a time; {machine['date']}.",
        f"{versions}.",
    ]
    if seconds := machine.get("compile_seconds"):
        notes.append(f"Before the first job, compiling nmlzip's kernels side by side took {seconds:.1f} s of CPU time.")
    headings = ["coder", "start-up s", "compiling s", "version", "options"]
    return Table("What was run", headings, lines, notes, text_columns=(0, 3, 4))


def _speed(bytes_per_second: float | None) -> str:
    if bytes_per_second is None:
        return "-"
    megabytes = bytes_per_second / 1e6
    return number(megabytes, 0 if megabytes >= 100 else 1 if megabytes >= 10 else 2 if megabytes >= 0.1 else 4)


def _mebibytes(count: int | None) -> str:
    return number(None if count is None else count / (1 << 20), 1)
