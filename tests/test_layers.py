"""Imports point down only, and only kernels load Numba."""

import ast
from pathlib import Path

import pytest

import nmlzip

ROOT = Path(nmlzip.__file__).parent
LAYERS = [
    "version",
    "errors",
    "lazy",
    "theory",
    "coding",
    "models",
    "container",
    "api",
    "integrations",
    "reporting",
    "comparing",
    "cli",
    "__main__",
]
KERNEL_SUPPORT = {"numba", "nmlzip.coding.jit", "nmlzip.coding.lanes", "nmlzip.coding.intervals"}
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(ROOT.rglob("*.py"))
    if "corpora" not in path.relative_to(ROOT).parts and path != ROOT / "__init__.py"
}


def imports(module):
    """Every module that it names, inside functions too."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            members = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {member if member in MODULES else node.module for member in members}
    return found


def layer(module):
    """The package's own namespace is the public face of `api`."""
    return LAYERS.index([*module.split("."), "api"][1])


@pytest.mark.parametrize("name", LAYERS)
def test_imports_point_down(name):
    upward = [
        f"{module} imports {other}"
        for module in MODULES
        if LAYERS[layer(module)] == name
        for other in imports(module)
        if other.partition(".")[0] == "nmlzip" and layer(other) > layer(module)
    ]
    assert not upward


def test_no_package_imports_its_own_modules_as_it_loads():
    """`nmlzip/lazy.py` says why."""
    eager = [
        f"{package}: {ast.unparse(node)}"
        for package, path in MODULES.items()
        if path.name == "__init__.py"
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.Import | ast.ImportFrom) and package in ast.unparse(node)
    ]
    assert not eager


def test_only_kernels_and_the_compiler_import_numba():
    graph = {module: imports(module) for module in MODULES}
    graph["nmlzip.coding.kernels"].remove("nmlzip.coding.compiler")  # where no child process can start
    loading = set(KERNEL_SUPPORT)
    while more := {module for module, imported in graph.items() if imported & loading} - loading:
        loading |= more
    assert {module for module in loading - KERNEL_SUPPORT if "@inline" not in MODULES[module].read_text("utf-8")} == {
        "nmlzip.coding.compiler"
    }
