"""The file object that fsspec gets for the `.nml` suffix."""

import sys

from nmlzip.api.files import NMLZipFile


class FsspecFile(NMLZipFile):
    """fsspec wraps a file for text by itself, and flushes it before closing it. Neither is the user's call."""

    def _is_wrappers_call(self) -> bool:
        caller = sys._getframe(1).f_back  # of the method that asks; a text wrapper, being C, has no frame
        module = caller.f_globals.get("__name__", "") if caller else ""
        return module.startswith("fsspec.") or super()._is_wrappers_call()
