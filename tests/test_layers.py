"""Imports point down only, and only kernels load Numba."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import nmlzip

ROOT = Path(nmlzip.__file__).parent
LAYERS = [
    "version",
    "errors",
    "lazy",
    "windows",
    "children",
    "theory",
    "coding.watch",  # users know it by this name, and the compiler's caller needs it too
    "kernels",
    "coding",
    "methods",
    "models",
    "detect",
    "exact",
    "mix",
    "lm",
    "container",
    "api",
    "integrations",
    "rendering",
    "reporting",
    "comparing",
    "cli",
    "__main__",
]
FOR_EVERY_METHOD = {"shared", "base", "registry"}
KERNEL_SUPPORT = {"numba", "nmlzip.kernels.jit", "nmlzip.kernels.lanes", "nmlzip.coding.intervals"}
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
    name = module.removeprefix("nmlzip.")
    return LAYERS.index("api" if module == "nmlzip" else name if name in LAYERS else name.partition(".")[0])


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


def method_of(module):
    """The method that a module of `methods` belongs to."""
    return module.removeprefix("nmlzip.methods.").removeprefix("legacy.").partition(".")[0]


def test_a_method_imports_only_shared_steps():
    """The layers already keep it from levels and heuristics."""
    crossing = [
        f"{module} imports {other}"
        for module in MODULES
        if module.startswith("nmlzip.methods.")
        for other in imports(module)
        if other.startswith("nmlzip.methods.") and method_of(other) not in {method_of(module), *FOR_EVERY_METHOD}
    ]
    assert not crossing


def test_an_exact_code_imports_no_other_method():
    assert not [
        f"{module} imports {other}"
        for module in MODULES
        if module.startswith("nmlzip.exact.")
        for other in imports(module)
        if other.startswith("nmlzip.methods.") and method_of(other) not in FOR_EVERY_METHOD
    ]


def test_there_is_no_import_circle():
    """Imports for the type checker alone count too, so they cannot hide one. A package's lazy names do not."""
    graph = {module: imports(module) for module, path in MODULES.items() if path.name != "__init__.py"}
    TopologicalSorter(graph).prepare()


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
    graph["nmlzip.kernels.calling"].remove("nmlzip.kernels.compiler")  # where no child process can start
    loading = set(KERNEL_SUPPORT)
    while more := {module for module, imported in graph.items() if imported & loading} - loading:
        loading |= more
    assert {module for module in loading - KERNEL_SUPPORT if "@inline" not in MODULES[module].read_text("utf-8")} == {
        "nmlzip.kernels.compiler"
    }
