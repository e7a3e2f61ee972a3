"""The calls to Windows that Python's own library lacks. Import this only where `sys.platform` is "win32"."""

import ctypes
import msvcrt
import os
import struct
import sys
from collections.abc import Callable
from ctypes import byref
from ctypes.wintypes import BOOL, DWORD, HANDLE
from typing import Any, Final

assert sys.platform == "win32"  # so mypy reads on only with --platform win32

_kernel: Final = ctypes.WinDLL("kernel32", use_last_error=True)
for _name in "CreateFileW", "ReOpenFile", "CreateJobObjectW", "OpenProcess":
    getattr(_kernel, _name).restype = ctypes.c_ssize_t  # a handle; 0 or -1 is a failure

_THIS_PROCESS: Final = HANDLE(-1)
_READ, _WRITE, _SYNCHRONIZE = 0x80000000, 0x40000000, 0x00100000
_SHARE_READ, _SHARE_WRITE, _SHARE_DELETE = 1, 2, 4
_CREATE_NEW: Final = 1
_FAIL_AT_ONCE, _EXCLUSIVE = 1, 2
_ERROR_LOCK_VIOLATION: Final = 33
_LOCKED_BYTE: Final = 1 << 62  # a lock bars other readers too, so it lies where no file reaches
_ESCAPE_SEQUENCES: Final = 4  # in a console's mode
_EXTENDED_LIMITS: Final = 9
_KILL_ON_CLOSE: Final = 0x2000
_FOR_EVER: Final = 0xFFFFFFFF
_handlers: Final[list[object]] = []  # Windows holds only their addresses


def _checked(result: int) -> int:
    if result in (0, -1):
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def _handle(descriptor: int) -> HANDLE:
    return HANDLE(msvcrt.get_osfhandle(descriptor))


def _record(layout: str, *values: int) -> Any:
    """A C structure, written as for `struct`."""
    return ctypes.create_string_buffer(struct.pack(layout, *values), struct.calcsize(layout))


def create_removable(path: str) -> int:
    """A new file to read and write. Unlike one from `os.open`, it can be removed while it is open."""
    rights, sharing = DWORD(_READ | _WRITE), _SHARE_READ | _SHARE_DELETE
    handle = _checked(_kernel.CreateFileW(path, rights, sharing, None, _CREATE_NEW, 0, None))
    return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)


def reopen(descriptor: int) -> int:
    """The same file for reading, with a position and locks of its own."""
    sharing = _SHARE_READ | _SHARE_WRITE | _SHARE_DELETE
    handle = _checked(_kernel.ReOpenFile(_handle(descriptor), DWORD(_READ), sharing, 0))
    return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)


def _locked_place() -> Any:
    return _record("NNQP", 0, 0, _LOCKED_BYTE, 0)  # OVERLAPPED


def lock(descriptor: int) -> None:
    """As `flock` does without waiting: raises `BlockingIOError` if another has the lock."""
    if not _kernel.LockFileEx(_handle(descriptor), _EXCLUSIVE | _FAIL_AT_ONCE, 0, 1, 0, _locked_place()):
        error = ctypes.get_last_error()
        raise BlockingIOError if error == _ERROR_LOCK_VIOLATION else ctypes.WinError(error)


def unlock(descriptor: int) -> None:
    _checked(_kernel.UnlockFileEx(_handle(descriptor), 0, 1, 0, _locked_place()))


def is_dry_pipe(descriptor: int) -> bool:
    """Whether a read would wait. It would not at a pipe's end, or on a file."""
    count = DWORD()
    return bool(_kernel.PeekNamedPipe(_handle(descriptor), None, 0, None, byref(count), None)) and not count.value


def _console_mode(descriptor: int) -> int | None:
    mode = DWORD()
    return mode.value if _kernel.GetConsoleMode(_handle(descriptor), byref(mode)) else None


def is_console(descriptor: int) -> bool:
    return _console_mode(descriptor) is not None


def obeys_escape_sequences(descriptor: int) -> bool:
    return bool((_console_mode(descriptor) or 0) & _ESCAPE_SEQUENCES)


def on_console_event(handler: Callable[[int], None]) -> None:
    """Call this on a new thread at Ctrl-C or Ctrl-Break, and when the console closes."""
    _handlers.append(ctypes.WINFUNCTYPE(BOOL, DWORD)(handler))
    _kernel.SetConsoleCtrlHandler(_handlers[-1], True)


def physical_memory() -> int:
    status = _record("I60x", 64)  # MEMORYSTATUSEX, which starts with its size
    _checked(_kernel.GlobalMemoryStatusEx(status))
    return int(struct.unpack_from("IIQ", status)[2])


def resident_memory() -> tuple[int, int]:
    """The most that this process has held, and what it holds now."""
    counters = _record("II8N", *[0] * 10)  # PROCESS_MEMORY_COUNTERS
    _checked(_kernel.K32GetProcessMemoryInfo(_THIS_PROCESS, counters, len(counters)))
    _, _, peak, present = struct.unpack_from("IINN", counters)
    return peak, present


def take_descendants_along() -> None:
    """However this process ends, so do all that it starts from now on. Only its end closes the job's handle."""
    job = HANDLE(_checked(_kernel.CreateJobObjectW(None, None)))
    limits = _record("16xI124x", _KILL_ON_CLOSE)  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
    _checked(_kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, len(limits)))
    _checked(_kernel.AssignProcessToJobObject(job, _THIS_PROCESS))


def wait_for_end(process: int) -> None:
    """Raises if it cannot be watched."""
    handle = HANDLE(_checked(_kernel.OpenProcess(_SYNCHRONIZE, False, process)))
    _kernel.WaitForSingleObject(handle, DWORD(_FOR_EVER))
