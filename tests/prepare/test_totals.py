"""Totals stay out of the fit in every format, and only on proof."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import whichk
from whichk.io import splitting, sql
from whichk.io.readers import encoding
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


def shops(rng, n=300):
    numbers = {
        "a": rng.lognormal(5, 1, n).round(2),
        "b": rng.integers(90, size=n),
        "c": rng.normal(size=n).round(3),
    }
    return pd.DataFrame({"name": rng.choice(["Total", "Mean", "Ayr"], n)} | numbers)


def with_rows(frame, *rows):
    return pd.DataFrame([*frame.to_numpy().tolist(), *rows], columns=frame.columns)


@pytest.mark.parametrize("form", ["csv", "large", "xlsx", "parquet", "frame"])
@pytest.mark.parametrize("kind", ["totals", "means", "both", "mixed", "with a ratio", "then a remark"])
def test_closing_rows_under_any_name_in_any_format(kind, form, rng, prepared, tmp_path, monkeypatch):
    frame = shops(rng).sort_values("a")
    sums, means = frame[["a", "b", "c"]].sum().round(3), frame[["a", "b", "c"]].mean().round(3)
    rows = {
        "totals": [["Celkem", *sums]],
        "means": [["Ayr", *means]],
        "both": [["", *means], ["", *sums]],
        "mixed": [["All", sums.a, means.b, None]],
        "with a ratio": [["All", sums.a, sums.b, 0.77]],
        "then a remark": [["All", *sums], ["ann@example.org", None, None, None]],
    }[kind]
    if form == "large":
        for module, name, value in [
            (encoding, "LARGE_BYTES", 0),
            (sql, "HELD_VALUES", 10),
            (splitting, "_PART_VALUES", 500),
        ]:
            monkeypatch.setattr(module, name, value)
        monkeypatch.setattr(totals, "_END_ROWS", 80)
        monkeypatch.setattr(totals, "_MOST_ROWS", 100)
    table, path = with_rows(frame, *rows), tmp_path / f"t.{form}"
    {"xlsx": table.to_excel, "parquet": table.to_parquet}.get(form, table.to_csv)(path, index=False)
    dataset = prepared(table if form == "frame" else path)
    assert blanked(dataset) == [False] * 300 + [True] * len(rows)
    assert any("totals (row 301" in note for note in dataset.notes)


@pytest.mark.parametrize("n", [5, 40])
def test_totals_of_rounded_and_dressed_numbers(n, rng, save, prepared):
    values = rng.uniform(1000, 9000, (n, 2))
    lines = [";".join(["x", *(f"{v:,.1f} €" for v in row)]) for row in [*values, values.sum(axis=0)]]
    path = save("\n".join(["n;a;b", *lines]).translate({44: 46, 46: 44}))
    assert blanked(prepared(path)) == [False] * n + [True]


def test_rows_that_only_resemble_a_summary_stay(rng, prepared):
    frame = shops(rng)
    means = frame[["a", "b", "c"]].mean()
    for rows in (
        [["Total", 90_000.5, 13_000, 4.2]],
        [["x", means.a, 7, 0.5]],
        [["x", *means], ["y", *means]],
    ):
        assert not any(blanked(prepared(with_rows(frame, *rows))))


def test_the_order_of_the_columns_does_not_matter(rng, prepared):
    table = pd.DataFrame(rng.normal(50, 9, (60, 30)).round(2)).add_prefix("m")
    table.loc[60] = table[["m7", "m19", "m28"]].sum()
    for _ in range(5):
        assert blanked(prepared(table[rng.permutation(table.columns)])) == [False] * 60 + [True]


def test_a_total_gets_no_label_from_predict(rng, save):
    frame = shops(rng)
    path = save(with_rows(frame, ["All", *frame[["a", "b", "c"]].sum()]).to_csv(index=False))
    assert np.flatnonzero(whichk.choose_k(frame).at(2).predict(path) < 0).tolist() == [300]


def test_a_column_of_totals_stays_out_of_a_transposed_fit(rng, prepared):
    table = pd.DataFrame(rng.lognormal(5, 1, (9, 20)).round(2)).add_prefix("shop ")
    dataset = prepared(table.assign(all=table.sum(axis=1)), transpose=True)
    assert blanked(dataset) == [False] * 20 + [True]
