"""The one way in which covstab compiles a function: as a `kernel`, or as a `subroutine` of kernels."""

import gc
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import binding
from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock

from covstab.arrays import Array
from covstab.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts (`_nrt`), which are slow to compile.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel(*, hand_vectorised: bool = False, **options: Any) -> Callable[[Function], Function]:
    """`numba.njit` that releases the GIL, and compiles once for all of a user's processes on a machine.

    A kernel that is `hand_vectorised` compiles sooner, since LLVM does not unroll or vectorise its loops.
    """
    compiler = _compiler_into(_HandVectorisedLibrary if hand_vectorised else _KernelLibrary)

    def decorate(function: Function) -> Function:
        dispatcher = numba.njit(pipeline_class=compiler, **_OPTIONS | options)(function)
        turn: Callable[[], AbstractContextManager[None]] = nullcontext
        with suppress(RuntimeError, OSError):  # With no cache, each process compiles for itself.
            dispatcher._cache = KernelCache(function)
            turn = dispatcher._cache.turn
        compile_or_load = dispatcher.compile

        def compile_in_turn(signature: object) -> object:
            # The locks are always taken in this order, so that threads cannot deadlock.
            with global_compiler_lock, turn(), _collector_paused():
                return compile_or_load(signature)

        dispatcher.compile = compile_in_turn
        return dispatcher

    return decorate


def subroutine(**options: Any) -> Callable[[Function], Function]:
    """For a function that only kernels call. It becomes machine code as a part of them, and never alone.

    numba would optimise it and generate its code, and then do both again in each caller up the chain.
    """
    return numba.njit(
        pipeline_class=_compiler_into(_SubroutineLibrary), no_cpython_wrapper=True, **_OPTIONS | options
    )


def read_only(values: Array) -> Array:
    """A contiguous view. numba would otherwise compile again for each layout, and for writable arrays."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Compiling makes millions of objects that stay alive, so a search for garbage only slows it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """It has one round of optimisation. numba's two earlier ones are there to remove reference counts."""

    transform_loops = True

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        _relink(self._final_module, Linkage.linkonce_odr, Linkage.internal)
        tuning = binding.create_pipeline_tuning_options(speed_level=3 if self.transform_loops else 2)
        tuning.loop_vectorization = tuning.loop_unrolling = self.transform_loops
        tuning.slp_vectorization = False
        builder = binding.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _HandVectorisedLibrary(_KernelLibrary):
    transform_loops = False


class _SubroutineLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        """Set the code aside for the callers, and leave none to be generated."""
        self._shared_module = self._final_module.clone()
        _relink(self._shared_module, Linkage.external, Linkage.linkonce_odr)
        _relink(self._final_module, Linkage.external, Linkage.available_externally)
        _relink(self._final_module, Linkage.linkonce_odr, Linkage.available_externally)


def _relink(module: Any, old: Linkage, new: Linkage) -> None:
    for function in module.functions:
        if not function.is_declaration and function.linkage == old:
            function.linkage = new


def _compiler_into(library: Any) -> Any:
    """numba's compiler, with its code going into this kind of library."""

    class LibraryCompiler(Compiler):  # type: ignore[misc]
        def compile_extra(self, function: Any) -> Any:
            self.state.library = library(self.state.targetctx.codegen(), function.__qualname__)
            self.state.library.enable_object_caching()
            return super().compile_extra(function)

    return LibraryCompiler
