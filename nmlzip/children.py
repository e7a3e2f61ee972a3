"""Start another Python that finds the same modules as this one, and does not outlive it."""

import os
import sys
from typing import Final

_ONE_THREAD: Final = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
_PR_SET_PDEATHSIG: Final = 1


def child_environment() -> dict[str, str]:
    """The search path is absolute, since the child may start in another folder. It needs no threads for BLAS."""
    search_path = os.pathsep.join(os.path.abspath(str(folder)) for folder in sys.path)
    return os.environ | _ONE_THREAD | {"PYTHONPATH": search_path}


def end_with_parent() -> None:
    """For a child whose stdout is a pipe to its parent."""
    import ctypes
    import select
    import signal
    import threading

    def watch_stdout() -> None:
        select.select([sys.stdout], [], [])  # the writing end of a pipe counts as readable once its reader is gone
        os._exit(1)

    if sys.platform == "linux":  # this works even if Python is stuck, and so never lets the thread run
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.Thread(target=watch_stdout, daemon=True).start()
