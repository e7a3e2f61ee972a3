"""Turn a kernel into an object file that needs nothing of Numba's at run time.

As a program, it reads a pickled `Request` on stdin and writes the pickled `Compiled` on stdout.
"""

import gc
import importlib
import os
import pickle
import sys
from typing import Any

from nmlzip.children import end_with_parent

if __name__ == "__main__":  # before the imports, which may get stuck for lack of memory
    end_with_parent()
    gc.disable()  # Numba makes millions of objects, and little garbage
    sys.modules["scipy"] = None  # type: ignore[assignment]  # Numba would load it, for a BLAS that no kernel may use

import llvmlite.binding as llvm
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from nmlzip.kernels.cache import Compiled
from nmlzip.kernels.jit import I8, I64, KERNEL_OPTIONS, RecordType, SpanType, make_span
from nmlzip.kernels.request import ENTRY, Fixed, Parameter, Request
from nmlzip.kernels.state import Pointer, Struct
from nmlzip.kernels.target import new_target


def _numba_type(parameter: Parameter) -> Any:
    match parameter:
        case Struct():
            return RecordType(parameter)
        case Pointer(dtype):
            return SpanType(dtype)
        case Fixed(bool()):
            return types.boolean
    return types.int64


def _unpacker(parameters: tuple[Parameter, ...]) -> Any:
    """An intrinsic that rebuilds the kernel's arguments from the words that `Kernel.bind` packs."""
    kinds = [_numba_type(parameter) for parameter in parameters]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = []
        for index, (parameter, kind) in enumerate(zip(parameters, kinds, strict=True)):
            value, length = (builder.load(builder.gep(args[0], [I64(2 * index + half)])) for half in (0, 1))
            match parameter:
                case Struct():
                    value = builder.inttoptr(value, I8.as_pointer())
                case Pointer():
                    value = make_span(context, builder, kind, value, length)
                case Fixed(constant):
                    value = ir.Constant(context.get_value_type(kind), int(constant))
            values.append(value)
        return context.make_tuple(builder, signature.return_type, values)

    return intrinsic(lambda _, words: (types.Tuple(kinds)(words), emit))


def compile_kernel(request: Request) -> Compiled:
    kernel = getattr(importlib.import_module(request.module), request.function)
    unpack = _unpacker(request.parameters)
    signature = types.int64(types.CPointer(types.int64))
    entry = njit(signature, **KERNEL_OPTIONS)(lambda words: kernel(*unpack(words))).overloads[signature.args]
    module = llvm.parse_assembly(entry.library.get_llvm_str())
    module.get_function(entry.fndesc.llvm_func_name).name = ENTRY
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name != ENTRY:
            symbol.linkage = "internal"
    target = new_target()
    passes = llvm.create_pass_builder(target, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    sources = [name for name in list(sys.modules) if name.partition(".")[0] == request.module.partition(".")[0]]
    return Compiled(target.emit_object(module), [__file__, *filter(None, (sys.modules[n].__file__ for n in sources))])


if __name__ == "__main__":
    pickle.dump(compile_kernel(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # the caller waits for the end, and taking all those objects apart is slow
