"""Totals stay out of the fit in every format, and only on proof."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import whichk
from whichk.prepare import totals

DRAWS = [
    lambda rng, n: rng.normal(size=n).round(1),
    lambda rng, n: rng.poisson(1, n),
    lambda rng, n: rng.integers(1, 6, n),
    lambda rng, n: rng.lognormal(3, 2.5, n).round(),
    lambda rng, n: np.sort(rng.pareto(0.7, n)).round(2),
]


def report(rng, sizes, levels):
    """Groups of shops. Level 1 adds their subtotals, 2 those of every three groups, and 3 the grand total."""
    groups = [rng.lognormal(5, 1, (size, 2)).round(2) for size in sizes]
    rows = []
    for i, group in enumerate(groups, 1):
        rows += [("shop", *row) for row in group] + [("sum", *group.sum(axis=0))] * (1 in levels)
        if 2 in levels and i % 3 == 0:
            rows.append(("sum", *np.vstack(groups[i - 3 : i]).sum(axis=0)))
    rows += [("sum", *np.vstack(groups).sum(axis=0))] * (3 in levels)
    return pd.DataFrame(rows, columns=["kind", "a", "b"]).round(2)


def blanked(dataset):
    parts = dataset.parts.outcomes(dataset.run, "")
    return np.concatenate([np.isnan(part.features).all(axis=1) for part in parts]).tolist()


@pytest.mark.parametrize("levels", [(1,), (1, 3), (1, 2, 3), (3,)])
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("long", [False, True])
def test_totals_below_or_above_their_rows(levels, step, long, rng, prepared, monkeypatch):
    monkeypatch.setattr(totals, "_END_ROWS", 80 if long else 5000)
    table = report(rng, [9, 1, 14, 2, 20, 5, 30, 8, 11], levels)[::step]
    assert blanked(prepared(table)) == (table.kind == "sum").tolist()


@pytest.mark.parametrize("form", ["csv", "parquet", "json", "folder", "dask"])
def test_subtotals_in_every_format(form, rng, prepared, tmp_path):
    table, data = report(rng, [12] * 6, (1,)), tmp_path / f"t.{form}"
    if form == "folder":
        table[:30].to_parquet(tmp_path / "a.parquet", index=False)
        table[30:].to_parquet(tmp_path / "b.parquet", index=False)
    elif form != "dask":
        getattr(table, f"to_{form}")(data, **({"orient": "records"} if form == "json" else {"index": False}))
    dataset = prepared({"folder": tmp_path, "dask": dd.from_pandas(table, 3)}.get(form, data))
    assert dataset.rows.n_rows == 72


def test_a_total_sorted_into_the_table_keeps_its_place_and_changes_no_role(rng):
    table = pd.DataFrame(rng.normal(np.tile([[20], [60]], (50, 2)), 3).round(1), columns=["a", "b"])
    table["flag"] = rng.integers(2, size=100)
    table.loc[40.5] = table.sum()
    result = whichk.choose_k(table.sort_index())
    assert (result.k, result.features, np.flatnonzero(result.labels < 0).tolist()) == (2, ["a", "b"], [41])


@pytest.mark.parametrize("seed", range(60))
def test_ordinary_rows_are_no_totals(seed, prepared):
    rng = np.random.default_rng(seed)
    n = rng.choice([8, 30, 300])
    table = pd.DataFrame({name: DRAWS[seed % 5](rng, n) for name in "abc"[: 1 + seed % 3]})
    assert not any(blanked(prepared(table.loc[table.index.repeat(1 + (seed % 4 == 0))])))
