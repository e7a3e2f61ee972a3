"""Each level and model, timed and checked as `nmlzip compare` does it."""

import shlex
import sys
from collections.abc import Iterator
from functools import cache, partial
from statistics import median
from typing import Final

from parts.figures import Figure, TenfoldCheck, Timer, check_slowdown, memory_flag, size_name
from parts.workload import Workload, sound

from nmlzip.comparing.bench import Bench, Trial
from nmlzip.comparing.coders import Coder, NMLZipCoder, ProgramCoder, find_coder
from nmlzip.comparing.results import Row
from nmlzip.models import registry

PEERS: Final = {
    **{f"nmlzip-{level}": "bzip3" if level <= 3 else "xz" if level <= 7 else "zpaq" for level in range(1, 10)},
    **dict.fromkeys(["snml:0", "snml:2", "snml:4", "kt:2", "kt:16:bits", "plugin:2", "laplace:2"], "bzip2"),
    **dict.fromkeys(["nml", "two-part", "bayes:bits:0.2/0.4/0.6/0.8", "mdl", "ar"], "xz"),
    "ctw": "zpaq",
}
SLOWEST: Final = {"ar", "ctw", "nmlzip-8", "nmlzip-9", "kt:16:bits"}
FEW_BLOCKS: Final = 6
COMMAND: Final = f"{shlex.quote(sys.executable)} -m nmlzip"


class Trials:
    """Times coders beside their peers. A peer runs once on each input."""

    def __init__(self, bench: Bench) -> None:
        self._measure = partial(_measure, bench)
        self._measure_peer = cache(self._measure)

    def both_ways(self, name: str, label: str, data: bytes) -> list[tuple[Figure, Timer]]:
        """The figures for compressing and decompressing, each with a way to take it again."""
        measure = partial(self._measure, find_coder(name), data)
        ours, peer = measure(), self._measure_peer(find_coder(PEERS[name]), data)
        figure = partial(Figure, input=label, peer=peer.coder)
        encoding = figure(f"{name} compress", ours=ours.compress_seconds, theirs=peer.compress_seconds)
        decoding = figure(f"{name} decompress", ours=ours.decompress_seconds, theirs=peer.decompress_seconds)
        return [
            (encoding, lambda: measure().compress_seconds),
            (decoding._replace(is_decoding=True), lambda: measure().decompress_seconds),
        ]


def sizes(workload: Workload) -> Iterator[Figure]:
    """Each level and model at each size. Ten times the input may take twelve times as long."""
    check = TenfoldCheck()
    with Bench() as bench:
        trials = Trials(bench)
        for size in workload.scale.sizes:
            usual = workload.usual(size)
            for name in workload.coders:
                if name not in SLOWEST or size <= workload.scale.largest_for_slow:
                    data = sound(size) if name == "ar" else usual  # it is meant for samples
                    for figure, again in trials.both_ways(name, size_name(size), data):
                        yield check(figure, size, again)


def patterns(workload: Workload) -> Iterator[Figure]:
    """Each level and model on odd inputs and on each of your files. None may take three times the usual."""
    size = workload.scale.pattern_size
    ordinary, unusual = list(workload.ordinary(size)), list(workload.unusual(size))
    with Bench() as bench:
        trials = Trials(bench)
        for name in workload.coders:
            for direction in zip(*(trials.both_ways(name, *each) for each in ordinary + unusual), strict=True):
                usual_seconds = median(figure.ours for figure, _ in direction[: len(ordinary)])
                yield from (check_slowdown(figure, usual_seconds, again) for figure, again in direction)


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
            yield Figure(coder.name, f"{len(many) >> 20} MiB", ours, "xz -9", peers, flag, unit="MiB")


def _in_a_pipe(name: str, block: int) -> ProgramCoder:
    coder = find_coder(name)
    assert isinstance(coder, NMLZipCoder)
    options = coder.settings
    block = min(block, registry.settle(options).block_size or block)  # some models take only smaller ones
    flags = {"order": options.order, "alphabet": options.alphabet, "class": ",".join(map(str, options.coins or ()))}
    words = [f"--{flag} {value}" for flag, value in flags.items() if value not in (None, "")]
    compress = f"{COMMAND} -T1 -{options.level} -m {options.model} --block-size {block} {' '.join(words)}"
    return ProgramCoder(name, compress, f"{COMMAND} -d -T1")


def _measure(bench: Bench, coder: Coder, data: bytes) -> Row:
    row = bench.measure(Trial(Row("", coder.name, "", len(data)), coder, data, with_theory=False))
    if not row.verified:
        raise RuntimeError(f"{coder.name} on {size_name(len(data))}: {row.error}")
    return row
