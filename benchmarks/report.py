"""Time the default report against `xz -9` compressing the same text, and `log C` at lengths of every size.

python benchmarks/report.py TEXT_FILE
"""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import cpu_seconds, run

from nmlzip.theory import parametric_complexity

TEXT_BYTES = 10_000_000
REPORT = [sys.executable, "-m", "nmlzip", "report"]


def main(path: str) -> None:
    with TemporaryDirectory() as folder, open(path, "rb") as source:
        text = Path(folder, "text")
        size = text.write_bytes(source.read(TEXT_BYTES))
        run([*REPORT, __file__])  # compiles the kernels
        xz = run(["xz", "-9", "-T1"], source=text)
        print(f"{size:,} bytes; xz -9 takes {xz.wall_seconds:.2f} s. Floor: 2.5 times that; goal: 1.")
        for name, options in ("report", []), ("report -T1", ["-T1"]):
            usage = run([*REPORT, *options, text])
            print(
                f"{name:<10} {usage.wall_seconds / xz.wall_seconds:5.2f} times by the clock, "
                f"{usage.cpu_seconds / xz.cpu_seconds:5.2f} in CPU time; peak {usage.peak_bytes >> 20} MiB"
            )
    slowest = max(cpu_seconds(partial(parametric_complexity, 10**power - 1, 256)) for power in range(1, 19))
    print(f"log C(n, 256) takes at most {1000 * slowest:.3f} ms for n up to 10^18. Floor: 1 ms.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
