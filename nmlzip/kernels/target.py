"""The CPU that kernels are compiled for."""

import os
from functools import cache
from typing import Any


def checks_indexes() -> bool:
    return os.environ.get("NMLZIP_CHECK_INDEXES") == "1"


@cache
def processor() -> tuple[str, str]:
    """LLVM's name and feature list for this CPU, or for the one that NMLZIP_CPU names, such as `x86-64-v3`."""
    import llvmlite.binding as llvm

    if name := os.environ.get("NMLZIP_CPU"):
        return name, ""
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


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
