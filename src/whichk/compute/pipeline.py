"""numba's compiler, made to say when it runs, and spared the work that lean kernels do not need.

By itself, numba optimises each function three times and makes machine code of it, and then does all that
again inside each caller. Here a lean kernel is optimised once, together with all that it calls.
"""

import gc
import logging
import time
from copy import copy
from typing import Any

from llvmlite import binding
from numba.core import caching, codegen, compiler

_PAUSE = 1.0  # seconds without compiling, after which it is announced again
_HIDDEN = ("internal", "private")


def can_cache() -> bool:
    """Whether numba finds a folder that it can write to."""
    try:
        caching.FunctionCache(can_cache)
    except RuntimeError:
        return False
    return True


class _KernelLibrary(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)

    def serialize_using_object_code(self) -> Any:
        """numba stores the bitcode too, for compiled callers, and parsing it takes most of a kernel's load.

        Only Python calls a lean kernel, so the names that it exports will do.
        """
        symbols = [*self._final_module.functions, *self._final_module.global_variables]
        shown = [each for each in symbols if not each.is_declaration and each.linkage.name not in _HIDDEN]
        names = "\n".join(f'@"{each.name}" = global i8 0' for each in shown)
        return self.name, "object", (self._get_compiled_object(), binding.parse_assembly(names).as_bitcode())


class _RoutineLibrary(_KernelLibrary):
    """Code that is only ever linked into a kernel."""

    def __init__(self, generator: Any, name: str) -> None:
        # numba would write the address of a Python environment into machine code that is not there.
        generator = copy(generator)
        generator.set_env = lambda name, environment: None
        super().__init__(generator, name)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(compiler.Compiler):
    """numba compiles under one lock, so the state here needs none."""

    last_ended: float | None = None

    def compile_extra(self, function: Any) -> Any:
        ended = KernelCompiler.last_ended
        if ended is None or time.monotonic() - ended > _PAUSE:
            logging.getLogger("whichk").warning(_notice(first=ended is None))
        collecting = gc.isenabled()
        gc.disable()  # the collector would walk the compiler's objects again and again
        try:
            return super().compile_extra(function)
        finally:
            KernelCompiler.last_ended = time.monotonic()
            if collecting:
                gc.enable()


def _notice(first: bool) -> str:
    what = (
        "Compiling kernels for this processor." if first else "Compiling more kernels, which this work needs."
    )
    if can_cache():
        return f"{what} Later runs reuse them."
    return f"{what} To do so only once, set NUMBA_CACHE_DIR to a folder that you can write to."


class LeanCompiler(KernelCompiler):
    def define_pipelines(self) -> Any:
        return _with_library(self, _KernelLibrary)


class RoutineCompiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        return _with_library(self, _RoutineLibrary)


def _with_library(building: Any, kind: type[_KernelLibrary]) -> Any:
    state = building.state
    state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
    state.library.enable_object_caching()
    return compiler.Compiler.define_pipelines(building)
