"""nmlzip's compiler, run on this machine for the emulated arm64 one, where it would take many times as long."""

import runpy

import llvmlite.binding as llvm

from nmlzip.kernels import target

TRIPLE, CPU = "aarch64-unknown-linux-gnu", "neoverse-n1"


def _new_target():
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(TRIPLE).create_target_machine(CPU, opt=3, jit=True)


def _retargeted(library):
    """Numba writes its code for this machine, but in terms that hold for any with 64 bits and the same byte order."""
    module = llvm.parse_assembly(str(library._final_module))
    module.triple, module.data_layout = TRIPLE, str(_new_target().target_data)
    return str(module)


if __name__ == "__main__":
    from numba.core.codegen import CPUCodeLibrary

    target.processor, target.new_target = lambda: (CPU, ""), _new_target
    CPUCodeLibrary.get_llvm_str = _retargeted
    runpy.run_module("nmlzip.kernels.compiler", run_name="__main__")
