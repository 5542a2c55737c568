"""The cache of compiled kernels is never a reason for a run to fail."""

import numba
import pytest
from numba.core import caching

from whichk.compute.jit import lean_kernel


def doubled(x):
    return 2 * x


def was_cached():
    kernel = lean_kernel(doubled)
    assert kernel(21) == 42
    return bool(kernel.stats.cache_hits)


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


def test_a_full_disk_only_costs_time(monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", full)
    assert [was_cached(), was_cached()] == [False, False]
