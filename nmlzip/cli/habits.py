"""The flags of gzip and xz that nmlzip lacks, and what to do without each."""

from typing import Final

_FILTERS: Final = "--lzma1 --lzma2 --x86 --arm --armthumb --arm64 --powerpc --ia64 --sparc --riscv --filters"
_ADVICE: Final = {
    "-e --extreme": "use -9 for the smallest files",
    "-N --name": "no name or time is stored, so use -o to name the output, or tar to keep them",
    "-a --ascii": "bytes are never converted, so leave it out and change line ends with another tool",
    "-b --bits -Z --lzw -F --format": "nmlzip reads and writes only .nml, so leave it out or use that format's tool",
    "-C --check": "every block has a CRC-32, so leave it out",
    "--ignore-check": "use -d --recover to save what is left of a damaged file",
    "--single-stream": "use -dc, which writes all the valid data before it reports other bytes",
    "--no-sparse": "use -dc and redirect the output, which makes no holes",
    "--files --files0": "pass the names with xargs, or use -r",
    "--block-list": "use --block-size or --rsyncable, with which each block is coded alone",
    "--long": "far repeats are found by default, and --window says how far",
    "--flush-timeout": "use nmlzip.open in Python, and call flush",
    "--memlimit-compress --memlimit-decompress --memlimit-mt-decompress": "use --memory",
    "--no-adjust": "a memory limit never changes the bytes, so leave it out",
    "--info-memory": "use -l to see the memory that a file needs",
    "--synchronous": "use --rm, which syncs the output before it removes the source",
    "--no-sync": "only --rm syncs, so leave that out and remove the source afterwards",
    "-Q --no-warn": "use -q to hide warnings, and accept exit status 2",
    "--silent": "use -q",
    "--robot": "use -l, whose columns are exact numbers",
    "--filters-help": "use --long-help or --man",
    "-L --license": "use --version, or pip show nmlzip",
    "--delta": "use --dtype to name the type of raw samples",
    " ".join([_FILTERS, *(f"--filters{number}" for number in range(1, 10))]): (
        "the code is chosen from the content, so leave it out or choose a level from -1 to -9"
    ),
}


def advice(flag: str) -> str | None:
    return next((text for flags, text in _ADVICE.items() if flag in flags.split()), None)
