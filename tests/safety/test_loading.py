"""Models load on first use, in whichever threads need them.

Python breaks a deadlock between two imports by failing one. That happens if one thread runs a package's `__init__`
while another asks for a module that it needs. So a lazy import must name such a package before any of its modules.
"""

from concurrent.futures import ThreadPoolExecutor, wait
from importlib import import_module
from importlib.machinery import SourceFileLoader

import pytest

from nmlzip.models import registry
from nmlzip.models.registry import MethodId
from tests.safety.elsewhere import call_with

HEAD_START = 0.3  # in seconds; too little can only hide a fault


def load_at_once(package, method):
    """Load the method in a second thread, just as this one has taken the package's lock."""
    rivals = []

    def create_module(_, spec):
        if spec.name == package:
            rivals.append(pool.submit(registry.method, method))
            wait(rivals, HEAD_START)

    SourceFileLoader.create_module = create_module
    with ThreadPoolExecutor(1) as pool:
        import_module(package)
        return rivals[0].result() is registry.method(method)


@pytest.mark.parametrize(
    ("package", "method"),
    [
        ("mixer", MethodId.ADDITIVE),
        ("auto", MethodId.PARTS),
    ],
)
def test_two_threads_may_load_one_package(package, method):
    assert call_with({}, load_at_once, f"nmlzip.models.{package}", method)
