"""What the caller of a kernel and its compiler agree on."""

from typing import Final, NamedTuple, TypeAlias

from nmlzip.kernels.state import Pointer, Struct

ENTRY: Final = "nmlzip_entry"


class Fixed(NamedTuple):
    """An argument that is compiled in. Each value costs a compilation, so keep them few."""

    value: int | bool


Parameter: TypeAlias = Struct | Pointer | Fixed | None  # None is an integer


class Request(NamedTuple):
    module: str
    function: str
    parameters: tuple[Parameter, ...]
