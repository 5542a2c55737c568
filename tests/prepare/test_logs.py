"""Logs of orders, against the same sums in pandas."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import whichk
from tests.prepare.simulated import END, KIND, invoice_lines, orders
from whichk.cli import main
from whichk.io import sql
from whichk.prepare.logs import summing


def summary(dataset):
    table = dataset.table
    return pd.DataFrame(table.database.rows(f"FROM {table.relation}"), columns=table.headers)


def by_hand(log, spend, order=None, today=None, span=10**5):
    """Orders, recency and spend of each customer who is known by today."""
    today = log.date.max() if today is None else today
    log = log.assign(spend=spend, order=log.index if order is None else order)[log.date <= today]
    recency = (today - log.groupby("customer_id").date.max()).dt.days
    now = log[(today - log.date).dt.days < span].groupby("customer_id")
    figures = [now.order.nunique(), recency, now.spend.sum()]
    return np.column_stack([each.reindex(recency.index, fill_value=0) for each in figures])


def assert_sums(dataset, expected):
    np.testing.assert_allclose(dataset.draft.values.sources[0].features, expected, atol=1e-6)


SPELLINGS = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%y %H:%M",
    "%y/%m/%d",
    "%d.%m.%y",
    "%d %b %Y",
    "%B %d, %Y %I:%M %p",
    "%d/%b/%Y",
    "%Y%m%d",
    "%Y-%m-%dT%H:%M:%SZ",
    "%a, %d %b %Y",
    "%d%b%Y",
]


@pytest.mark.parametrize("spelling", [*SPELLINGS, "Sept", "seconds", None])
def test_the_sums_equal_a_group_by_however_dates_are_written(spelling, save, prepared):
    log = orders()
    special = {
        "Sept": log.date.dt.strftime("%d %b %Y").str.replace("Sep", "Sept").str.replace("04 ", "4th "),
        "seconds": log.date.dt.as_unit("s").astype("int64"),
    }
    dates = special[spelling] if spelling in special else log.date.dt.strftime(spelling or "")
    dataset = prepared(
        save(log.assign(date=dates).to_csv(index=False)) if spelling else log, per="Customer ID"
    )
    assert dataset.features == ["events", "days_since_last", "amount_sum"]
    assert_sums(dataset, by_hand(log, log.amount))


def test_dates_that_cannot_be_read_or_could_be_read_two_ways_are_named(prepared):
    log = orders()
    early = log[log.date.dt.day <= 12]
    with pytest.raises(ValueError, match="day or the month first"):
        prepared(early.assign(date=early.date.dt.strftime("%d/%m/%Y")), per="customer_id")
    german = log.date.dt.strftime("%d %b %Y").str.replace("Oct", "Okt")
    with pytest.raises(ValueError, match="Okt"):
        prepared(log.assign(date=german), per="customer_id")
    with pytest.raises(ValueError, match="as a date"):
        prepared(log.assign(date=log.date.dt.strftime("le %d du mois %m")), per="customer_id")
    odd = log.date.dt.strftime("%Y-%m-%d").mask(log.index == 3, "soon")
    assert "'soon'" in " ".join(prepared(log.assign(date=odd), per="customer_id").notes)


@pytest.mark.parametrize("wild", ["2062-12-15", "2027-12-15", "1900-01-01", "2016-05-01"])
def test_a_mistyped_year_moves_nobody(wild, prepared):
    log = orders()
    first = log.sort_values("date").index[0]
    dataset = prepared(
        log.assign(date=log.date.mask(log.index == first, pd.Timestamp(wild))), per="customer_id"
    )
    assert_sums(dataset, by_hand(log, log.amount))
    assert wild in " ".join(dataset.notes) and dataset.encoder.events.span <= 365


def test_the_machines_time_zone_changes_nothing(tmp_path):
    log = orders()
    log.assign(date=(log.date + pd.Timedelta(hours=20)).dt.tz_localize("UTC")).to_parquet(
        tmp_path / "t.parquet"
    )
    for i, zone in enumerate(["America/Los_Angeles", "Asia/Tokyo"]):
        command = (
            f"-m whichk t.parquet --per customer_id --as-of 2026-12-31 -k 2 --method chord --labels {i}.csv"
        )
        subprocess.run(
            [sys.executable, *command.split()], env=os.environ | {"TZ": zone}, cwd=tmp_path, check=True
        )
    assert (tmp_path / "0.csv").read_text() == (tmp_path / "1.csv").read_text()


def shop_exports():
    """Each with the spend of its lines."""
    lines = invoice_lines()
    spend = lines.Quantity * lines.UnitPrice
    total, bare = (
        spend.groupby(lines.InvoiceNo).transform("sum"),
        lines.drop(columns=["Quantity", "UnitPrice"]),
    )
    return {
        "quantity and price": (lines, spend),
        "a line total": (lines.assign(LineTotal=spend - 1, Discount=1.0), spend - 1),
        "a total on the first line": (lines.assign(Total=total.mask(lines.InvoiceNo.duplicated())), spend),
        "a total on each line": (lines.assign(Total=total, Shipping=4.95), spend),
        "an amount of pieces": (lines.rename(columns={"Quantity": "Amount", "UnitPrice": "Price"}), spend),
        "a lone price": (bare.assign(price=spend), spend),
        "cents under another name": (bare.assign(belopp=spend), spend),
        "orders under any name": (
            lines.rename(columns={"InvoiceNo": "Name"}).assign(Name="#" + lines.InvoiceNo),
            spend,
        ),
    }


@pytest.mark.parametrize("form", shop_exports())
@pytest.mark.parametrize("saved", [False, True])
def test_orders_and_money_as_shops_export_them(form, saved, save, prepared):
    log, spend = shop_exports()[form]
    expected = by_hand(log, spend, invoice_lines().InvoiceNo)
    log = log.sample(frac=1, random_state=0)[list(log)[::-1]] if saved else log
    assert_sums(prepared(save(log.to_csv(index=False)) if saved else log, per="customer_id"), expected)


def test_the_plan_shows_the_roles_and_can_set_them(prepared):
    lines = invoice_lines()
    log = lines.assign(
        gross_amount=1.2 * lines.UnitPrice * lines.Quantity, net_amount=lines.UnitPrice * lines.Quantity
    )
    result = whichk.choose_k(log, "chord", per="customer_id")
    roles = {each.role: (each.column, each.use) for each in result.plan if each.column in log}
    assert roles["order"] == ("InvoiceNo", "cluster") and roles["amount"] == ("gross_amount", "cluster")
    assert "Took gross_amount for the spend, and not net_amount" in " ".join(result.notes)
    assert set(log) <= set(result.plan.names)
    plan = {"net_amount": {"role": "amount"}, "InvoiceNo": {"role": "id"}}
    assert_sums(prepared(log, per="customer_id", plan=plan), by_hand(log, log.net_amount))
    with pytest.raises(ValueError, match="A log has one amount"):
        prepared(log, per="customer_id", plan={"*_amount": {"role": "amount"}})
    with pytest.raises(ValueError, match="is for a log of events"):
        prepared(log, plan=plan)


def test_a_logs_plan_that_is_read_back_gives_the_same_answer(tmp_path):
    first = whichk.choose_k(invoice_lines(), per="customer_id", as_of="2026-10-31")
    first.save_plan(tmp_path / "plan.csv")
    again = whichk.choose_k(
        invoice_lines(), per="customer_id", as_of="2026-10-31", plan=tmp_path / "plan.csv"
    )
    assert [(each.column, each.role, each.use, each.log) for each in again.plan] == [
        (each.column, each.role, each.use, each.log) for each in first.plan
    ]
    np.testing.assert_array_equal(again.at(4).labels, first.at(4).labels)


def test_every_other_column_describes_or_has_a_reason(prepared, rng):
    log = orders()
    log = log.assign(
        age=20 + log.customer_id % 37,
        channel=np.where(
            rng.random(len(log)) < 0.9, np.array(["web", "shop", "app"])[log.customer_id % 3], "phone"
        ),
        gift=rng.integers(2, size=len(log)),
        refund=np.where(rng.random(len(log)) < 0.1, 2.5, np.nan),
        comment=[f"note {i}" for i in range(len(log))],
    )
    dataset = prepared(log, per="customer_id")
    table, groups = summary(dataset), log.groupby("customer_id")
    assert "age_sum" not in table and dataset.left_out["comment"] == "id"
    np.testing.assert_allclose(table[["age_mean", "gift_mean"]], groups[["age", "gift"]].mean(), atol=1e-6)
    np.testing.assert_allclose(table.refund_sum.astype(float), groups.refund.sum(min_count=1))
    assert table.channel.tolist() == groups.channel.agg(lambda own: own.mode()[0]).tolist()
    assert "channel" in dataset.described.categories


def test_a_log_without_money_or_dates(prepared, rng):
    visits = orders().drop(columns="amount").assign(pages=rng.integers(1, 40, len(orders())))
    assert prepared(visits, per="customer_id").features == ["events", "days_since_last"]
    assert prepared(visits.drop(columns="date"), per="customer_id").features == ["events", "pages_mean"]


def test_columns_may_be_named_as_in_the_log(prepared):
    for options, features in [
        ({"ignore": ["date", "amount_mean"]}, ["events", "amount_sum"]),
        ({"columns": "amount"}, ["amount_sum", "amount_mean"]),
        ({"columns": ["date", "events"]}, ["days_since_last", "days_since_first", "events"]),
        (
            {"plan": {"amount_mean": {"weight": 2}}},
            ["events", "days_since_last", "amount_sum", "amount_mean"],
        ),
    ]:
        assert prepared(orders(), per="customer_id", **options).features == features
    assert (
        prepared(orders(), per="customer_id", plan={"amount": {"weight": 2}}).plan["amount_sum"].weight == 2
    )


def test_days_count_by_the_date_of_the_events(prepared):
    log = orders()
    others = {
        "born": pd.Timestamp("1970") + pd.to_timedelta(log.customer_id % 150 * 99, "D"),
        "time": [f"{i % 24}:{i % 60:02}" for i in range(len(log))],
        "month": log.date.dt.strftime("%Y-%m"),
        "ship date": log.date + pd.Timedelta(days=2),
        "returned": log.date.where(log.index % 9 == 0),
    }
    for columns in ([*others, *log], [*log, *others]):
        assert_sums(prepared(log.assign(**others)[columns], per="customer_id"), by_hand(log, log.amount))


def test_a_line_of_totals_is_no_customer(save, prepared):
    log = orders()
    content = log.to_csv(index=False) + f"Total,,{log.amount.sum():.2f}\n"
    assert_sums(prepared(save(content), per="customer_id"), by_hand(log, log.amount))


def test_a_large_log_is_read_whole_where_its_head_misleads(save, prepared, monkeypatch):
    monkeypatch.setattr(sql, "HELD_VALUES", 100)
    monkeypatch.setattr(summing, "_HEAD", 200)
    log = orders().sort_values("amount").assign(amount=lambda table: 10 * table.amount.round())
    spelled = log.assign(amount=log.amount.map("{:,.2f}".format))
    assert_sums(prepared(save(spelled.to_csv(index=False)), per="customer_id"), by_hand(log, log.amount))


def test_events_after_as_of_only_show_what_came_next(prepared):
    log, day = invoice_lines(), pd.Timestamp("2026-09-30")
    dataset = prepared(log, per="customer_id", as_of=day)
    spend, table = log.Quantity * log.UnitPrice, summary(dataset).set_index("customer_id")
    assert_sums(dataset, by_hand(log, spend, log.InvoiceNo, day))
    later = (
        log.assign(spend=spend)[log.date > day]
        .groupby("customer_id")
        .agg({"InvoiceNo": "nunique", "spend": "sum"})
    )
    np.testing.assert_allclose(
        table[["later_events", "later_spend"]], later.reindex(table.index, fill_value=0)
    )
    for as_of, message in [("2020-01-01", "only begins on 2026-01-01"), ("next week", "is no date")]:
        with pytest.raises(ValueError, match=message):
            prepared(log, per="customer_id", as_of=as_of)
    with pytest.raises(ValueError, match="per"):
        prepared(log, as_of=day)


@pytest.fixture(scope="module")
def segments():
    return whichk.choose_k(orders(), per="customer_id").at(3)


def test_a_later_log_is_summed_up_over_the_models_span(segments):
    log = pd.concat([orders(), orders(seed=1, later=90)], ignore_index=True)
    for as_of in (None, END + pd.Timedelta(days=30), END + pd.Timedelta(days=200)):
        expected = by_hand(log, log.amount, today=as_of, span=segments.model.encoder.events.span)
        np.testing.assert_allclose(segments.model.score(log, as_of=as_of).sample, expected, atol=1e-6)


def test_each_customers_own_history_gives_their_label(segments):
    log = orders()
    assert adjusted_rand_score(KIND, segments.labels) > 0.9
    for customer in range(12):
        assert segments.predict(log[log.customer_id == 7000 + customer]).tolist() == [
            segments.labels[customer]
        ]


def test_a_short_log_is_refused_with_both_spans(segments):
    with pytest.raises(ValueError, match="covers the 31 days to 2027-01-31, but the model sums up 365 days"):
        segments.predict(orders(later=31))
    assert len(segments.predict(orders(later=31), force=True)) == orders(later=31).customer_id.nunique()


def test_moves_are_counted_where_the_log_reaches_back(segments):
    new = orders(seed=1, later=120).assign(customer_id=lambda table: table.customer_id + 75)
    log = pd.concat([orders(), new])
    scored = segments.model.score(log)
    before = [*segments.labels.tolist(), *[None] * (len(scored.labels) - len(KIND))]
    pairs = list(zip(before, scored.labels.tolist(), strict=True))
    assert {(each["from"], each["to"]): each["count"] for each in scored.moves} == {
        pair: pairs.count(pair) for pair in pairs
    }
    assert segments.model.score(orders()).moves is None
    assert segments.model.score(log[log.date > END - pd.Timedelta(days=240)]).moves is None


def test_labels_and_a_saved_model_give_one_row_for_each_customer(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log").mkdir()
    log = invoice_lines()
    log[:900].to_csv("log/a.csv", index=False)
    log[900:].to_csv("log/b.csv", index=False)
    for line in (
        "log --per customer_id --as-of 2026-11-30 -k 3 --labels a.csv --save m.json",
        "predict m.json log --as-of 2026-11-30 --labels b.csv",
        "predict m.json log",
    ):
        with pytest.raises(SystemExit, match="0"):
            main(line.split())
    assert pd.read_csv("a.csv").customer_id.tolist() == list(range(7000, 7150))
    assert pd.read_csv("b.csv").cluster.tolist() == pd.read_csv("a.csv").cluster.tolist()
    assert "moved from" in capsys.readouterr().out


def test_a_log_is_pointed_out_and_a_table_of_customers_is_not():
    log = orders()
    for table in (log, log.assign(customer_id="C" + log.customer_id.astype(str))):
        assert 'per="customer_id"' in whichk.choose_k(table, "chord").notes[0]
    assert "per=" not in " ".join(whichk.choose_k(log.drop_duplicates("customer_id"), "chord").notes)


def test_a_result_for_a_log_can_be_pickled():
    result = whichk.choose_k(orders(), per="customer_id")
    assert (pickle.loads(pickle.dumps(result)).at(2).labels == result.at(2).labels).all()


@pytest.mark.parametrize("spelling", [None, "%d/%m/%Y"])
def test_the_whole_profile_has_each_clusters_median_date(spelling, save):
    table = orders().drop(columns="customer_id")
    result = whichk.choose_k(save(table.to_csv(index=False, date_format=spelling)) if spelling else table).at(
        2
    )
    [line] = [line for line in result.profile_table() if line["column"] == "date"]
    medians = table.date.groupby(result.labels).median().dt.strftime("%Y-%m-%d")
    assert [line[f"cluster {i}"] for i in range(2)] == medians.tolist()
    assert line["all rows"] == f"{table.date.median():%Y-%m-%d}"


TIMES = {
    "months": pd.date_range("2022-01-01", periods=24, freq="MS"),
    "hours": pd.date_range("2022-01-01", periods=24, freq="h").strftime("%d %b %Y %I:%M %p"),
    "steps": np.arange(24),
}


@pytest.mark.parametrize("times", TIMES)
def test_a_panel_is_clustered_by_the_shapes_of_its_series(times, rng, save, tmp_path):
    t, level = np.linspace(-1, 1, 24), rng.lognormal(3, 1, (len(KIND), 1))
    wide = level * (5 + np.array([t, -t, np.cos(np.pi * t)])[KIND] + rng.normal(0, 0.1, (len(KIND), 24)))
    wide[rng.random(wide.shape) < 0.05] = np.nan
    long = (
        pd.DataFrame(wide.round(3), columns=TIMES[times])
        .rename_axis(index="site_id", columns="time")
        .stack()
        .dropna()
    )
    path = save(long.rename("load").reset_index().sample(frac=1, random_state=0).to_csv(index=False))
    result = whichk.choose_k(path, per="site_id")
    np.testing.assert_allclose(result.dataset.sample.features, wide.round(3))
    assert adjusted_rand_score(KIND, result.labels) == 1 and result.is_series
    result.save(tmp_path / "m.json")
    np.testing.assert_array_equal(whichk.load(tmp_path / "m.json").predict(path), result.labels)
    assert whichk.choose_k(path, "chord", per="site_id", columns="load_mean").features == ["load_mean"]


@pytest.mark.parametrize("fold", [str.lower, str.upper])
def test_names_that_a_database_has_folded_to_one_case(fold):
    lines = invoice_lines()
    expected = whichk.choose_k(lines, per="CustomerID")
    found = whichk.choose_k(lines.rename(columns=fold), per="CustomerID")
    assert [each.role for each in found.plan] == [each.role for each in expected.plan]
    assert found.labelled().spend.tolist() == expected.labelled().spend.tolist()


def test_a_few_customers_who_spent_nothing_are_not_the_only_other_cluster():
    rng = np.random.default_rng(0)
    ids = np.repeat(np.arange(4000), rng.geometric(0.55, 4000))
    amounts = np.where(
        np.isin(ids, np.flatnonzero(np.bincount(ids) == 1)[:14]), 0, rng.lognormal(3, 0.5, len(ids))
    )
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(500, size=len(ids)), "D")
    result = whichk.choose_k(
        pd.DataFrame({"customer": ids, "date": days, "amount": amounts.round(2)}), per="customer"
    )
    assert result.geometry == "round" and result.at(result.segments).sizes.min() > 80


def test_a_pattern_overrules_the_defaults_of_the_new_columns(prepared):
    assert (
        "amount_mean" in prepared(orders(), per="customer_id", plan={"*_mean": {"use": "cluster"}}).features
    )
