"""A log is summed up inside its query, in all three databases."""

import numpy as np
import pandas as pd
import pytest

import whichk
from tests.describe.test_sql import TABLE, run  # noqa: F401
from tests.prepare.simulated import invoice_lines, orders


def logs():
    lines = invoice_lines()
    total = (lines.Quantity * lines.UnitPrice).groupby(lines.InvoiceNo).transform("sum").round(2)
    gappy = orders().assign(amount=lambda log: log.amount.mask(log.index % 50 == 0))
    gappy.loc[5, "date"], gappy.loc[9, "date"] = pd.Timestamp("2062-02-28"), pd.NaT
    return {"lines": lines, "totals": lines.assign(Total=total), "orders": gappy}


@pytest.mark.parametrize("as_of", [None, "2026-12-15", "2028-03-01"])
@pytest.mark.parametrize(
    ("kind", "spelling"), [("lines", "%Y-%m-%d %H:%M"), ("totals", "%Y%m%d"), ("orders", "%Y/%m/%d")]
)
def test_the_query_gives_the_labels_of_predict(kind, spelling, as_of, run):  # noqa: F811
    log = logs()[kind]
    model = whichk.choose_k(log[log.date < "2026-11-01"], "chord", per="customer_id").at(5).model
    scored = model.score(log, as_of=as_of, force=True)
    found = run(log.assign(date=log.date.dt.strftime(spelling)), model.to_sql(TABLE, as_of=as_of))
    found = found.sort_values("customer_id")
    np.testing.assert_allclose(found[model.features].astype(float), scored.sample, atol=1e-5)
    np.testing.assert_array_equal(found.cluster, scored.labels)


def test_a_date_in_another_order_gives_no_label(run):  # noqa: F811
    log = orders()
    model = whichk.choose_k(log, "chord", per="customer_id").at(3).model
    dates = log.date.dt.strftime("%Y-%m-%d").mask(log.customer_id == 7003, log.date.dt.strftime("%d/%m/%Y"))
    found = run(log.assign(date=dates), model.to_sql(TABLE))
    assert found.customer_id[found.cluster < 0].tolist() == [7003]
