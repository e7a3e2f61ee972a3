"""Names that a package loads on first use.

No package below `nmlzip` imports its own modules while it loads. If one did, a thread that asked for the package and
another that asked for such a module could each wait for the other, and Python would fail one of the imports.
"""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def exports(package: str, names_by_module: Mapping[str, str]) -> Callable[[str], Any]:
    """A `__getattr__` for the package. Each module's names stand apart by spaces; the module itself is offered too."""
    homes = {name: module for module, names in names_by_module.items() for name in names.split()}

    def load(name: str) -> Any:
        if name in names_by_module:
            return import_module(f"{package}.{name}")
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(f"{package}.{homes[name]}"), name)
        setattr(sys.modules[package], name, value)
        return value

    return load
