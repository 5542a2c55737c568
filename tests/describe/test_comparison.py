"""The counts side by side, and the outcome that judges them."""

import numpy as np
import pandas as pd
import pytest

import whichk
from whichk.prepare.outcome import Half
from whichk.views.terminal import result_screen


def cloud(n=2400, seed=0):
    """One skewed group, of which only the keenest fifth are likely to renew."""
    rng = np.random.default_rng(seed)
    keen = rng.normal(size=n)
    logs = {"visits": 2 + 0.8 * keen, "spend": 5 + keen, "basket": 3 + 0 * keen}
    table = pd.DataFrame({name: np.exp(each + rng.normal(0, 0.4, n)) for name, each in logs.items()})
    renewed = rng.random(n) < np.where(keen > 0.85, 0.9, 0.1)
    return table.assign(renewed=np.where(renewed, "yes", "no"), luck=rng.normal(size=n))


@pytest.mark.parametrize("geometry", ["round", "stretched", "connected"])
def test_each_record_holds_the_figures_of_that_count(geometry):
    table = cloud(500).iloc[:, :3]
    records = whichk.choose_k(table, geometry=geometry).compare()
    fresh = whichk.choose_k(table, geometry=geometry)
    assert [each["k"] for each in records][:7] == list(range(2, 9))
    for record in records[::-1]:
        own = fresh.at(record["k"])
        expected = [own.sizes.min() / 500, own.stability.min(), own.strength.mean()]
        assert list(record.values())[1:4] == pytest.approx(expected) and record["outcome"] is None


def test_the_outcome_picks_a_stable_count_and_is_shown():
    table = cloud().drop(columns="luck")
    result = whichk.choose_k(table, outcome="renewed", categories="use")
    records = {each["k"]: each for each in result.compare()}
    chosen = records[result.segments]
    assert result.k == 1 and "renewed" not in result.features and result.plan["renewed"].use == "profile"
    assert chosen["least_stability"] >= 0.65 and chosen["outcome"] > records[2]["outcome"] + 0.03
    yes, labels = table.renewed == "yes", result.at(result.segments).labels
    assert chosen["outcome"] == pytest.approx(
        yes.groupby(labels).transform("mean").var() / yes.var(), abs=0.05
    )
    screen = result_screen(result, 100)
    assert "explains of renewed" in screen and "renewed: yes" in screen
    assert next(row for row in result.at(3).profile_table() if row["use"])["column"] == "renewed"


def test_an_outcome_of_noise_explains_nothing_and_picks_nothing():
    table = cloud().drop(columns="renewed")
    result = whichk.choose_k(table, outcome="luck")
    assert result.segments == whichk.choose_k(table, ignore="luck").segments
    assert max(each["outcome"] for each in result.compare()) < 0.015
    assert "luck: mean" in result_screen(result, 100)


def test_the_order_of_rows_has_no_say_in_the_halves():
    table = cloud(600).drop(columns="luck")
    first, second = (
        whichk.choose_k(each, outcome="renewed").outcome.judging for each in (table, table.iloc[::-1, ::-1])
    )
    np.testing.assert_allclose(first.rows, second.rows[:, ::-1], atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_the_share_explained_is_the_adjusted_r_squared(seed):
    rng = np.random.default_rng(seed)
    labels, weights = rng.integers(4, size=200), rng.uniform(1, 3, 200)
    values = np.eye(3)[np.where(rng.random(200) < 0.5, labels % 3, rng.integers(3, size=200))]
    design, root = np.eye(4)[labels], np.sqrt(weights)[:, None]
    residual = np.linalg.lstsq(design * root, values * root)[1].sum()
    whole = np.linalg.lstsq(root, values * root)[1].sum()
    assert Half(None, values, weights).explained(labels) == pytest.approx(1 - residual / whole * 199 / 196)


@pytest.mark.parametrize(
    ("outcome", "message"),
    [("nope", "no column"), ("same", "that varies"), ("*e*", "one column"), ([1], "name")],
)
def test_outcomes_that_cannot_judge(outcome, message):
    with pytest.raises((ValueError, TypeError), match=message):
        whichk.choose_k(cloud(100).assign(same=1), outcome=outcome)


def test_the_terminal_compares_only_where_the_verdict_is_not_clear(customers):
    assert "least stability" not in result_screen(whichk.choose_k(customers), 100)
    assert "least stability" in result_screen(whichk.choose_k(cloud(300).iloc[:, :3]), 100)


def test_an_array_with_its_outcome_is_labelled_as_it_came():
    table = cloud(600)
    X = np.column_stack([table.iloc[:, :3], np.digitize(table.visits, [3, 6, 12, 24])])
    result = whichk.choose_k(X, outcome="x3")
    assert result.at(3).predict(X).tolist() == result.at(3).labels.tolist()
    assert "x3: mean" in result_screen(result, 60)
