"""The CPU that kernels are compiled for."""

import os
from functools import cache
from typing import Any, Final

NATIVE: Final = "native"
PORTABLE: Final = "portable"  # what this CPU has in common with nearly all others of its family
_X86_64_V3: Final = {"+avx2", "+bmi", "+bmi2", "+f16c", "+fma", "+lzcnt", "+movbe", "+xsave"}


def checks_indexes() -> bool:
    return os.environ.get("NMLZIP_CHECK_INDEXES") == "1"


def choices() -> list[str]:
    """The CPUs whose cached kernels may run. A missing kernel is compiled for the first."""
    return [name] if (name := os.environ.get("NMLZIP_CPU")) else [NATIVE, PORTABLE]


def processor() -> tuple[str, str]:
    return resolve(choices()[0])


@cache
def resolve(choice: str) -> tuple[str, str]:
    """LLVM's name and feature list. Any choice but the two above is such a name already, as `x86-64-v3` is."""
    import llvmlite.binding as llvm

    if choice == NATIVE:
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    if choice == PORTABLE:
        return "x86-64-v3" if set(resolve(NATIVE)[1].split(",")) >= _X86_64_V3 else "generic", ""
    return choice, ""


def has_feature(feature: str) -> bool:
    """False where that is not known. A kernel must compute the same either way."""
    name, features = processor()
    return f"+{feature}" in features.split(",") or (feature, name) == ("avx2", "x86-64-v3")


def new_target() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())  # as Numba does; LLVM's default may be another
    return target.create_target_machine(*processor(), opt=3, jit=True)
