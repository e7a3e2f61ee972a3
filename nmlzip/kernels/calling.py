"""Call a kernel without importing Numba: it is compiled once, cached, and loaded through llvmlite."""

import ctypes
import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, Final, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from nmlzip.children import child_environment, is_python
from nmlzip.coding import watch
from nmlzip.errors import OutOfMemoryError
from nmlzip.kernels import address_space, cache, target
from nmlzip.kernels.request import ENTRY, Fixed, Parameter, Request
from nmlzip.kernels.state import Pointer, State, address_of

# Numba's calling convention: status = entry(&result, &exception, arguments). ctypes releases the GIL.
_PROTOTYPE: Final = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_AMPLE_FOR_COMPILING: Final = 768 << 20  # of address space: under a lower limit, a failure is put down to memory
_ROOM_FOR_LOADING: Final = 8 << 20  # LLVM aborts the process if it cannot allocate
_NO_ROOM: Final = 2 << 20

Argument: TypeAlias = State | NDArray[Any] | Fixed | int


class Kernel:
    """An `@inline` function of a kernel module. It takes states, arrays and integers, and returns an integer."""

    def __init__(self, module: str, function: str) -> None:
        self._module, self._function = module, function

    def bind(self, *arguments: Argument) -> Callable[[], int]:
        """Prepare a call that can be repeated cheaply."""
        parameters, pairs = zip(*map(_describe, arguments), strict=True)
        entry = _entry(Request(self._module, self._function, parameters))
        words = (ctypes.c_int64 * (2 + 2 * len(pairs)))(0, 0, *(word for pair in pairs for word in pair))
        address = ctypes.addressof(words)

        def call(_keep_alive: object = arguments) -> int:
            if entry(address, address + 8, address + 16):
                raise IndexError(f"index out of bounds in {self._module}.{self._function}")
            return int(words[0])

        return call

    def __call__(self, *arguments: Argument) -> int:
        return self.bind(*arguments)()


def _describe(argument: Argument) -> tuple[Parameter, tuple[int, int]]:
    if isinstance(argument, State):
        return argument.structure, (argument.address, 0)
    if isinstance(argument, Fixed):
        return argument, (0, 0)
    if isinstance(argument, np.ndarray):
        if not argument.flags.c_contiguous:
            raise TypeError("kernels take contiguous arrays")
        return Pointer(argument.dtype.str), (address_of(argument), argument.size)
    return None, (argument, 0)


_entries: dict[Request, Callable[..., int]] = {}
_locks: dict[Request, threading.Lock] = {}
_engines: list[object] = []  # an engine owns its machine code
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_locks.clear)


def _entry(request: Request) -> Callable[..., int]:
    if entry := _entries.get(request):
        return entry
    with _locks.setdefault(request, threading.Lock()):
        if request not in _entries:
            _load_llvm()
            _entries[request] = _load(_machine_code(request))
    return _entries[request]


def _load_llvm() -> None:
    """If the library does not fit, llvmlite says that it is missing."""
    try:
        import llvmlite.binding  # noqa: F401
    except OSError:
        if address_space.left_for_blocks() > address_space.LLVM_SIZE:
            raise
        raise _out_of_memory("loading LLVM") from None
    if address_space.left() < _ROOM_FOR_LOADING:
        raise _out_of_memory("loading a model")


def _out_of_memory(task: str) -> OutOfMemoryError:
    limit = address_space.limit()
    allowance = "the system gave" if limit == address_space.UNLIMITED else f"the {limit >> 20} MiB that ulimit allows"
    return OutOfMemoryError(f"out of memory: {task} needs more than {allowance}")


def loaded() -> list[Request]:
    return list(_entries)


def cached(request: Request) -> bytes | None:
    return next(filter(None, (cache.read(_key(request, choice)) for choice in target.choices())), None)


def _key(request: Request, choice: str) -> str:
    import llvmlite

    return repr((__file__, llvmlite.__version__, choice, target.resolve(choice), target.checks_indexes(), request))


def _machine_code(request: Request) -> bytes:
    if machine_code := cached(request):
        return machine_code
    watch.current().compiling()
    compiled = _compile(request)
    cache.write(_key(request, target.choices()[0]), compiled)
    return compiled.machine_code


def _compile(request: Request) -> cache.Compiled:
    if is_python():
        with suppress(OSError):  # no process can start
            return _compile_in_child(request)
    if address_space.limit() < _AMPLE_FOR_COMPILING:
        raise _out_of_memory("compiling a model")
    from nmlzip.kernels.compiler import compile_kernel

    return compile_kernel(request)


def _compile_in_child(request: Request) -> cache.Compiled:
    """A child process keeps Numba's memory and settings apart from the caller's, and can be interrupted."""
    import signal
    import subprocess

    environment = {name: value for name, value in child_environment().items() if not name.startswith("NUMBA_")}
    # Numba would optimise every step again in each of its callers; the compiler does it once, at the end.
    environment["NUMBA_OPT"] = "0"
    environment["MALLOC_ARENA_MAX"] = "1"  # its idle second thread would reserve 64 MiB
    command, pipe = [sys.executable, "-P", "-m", "nmlzip.kernels.compiler"], subprocess.PIPE
    # It starts in the root folder, since Numba also obeys a .numba_config.yaml in the working one.
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=os.sep, env=environment, process_group=0
    ) as child:
        try:
            # Not through `communicate`, which never sends the rest of its input once it has timed out.
            pickle.dump(request, cast(IO[bytes], child.stdin))
            while True:
                try:
                    output, complaint = child.communicate(timeout=0.1)
                    break
                except subprocess.TimeoutExpired:
                    watch.current().check()
                    if address_space.left(child.pid) < _NO_ROOM:  # Python may retry a failed allocation for ever
                        child.kill()
        finally:
            child.kill()
    if child.returncode:
        if child.returncode == -getattr(signal, "SIGKILL", 0) or address_space.limit() < _AMPLE_FOR_COMPILING:
            raise _out_of_memory("compiling a model")  # a container's limit ends it by that signal too
        causes = dict.fromkeys(complaint.decode(errors="replace").splitlines())  # LLVM repeats itself
        raise ImportError("\n".join([f"cannot compile {request.module}.{request.function}:", *causes]))
    compiled: cache.Compiled = pickle.loads(output)
    return compiled


def _load(machine_code: bytes) -> Callable[..., int]:
    import llvmlite.binding as llvm

    llvm.check_jit_execution()  # an OSError, not a crash, where the system forbids executable memory
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target.new_target())
    engine.add_object_file(llvm.ObjectFileRef.from_data(machine_code))
    engine.finalize_object()
    _engines.append(engine)
    return _PROTOTYPE(engine.get_function_address(ENTRY))
