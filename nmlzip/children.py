"""Start another Python that finds the same modules as this one, and does not outlive it."""

import os
import sys
from typing import Final

_ONE_THREAD: Final = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
_PR_SET_PDEATHSIG: Final = 1
_PARENT: Final = "_NMLZIP_PARENT"  # in a virtual environment on Windows, a launcher stands between the two


def is_python() -> bool:
    """Whether `sys.executable` can be started as a child, which that of an embedded interpreter cannot."""
    return os.path.basename(sys.executable or "").lower().startswith("python")


def child_environment() -> dict[str, str]:
    """The search path is absolute, since the child may start in another folder. It needs no threads for BLAS."""
    search_path = os.pathsep.join(os.path.abspath(str(folder)) for folder in sys.path)
    return os.environ | _ONE_THREAD | {"PYTHONPATH": search_path, _PARENT: str(os.getpid())}


def end_with_parent() -> None:
    """For a child whose stdout is a pipe to its parent."""
    import ctypes
    import select
    import signal
    import threading

    def watch_parent() -> None:
        if sys.platform == "win32":
            from nmlzip import windows

            windows.wait_for_end(int(os.environ[_PARENT]))
        else:
            select.select([sys.stdout], [], [])  # the writing end of a pipe counts as readable once its reader is gone
        os._exit(1)

    if sys.platform == "linux":  # this works even if Python is stuck, and so never lets the thread run
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.Thread(target=watch_parent, daemon=True).start()
