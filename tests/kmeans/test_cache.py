"""The cache of compiled kernels is never a reason for a run to fail, and compiling is never silent."""

import gc
import importlib
from pathlib import Path

import numba
import pytest
from numba.core import caching

import whichk
from whichk.compute import pipeline
from whichk.compute.jit import kernel, lean_kernel


def doubled(x):
    return 2 * x


def was_cached():
    compiled = lean_kernel(doubled)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-40], lambda b: b[:200] + bytes(900) + b[1100:]]
)
def test_a_damaged_file_is_replaced(pattern, damage, tmp_path):
    assert not was_cached()
    [file] = tmp_path.rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert [was_cached(), was_cached()] == [False, True]


@pytest.mark.parametrize("compiled", [kernel, lean_kernel])
def test_compiling_is_announced_once_and_again_after_a_pause(compiled, caplog, monkeypatch):
    monkeypatch.setattr(pipeline.KernelCompiler, "last_ended", None)
    monkeypatch.setattr(pipeline, "_PAUSE", 1e9)
    assert compiled(doubled)(1) == compiled(doubled)(1.0) == 2
    monkeypatch.setattr(pipeline, "_PAUSE", -1)
    compiled(doubled)(1)  # from the cache
    compiled(doubled)(1j)
    assert [message.split()[:2] for message in caplog.messages] == [
        ["Compiling", "kernels"],
        ["Compiling", "more"],
    ]
    assert gc.isenabled()


def test_a_full_disk_only_costs_time(monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", full)
    assert [was_cached(), was_cached()] == [False, False]


def test_no_compiled_function_calls_a_lean_kernel():
    """Its cache entry has no code to link in."""
    package, callees = Path(whichk.__file__).parent, []
    for path in package.rglob("*.py"):
        if "whichk.compute.jit" in path.read_text():
            name = ".".join(path.relative_to(package.parent).with_suffix("").parts)
            known = vars(importlib.import_module(name))
            for function in filter(numba.extending.is_jitted, known.values()):
                callees += [known.get(called) for called in function.py_func.__code__.co_names]
    compilers = {each._compiler.pipeline_class for each in filter(numba.extending.is_jitted, callees)}
    assert pipeline.RoutineCompiler in compilers
    assert pipeline.LeanCompiler not in compilers
