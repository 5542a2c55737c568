import numpy as np
import pytest

from whichk.compute.threads import Run
from whichk.io.table import ReadOptions
from whichk.prepare.dataset import prepare
from whichk.prepare.selection import Selection
from whichk.prepare.treatment import Treatment


@pytest.fixture
def prepared():
    """Prepares data as `choose_k` does, without the sweep."""

    def run(data, weights=None, **options):
        groups = [
            kind(**{name: options.pop(name) for name in kind.__dataclass_fields__ if name in options})
            for kind in (ReadOptions, Selection, Treatment)
        ]
        assert not options
        return prepare(data, weights, *groups, Run.of())

    return run


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    """No test reads or fills the user's cache of vectors."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHICHK_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield
