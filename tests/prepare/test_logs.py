import pickle

import numpy as np
import pandas as pd
import pytest

import whichk
from whichk.cli import main


@pytest.fixture(scope="module")
def orders():
    random, kind = np.random.default_rng(0), np.arange(150) % 3
    customer = np.repeat(np.arange(150), 2 + random.poisson(np.array([3, 30, 3])[kind]))
    days = np.array([0, 0, 300])[kind[customer]] + random.integers(60, size=len(customer))
    columns = {
        "customer_id": 7000 + customer,
        "date": pd.Timestamp("2026-12-31") - pd.to_timedelta(days, "D"),
        "amount": random.lognormal(np.array([5.5, 3, 3])[kind[customer]], 0.3).round(2),
    }
    return pd.DataFrame(columns).sample(frac=1, random_state=0)


def by_hand(orders):
    groups, end = orders.groupby("customer_id"), orders.date.max()
    days = [(end - getattr(groups.date, pick)()).dt.days for pick in ("max", "min")]
    return np.column_stack([groups.size(), *days, groups.amount.sum(), groups.amount.mean()])


@pytest.mark.parametrize(
    "spelling",
    [
        None,
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y %H:%M",
        "%d.%m.%Y",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y%m%d",
        "%s",
        "%Y-%m-%dT%H:%M:%SZ",
        "%a, %d %b %Y",
        "%d%b%Y",
    ],
)
def test_the_sums_equal_a_group_by(spelling, orders, save, prepared):
    dates = (
        orders.date.dt.as_unit("s").astype("int64")
        if spelling == "%s"
        else orders.date.dt.strftime(spelling or "")
    )
    data = orders if spelling is None else save(orders.assign(date=dates).to_csv(index=False))
    dataset = prepared(data, per="Customer ID")
    assert dataset.features == [
        "events",
        "days_since_last",
        "days_since_first",
        "amount_sum",
        "amount_mean",
    ]
    np.testing.assert_allclose(dataset.parts.sources[0].features, by_hand(orders), atol=1e-6)


def test_dates_that_could_be_read_two_ways_are_refused(orders, prepared):
    early = orders[orders.date.dt.day <= 12]
    with pytest.raises(ValueError, match="day or the month first"):
        prepared(early.assign(date=early.date.dt.strftime("%d/%m/%Y")), per="customer_id")


def test_columns_may_be_named_as_in_the_log(orders, prepared):
    assert prepared(orders, per="customer_id", ignore=["date", "amount_mean"]).features == [
        "events",
        "amount_sum",
    ]
    assert prepared(orders, per="customer_id", columns="amount").features == [
        "amount_sum",
        "amount_mean",
    ]


def test_a_log_is_pointed_out_and_a_table_of_customers_is_not(orders):
    for log in (orders, orders.assign(customer_id="C" + orders.customer_id.astype(str))):
        assert "--per customer_id" in whichk.choose_k(log, "chord").notes[0]
    assert "--per" not in " ".join(whichk.choose_k(orders.drop_duplicates("customer_id"), "chord").notes)


def test_labels_and_a_saved_model_give_one_row_for_each_customer(orders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log").mkdir()
    orders[:900].to_csv("log/a.csv", index=False)
    orders[900:].to_csv("log/b.csv", index=False)
    for line in ("log --per customer_id --labels a.csv --save m.json", "predict m.json log --labels b.csv"):
        with pytest.raises(SystemExit, match="0"):
            main(line.split())
    labelled = pd.read_csv("a.csv")
    assert labelled.customer_id.tolist() == list(range(7000, 7150))
    assert (
        labelled.groupby(np.arange(150) % 3).cluster.nunique().tolist()
        == [1, 1, 1]
        == [labelled.cluster.nunique() // 3] * 3
    )
    assert (
        pd.read_csv("b.csv").cluster.tolist()
        == labelled.cluster.tolist()
        == whichk.load("m.json").predict(orders).tolist()
    )


def test_a_result_for_a_log_can_be_pickled():
    random = np.random.default_rng(0)
    log = pd.DataFrame({"customer": random.integers(60, size=300), "amount": random.normal(50, 9, 300)})
    result = whichk.choose_k(log, per="customer")
    assert (pickle.loads(pickle.dumps(result)).at(2).labels == result.at(2).labels).all()


def test_days_count_by_the_date_of_the_events(orders, prepared):
    others = {
        "born": pd.Timestamp("1970") + pd.to_timedelta(orders.customer_id % 150 * 99, "D"),
        "time": [f"{i % 24}:{i % 60:02}" for i in range(len(orders))],
        "month": orders.date.dt.strftime("%Y-%m"),
        "returned": orders.date.where(orders.index % 9 == 0),
    }
    dataset = prepared(orders.assign(**others)[[*others, *orders]], per="customer_id")
    np.testing.assert_allclose(dataset.parts.sources[0].features, by_hand(orders), atol=1e-6)


def test_what_never_changes_for_a_customer_is_not_summed(orders, prepared):
    features = prepared(orders.assign(age=20 + orders.customer_id % 37), per="customer_id").features
    assert features[-3:] == ["amount_sum", "amount_mean", "age_mean"]


@pytest.mark.parametrize("spelling", [None, "%d/%m/%Y"])
def test_the_whole_profile_has_each_clusters_median_date(spelling, orders, save):
    table = orders.drop(columns="customer_id")
    result = whichk.choose_k(save(table.to_csv(index=False, date_format=spelling)) if spelling else table)
    [line] = [line for line in result.profile_table() if line["column"] == "date"]
    medians = table.date.groupby(result.labels).median().dt.strftime("%Y-%m-%d")
    assert [line[f"cluster {i}"] for i in range(result.k)] == medians.tolist()
    assert line["all rows"] == f"{table.date.median():%Y-%m-%d}"
