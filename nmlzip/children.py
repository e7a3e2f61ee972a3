"""Start another Python that finds the same modules as this one."""

import os
import sys
from typing import Final

_ONE_THREAD: Final = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def child_environment() -> dict[str, str]:
    """The search path is absolute, since the child may start in another folder. It needs no threads for BLAS."""
    search_path = os.pathsep.join(os.path.abspath(str(folder)) for folder in sys.path)
    return os.environ | _ONE_THREAD | {"PYTHONPATH": search_path}
