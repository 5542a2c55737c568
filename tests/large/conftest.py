import tempfile

import numpy as np
import pandas as pd
import pytest

from whichk.io import splitting, sql
from whichk.io.readers import encoding
from whichk.io.writers import labelled
from whichk.prepare import column
from whichk.rows import base, streamed


@pytest.fixture
def stream(monkeypatch):
    """Once called, small data counts as large and is cut into many parts."""

    def start():
        monkeypatch.setattr(base, "_SMALL_MAP", 1000)
        monkeypatch.setattr(streamed, "PART_VALUES", 20_000)
        monkeypatch.setattr(sql, "HELD_VALUES", 1000)
        monkeypatch.setattr(labelled, "_BLOCK_ROWS", 25_000)
        monkeypatch.setattr(encoding, "LARGE_BYTES", 1000)
        monkeypatch.setattr(splitting, "_PART_VALUES", 130_000)
        monkeypatch.setattr(splitting, "_GROUP_VALUES", 160_000)
        monkeypatch.setattr(column, "_SAMPLE_ROWS", 12_000)

    return start


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture(scope="session")
def groups():
    """60,000 rows, sorted into four clusters, and the true labels."""
    random = np.random.default_rng(0)
    truth = np.repeat(np.arange(4), [24_000, 18_000, 12_000, 6000])
    centers = np.array([[0, 0, 0], [12, 0, 0], [0, 12, 0], [0, 0, 12]])
    return centers[truth] + random.normal(size=(len(truth), 3)), truth


@pytest.fixture(scope="session")
def customers(groups):
    """Those rows in a table with all that preparation has to deal with."""
    (X, truth), random = groups, np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "number": np.arange(len(X)),
            "height": X[:, 0].round(3),
            "income": (X[:, 1] * 1000).round(1),
            "score": X[:, 2].round(3),
            "spend": np.exp(truth + random.normal(size=len(X)) / 4).round(2),
            "member": random.integers(2, size=len(X)),
            "town": np.array(["Ayr", "Bath", 'The "Old"\nTown', "Ely, Cambs"])[truth],
            "region": random.integers(1, 4, size=len(X)),
        }
    )
    table.loc[random.choice(len(X), 300), "height"] = np.nan
    table.loc[random.choice(len(X), 200), "score"] = -999
    table.loc[[7, 41_000], ["height", "income", "score", "spend"]] = np.nan
    table.loc[55_555, "income"] = 9e8
    return table
