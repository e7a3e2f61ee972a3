"""Each level and model, timed and checked as `nmlzip compare` does it."""

import shlex
import sys
from collections.abc import Iterator
from statistics import median
from typing import Final

from nmlzip.comparing.bench import Bench, Job
from nmlzip.comparing.coders import Coder, NMLZipCoder, ProgramCoder, find_coder
from nmlzip.comparing.results import Row
from parts.figures import Figure, TenfoldCheck, memory_flag, size_name, slowdown_flag
from parts.workload import Workload, sound

PEERS: Final = {
    **{f"nmlzip-{level}": "bzip3" if level <= 3 else "xz" if level <= 7 else "zpaq" for level in range(1, 10)},
    **dict.fromkeys(["snml:0", "snml:2", "snml:4", "kt:2", "kt:16:bits", "plugin:2", "laplace:2"], "bzip2"),
    **dict.fromkeys(["nml", "two-part", "bayes:bits:0.2/0.4/0.6/0.8", "mdl", "ar"], "xz"),
    "ctw": "zpaq",
}
SLOWEST: Final = {"zpaq", "ctw", "nmlzip-8", "nmlzip-9", "kt:16:bits"}
FEW_BLOCKS: Final = 6
COMMAND: Final = f"{shlex.quote(sys.executable)} -m nmlzip"


def sizes(workload: Workload) -> Iterator[Figure]:
    """Each level and model at each size. Ten times the input may take twelve times as long."""
    check = TenfoldCheck()
    with Bench() as bench:
        for size in workload.scale.sizes:
            names = [name for name in workload.coders if name not in SLOWEST or size <= workload.scale.largest_for_slow]
            rows = _with_peers(bench, names, workload.usual(size))
            if "ar" in names:  # it is meant for samples
                rows |= _with_peers(bench, ["ar"], sound(size))
            for name, (ours, theirs) in rows.items():
                yield from (check(figure, size) for figure in _both_ways(name, size_name(size), ours, theirs))


def patterns(workload: Workload) -> Iterator[Figure]:
    """Each level and model on odd inputs and on each of your files. None may take three times the usual."""
    size = workload.scale.pattern_size
    with Bench() as bench:
        ordinary = {label: _with_peers(bench, workload.coders, data) for label, data in workload.ordinary(size)}
        unusual = {label: _with_peers(bench, workload.coders, data) for label, data in workload.unusual(size)}
    for name in workload.coders:
        usual = [_both_ways(name, label, *rows[name]) for label, rows in ordinary.items()]
        usual_seconds = [median(figure.ours for figure in direction) for direction in zip(*usual, strict=True)]
        for label, rows in (ordinary | unusual).items():
            for figure, seconds in zip(_both_ways(name, label, *rows[name]), usual_seconds, strict=True):
                yield figure._replace(flag=slowdown_flag(figure.ours, seconds))


def memory(workload: Workload) -> Iterator[Figure]:
    """The command's peak memory in a pipe. Past a few blocks it may not grow."""
    block = workload.scale.memory_block
    few, many = (workload.text(count * block) for count in (FEW_BLOCKS, 10 * FEW_BLOCKS))
    chosen = workload.scale.memory_coders or workload.coders
    commands = [_in_a_pipe(name, block) for name in workload.coders if name in chosen]
    report = f"{COMMAND} report -T1 -m kt --block-size {block} {{in}} >/dev/null && cat {{in}}"
    with Bench() as bench:
        theirs = _measure(bench, ProgramCoder("xz -9", "xz -9 -T1", "xz -d -T1"), many)
        for coder in [*commands, ProgramCoder("report", report, "cat")]:
            _measure(bench, coder, few[:block])  # or the compiler's memory might count
            before, after = _measure(bench, coder, few), _measure(bench, coder, many)
            added = max(
                after.compress_peak_bytes - before.compress_peak_bytes,
                after.decompress_peak_bytes - before.decompress_peak_bytes,
            )
            ours, peers = (row.peak_bytes / (1 << 20) for row in (after, theirs))
            flag = memory_flag(added, len(many) - len(few))
            yield Figure(coder.name, f"{10 * FEW_BLOCKS} x {block >> 10} KiB", ours, "xz -9", peers, flag, unit="MiB")


def _in_a_pipe(name: str, block: int) -> ProgramCoder:
    coder = find_coder(name)
    assert isinstance(coder, NMLZipCoder)
    options = coder.settings
    flags = {"order": options.order, "alphabet": options.alphabet, "class": ",".join(map(str, options.coins or ()))}
    words = [f"--{flag} {value}" for flag, value in flags.items() if value not in (None, "")]
    compress = f"{COMMAND} -T1 -{options.level} -m {options.model} --block-size {block} {' '.join(words)}"
    return ProgramCoder(name, compress, f"{COMMAND} -d -T1")


def _with_peers(bench: Bench, names: list[str], data: bytes) -> dict[str, tuple[Row, Row]]:
    peers = {peer: _measure(bench, find_coder(peer), data) for peer in {PEERS[name] for name in names}}
    return {name: (_measure(bench, find_coder(name), data), peers[PEERS[name]]) for name in names}


def _measure(bench: Bench, coder: Coder, data: bytes) -> Row:
    row = bench.measure(Job(Row("", coder.name, "", len(data)), coder, data, with_theory=False))
    if not row.verified:
        raise RuntimeError(f"{coder.name} on {size_name(len(data))}: {row.error}")
    return row


def _both_ways(name: str, label: str, ours: Row, theirs: Row) -> tuple[Figure, Figure]:
    return (
        Figure(f"{name} compress", label, ours.compress_seconds, theirs.coder, theirs.compress_seconds),
        Figure(
            f"{name} decompress",
            label,
            ours.decompress_seconds,
            theirs.coder,
            theirs.decompress_seconds,
            is_decoding=True,
        ),
    )
