"""Labels for new rows are right or refused."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import whichk

DATA = Path(__file__).parent / "data"


def customers(n=600, seed=0):
    random, kind = np.random.default_rng(seed), np.arange(n) % 3
    columns = {
        "mass": random.normal(np.array([3500, 4200, 5400])[kind], 200),
        "spend": random.lognormal(np.array([3, 4.5, 6])[kind], 0.5),
        "discount": random.normal(np.array([12, 45, 80])[kind], 6).clip(0, 100),
        "refunds": random.exponential(40, n) * (random.random(n) < 0.3),
    }
    return pd.DataFrame(columns).round(2)


@pytest.fixture(scope="module", params=[1, 2], ids=["version 1", "version 2"])
def model(request, tmp_path_factory):
    """The version 1 file was written by the first release, from `customers()` at k = 3."""
    if request.param == 1:
        return whichk.load(DATA / "customers-v1.json")
    whichk.choose_k(customers(), "chord").at(3).save(path := tmp_path_factory.mktemp("model") / "m.json")
    return whichk.load(path)


def test_a_file_of_the_first_release_gives_the_labels_that_it_gave():
    labels = whichk.load(DATA / "customers-v1.json").predict(customers())
    assert "".join(map(str, labels)) == (DATA / "customers-v1.labels.txt").read_text().strip()


@pytest.mark.parametrize(
    ("name", "factor"),
    [
        ("mass", 1e-3),
        ("mass", 1e3),
        ("mass", 2.2),
        ("discount", 0.01),
        ("spend", 100),
        ("spend", 0.01),
        ("refunds", 1000),
        ("spend", np.nan),
    ],
)
def test_another_unit_or_an_empty_column_stops_unless_forced(name, factor, model):
    new = customers(60, seed=1)
    new[name] *= factor
    with pytest.raises(ValueError, match=f"{name} (is empty|may be in another unit)"):
        model.predict(new)
    assert len(model.predict(new, force=True)) == 60


def test_ordinary_rows_never_stop_however_few_or_alike(model):
    new, random = customers(3000, seed=2), np.random.default_rng(0)
    everything = model.predict(new)
    batches = [random.choice(3000, size) for size in (1, 2, 3, 5, 8) for _ in range(12)]
    batches += [np.arange(kind, 3 * size, 3) for kind in range(3) for size in (1, 6, 1000)]
    for rows in batches:
        np.testing.assert_array_equal(model.predict(new.iloc[rows]), everything[rows])
    assert len(model.predict(new[:2].assign(spend=np.nan))) == 2
