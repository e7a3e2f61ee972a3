"""Teach fsspec the `.nml` suffix.

fsspec has no entry point for compression, and importing it would slow every start. So `import nmlzip` registers the
suffix at once if fsspec is loaded, and otherwise as soon as it is: a forgotten import would write plain bytes.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, Final

_REGISTRY: Final = "fsspec.compression"


def register() -> None:
    if _REGISTRY in sys.modules:
        _add_suffix(sys.modules[_REGISTRY])
    else:
        sys.meta_path.insert(0, _Finder())


def _add_suffix(registry: ModuleType) -> None:
    registry.register_compression("nmlzip", _open, "nml", force=True)


def _open(file: Any, mode: str = "rb", **options: Any) -> Any:
    from nmlzip.integrations.fsspec_file import FsspecFile

    return FsspecFile(file, mode, **options)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name == _REGISTRY else None
        if spec is not None:
            spec.loader = _Loader(spec.loader)
        return spec


class _Loader:
    def __init__(self, usual: Any) -> None:
        self._usual = usual

    def __getattr__(self, name: str) -> Any:
        return getattr(self._usual, name)

    def exec_module(self, module: ModuleType) -> None:
        self._usual.exec_module(module)
        _add_suffix(module)
