"""A short tree, whose text, labels and query all say the same."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

import whichk
from tests.describe.test_comparison import cloud
from tests.describe.test_sql import TABLE, run, with_gaps  # noqa: F401
from tests.prepare.simulated import HOBBIES, mixed_survey, orders, ticks
from whichk.describe.checks import _rounded
from whichk.describe.cuts import Cutter


def by_the_text(tree, row):
    """Follows the printed questions, which must all be limits."""
    depth = 0
    for line in str(tree).splitlines()[1:]:
        indent, name, side, limit, gaps, leaf = re.fullmatch(
            r"(.*)[├└]─ (\w+) (up to|over) ([-\d.,]*\d)(, or missing)?(?: → cluster (\d+) .*)?", line
        ).groups()
        below = row[name] <= float(limit.replace(",", ""))
        if len(indent) == 3 * depth and (gaps if np.isnan(row[name]) else below == (side == "up to")):
            if leaf:
                return int(leaf)
            depth += 1
    return None


@pytest.mark.parametrize("seed", range(3))
def test_the_text_gives_the_labels_and_the_fidelity_holds_on_new_rows(seed):
    table, new = (cloud(seed=each).iloc[:, :3] for each in (seed, 9))
    table.loc[::9, "spend"] = np.nan
    new.loc[::9, "spend"] = np.nan
    segments = whichk.choose_k(table).at(4)
    tree = segments.tree()
    assert [by_the_text(tree, row) for _, row in table[:300].iterrows()] == tree.predict(table[:300]).tolist()
    assert (
        0.75 < tree.fidelity == pytest.approx(np.mean(tree.predict(new) == segments.predict(new)), abs=0.04)
    )
    assert str(tree).count("→") <= 12 and str(segments.tree(leaves=4)).count("→") <= 4
    assert not re.search(r"\d{4}|\.\d{3}", str(tree))


def test_it_needs_only_the_columns_that_it_asks_about(customers):
    result = whichk.choose_k(customers).named(["young", "middle", "old"])
    tree = result.tree()
    assert len(tree.columns) < len(result.features) and "→ young (44%)" in str(tree)
    assert np.mean(tree.predict(customers[tree.columns]) == result.labels) > 0.97


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_arrays_go_by_position(form):
    rng = np.random.default_rng(0)
    X = form(rng.poisson(0.3 + 9 * np.eye(20)[[3, 11, 17]][np.arange(300) % 3]).astype(float))
    clusters = whichk.choose_k(X).at(3)
    assert np.mean(clusters.tree().predict(X) == clusters.labels) > 0.97


def test_large_values_that_lie_close_together_are_told_apart():
    table = pd.DataFrame(
        {"reading": 1e9 + 0.5 + np.random.default_rng(0).normal(8 * (np.arange(200) % 2), 0.5)}
    )
    assert whichk.choose_k(table, plan={"reading": {"role": "measure"}}).tree().fidelity == 1


def flags():
    rng, kind = np.random.default_rng(0), np.arange(600) % 4
    table = pd.DataFrame(
        {name: (kind >> i % 2 & 1 == 1) ^ (rng.random(600) < 0.1) for i, name in enumerate("uvwxyz")}
    )
    return table.join(pd.get_dummies(np.where(rng.random(600) < 0.9, kind, 0), prefix="plan", dtype=int))


def lists():
    return pd.DataFrame({"hobbies": [", ".join(HOBBIES[row]) for row in ticks()]})


def coded():
    table = cloud(600).iloc[:, :3]
    table.loc[table.index[::7], "spend"] = -999
    return with_gaps(table, ["visits"])


@pytest.mark.parametrize("make", [coded, flags, mixed_survey, lists])
def test_the_query_gives_the_labels(run, make):  # noqa: F811
    table = make()
    tree = whichk.choose_k(table, categories="use").at(4).tree(leaves=14)
    query = tree.to_sql(TABLE)
    found = run(table.assign(row=range(len(table))), query).sort_values("row")
    assert found.cluster.tolist() == tree.predict(table).tolist()
    assert found.cluster.nunique() > 2 and len(query) < 3000


def test_a_tree_of_a_log_sums_it_up_first():
    log = orders()
    segments = whichk.choose_k(log, per=log.columns[0]).at(3)
    assert np.mean(segments.tree().predict(log) == segments.labels) > 0.85


def test_trees_that_cannot_be_grown(customers):
    result = whichk.choose_k(customers)
    for call, message in [(result.at(1).tree, "two clusters"), (lambda: result.tree(1), "from 2 to")]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("seed", range(20))
def test_the_best_cut_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    labels, weights, rows = rng.integers(4, size=90), rng.uniform(0.1, 3, 90), rng.random(90) < 0.7
    X = rng.normal(labels[:, None] * rng.random(5)).round(1)
    X[rng.random(X.shape) < 0.25 * (seed % 3) * rng.random((4, 5))[labels]] = np.nan
    cut = Cutter(X, labels, weights, 5).best(rows)
    twin = DecisionTreeClassifier(max_depth=1, min_samples_leaf=5).fit(X[rows], labels[rows], weights[rows])
    gain = twin.tree_.impurity * twin.tree_.weighted_n_node_samples @ [1, -1, -1] / weights.sum()
    values = X[rows, cut.column]
    low = np.where(np.isnan(values), cut.gaps_low, values <= cut.limit)
    assert cut.gain == pytest.approx(gain) and low.tolist() == (twin.apply(X[rows]) == 1).tolist()


def test_a_limit_does_not_spell_out_the_two_rows_beside_it():
    values = np.r_[np.linspace(9, 9.48, 20), 9.491, 9.492, np.linspace(9.51, 10, 20)]
    assert _rounded(9.4915, values) == 9.49
