"""How loops are compiled and cached."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

from whichk.compute.pipeline import KernelCompiler, LeanCompiler, RoutineCompiler

if vars(numba.config)["DISABLE_JIT"]:
    raise ValueError(
        "whichk's kernels use vector instructions that Python cannot run: unset NUMBA_DISABLE_JIT."
    )

_jit: Any = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, no_rewrites=True)
_PACKAGE = Path(__file__).parent.parent
_SHARED_SOURCES = sorted([*_PACKAGE.glob("compute/*.py"), *_PACKAGE.glob("kmeans/kernels/*.py")])
_KERNELS_VERSION = zlib.crc32(b"".join(path.read_bytes() for path in _SHARED_SOURCES))


class _Cache(caching.FunctionCache):
    """numba's cache, with what a start from it needs to be quick and right."""

    def __init__(self, function: Callable[..., Any], allocates: bool = True) -> None:
        super().__init__(function)
        self._allocates = allocates

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # By itself, numba misses an edit to a callee in another file.
        return super()._index_key(sig, codegen), _KERNELS_VERSION

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it can compile, SciPy included, which takes a third of a second.
        load = super().load_overload if self._allocates else self._load_overload
        return load(sig, target_context)

    def _load_overload(self, sig: Any, target_context: Any) -> Any:
        """A damaged entry counts as none. It has a checksum, as damaged machine code would crash."""
        try:
            checksum, content = self._cache_file.load(self._index_key(sig, target_context.codegen()))
        except Exception:  # unpickling may raise anything
            return None
        if not isinstance(content, bytes) or zlib.crc32(content) != checksum:
            return None
        return self._impl.rebuild(target_context, pickle.loads(content))

    def save_overload(self, sig: Any, data: Any) -> None:
        # numba numbers its files, and two processes may take the same number for different code.
        files, key = self._cache_file, self._index_key(sig, data.codegen)
        name, content = files._data_name(zlib.crc32(repr(key).encode())), files._dump(self._impl.reduce(data))
        index = {}
        with suppress(Exception):  # a damaged index starts afresh
            index = dict(files._load_index())
        with suppress(OSError):  # a full disk costs the next run its time, and no more
            self._impl.locator.ensure_cache_path()
            files._save_data(name, (zlib.crc32(content), content))
            files._save_index(index | {key: name})


def kernel(function: Callable[..., Any], allocates: bool = True) -> Any:
    """Compile a loop that Python calls. It releases the GIL and is cached where a folder is writable."""
    dispatcher = _jit(function, _nrt=allocates, pipeline_class=KernelCompiler if allocates else LeanCompiler)
    with suppress(RuntimeError):
        dispatcher._cache = _Cache(function, allocates)
    return dispatcher


def lean_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that allocates nothing and that no other calls. It compiles, loads and runs faster."""
    return kernel(function, allocates=False)


def routine(function: Callable[..., Any]) -> Any:
    """Compile a function that only lean kernels call."""
    return _jit(function, _nrt=False, no_cpython_wrapper=True, pipeline_class=RoutineCompiler)


def inlined(function: Callable[..., Any]) -> Any:
    """A routine that is always inlined, so that its vectors stay in registers."""
    return _jit(
        function, _nrt=False, no_cpython_wrapper=True, pipeline_class=RoutineCompiler, forceinline=True
    )
