"""The programs that are measured, as shell commands.

A command runs in a folder that holds its inputs, which are also `"$@"`. It writes each one's counterpart beside it,
with the tool's suffix added or taken off. A reference or a dictionary is `../given`.
"""

from typing import Final, NamedTuple


class Tool(NamedTuple):
    name: str  # its first word is what `--tools` calls it
    suffix: str
    compress: str
    decompress: str

    @property
    def family(self) -> str:
        return family(self.name)


OURS: Final = "nmlzip"
AGAINST: Final = "against"


def family(name: str) -> str:
    return name.split()[0]


def is_ours(name: str) -> bool:
    return family(name) == OURS


def in_order(name: str) -> tuple[bool, bool, str]:
    """For sorting: this nmlzip, the other, then the peers."""
    return not is_ours(name), family(name) != AGAINST, name


def gzip_like(name: str, suffix: str, both_ways: str = "", program: str = "") -> Tool:
    """`name` is the command as a table shows it. `program` stands in for its first word."""
    first, _, options = name.partition(" ")
    start = f"{program or first} {both_ways}"
    return Tool(name, suffix, f'{start} {options} "$@"', f'{start} -d "$@"')


GZIP: Final = gzip_like("gzip -6", ".gz", "-n")
BZIP2: Final = gzip_like("bzip2 -9", ".bz2")
BZIP3: Final = Tool("bzip3", ".bz3", 'bzip3 -e -B -j1 "$@"', 'bzip3 -d -B -j1 "$@"')
XZ: Final = gzip_like("xz -9", ".xz", "-T1 -k")  # without -k it waits for the disk
ZSTD_FAST: Final = gzip_like("zstd -3", ".zst", "-q --single-thread")
ZSTD: Final = gzip_like("zstd -19 --long", ".zst", "-q --single-thread")
ZPAQ: Final = Tool("zpaq -m5", ".z", 'for f; do zpaq a "$f.z" "$f" -m5 -t1; done', 'for f; do zpaq x "$f" -t1; done')

ZSTD_DICTIONARY: Final = gzip_like("zstd -19", ".zst", "-q --single-thread -D ../given")
ZSTD_PATCH: Final = gzip_like("zstd -19", ".zst", "-qq --single-thread --long=31 --patch-from=../given")
BSDIFF: Final = Tool("bsdiff", ".z", 'bsdiff ../given "$1" "$1.z"', 'bspatch ../given "${1%.z}" "$1"')
XDELTA: Final = Tool(
    "xdelta3 -9",
    ".z",
    'xdelta3 -e -9 -S lzma -A= -B 134217728 -s ../given "$1" "$1.z"',
    'xdelta3 -d -B 134217728 -s ../given "$1" "${1%.z}"',
)
PEERS: Final = "gzip", "bzip2", "bzip3", "xz", "zstd", "zpaq", "bsdiff", "xdelta3"
