"""Set the process up for the command, and end it."""

import ctypes
import gc
import io
import os
import sys
from typing import Final, NoReturn

from nmlzip.cli import signals

_M_TRIM_THRESHOLD: Final = -1
_M_MMAP_THRESHOLD: Final = -3


def main() -> NoReturn:
    _fill_closed_streams()
    signals.raise_on_termination()
    # Nothing here gains from BLAS threads, and starting them slows NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    _return_large_blocks()
    try:
        from nmlzip.cli.dispatch import run

        status = run(sys.argv[1:])
    except signals.Terminated as request:
        signals.die(request.number)
    gc.freeze()  # spares the collections at exit
    sys.exit(status)


def _return_large_blocks() -> None:
    """glibc learns to keep freed arrays of up to 32 MiB, and their holes add a fifth to the peak memory."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 5 << 20)
        mallopt(_M_TRIM_THRESHOLD, 16 << 20)


def _fill_closed_streams() -> None:
    """Keep a file that we open from becoming stdin, stdout or stderr. Using a closed stream still fails."""
    for descriptor, wrong_way in enumerate((os.O_WRONLY, os.O_RDONLY, os.O_RDONLY)):
        try:
            os.fstat(descriptor)
        except OSError:
            os.open(os.devnull, wrong_way)
    # Python has None for a closed stream. A lost result must be an error, and a lost message must not.
    sys.stdout = sys.stdout or os.fdopen(1, "w", closefd=False)
    sys.stderr = sys.stderr or io.StringIO()
