"""Logs of orders: how well the segments foretell later spend, and ten million lines against pandas.

    python -m benchmarks.logs [--lines N]
    python -m benchmarks.logs --later FOLDER

FOLDER holds retail.csv.gz (Online Retail) and cdnow.csv.gz (CDNOW).
"""

import argparse
import resource
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

import whichk
from benchmarks.timing import duration, print_header, print_row, python, timed

USUAL_SCRIPT = """
import sys
import numpy as np, pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

log = pd.read_csv(sys.argv[1], parse_dates=["date"])
log["spend"] = log.quantity * log.price
figures = {"last": ("date", "max"), "orders": ("invoice", "nunique"), "spend": ("spend", "sum")}
table = log.groupby("customer").agg(**figures)
table["last"] = (table["last"].max() - table["last"]).dt.days
table.assign(cluster=KMeans(4).fit_predict(scale(np.log1p(table)))).to_csv(sys.argv[2])
"""
CUTS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)


def write_log(path, n_lines):
    """Two years of invoices of four lines each, by customers of whom a few order far more than the rest."""
    duckdb.sql(
        f"""COPY (
            SELECT 500000 + invoice AS invoice, 'S' || hash(i) % 4000 AS item,
                1 + hash(i + 1) % 12 AS quantity,
                TIMESTAMP '2025-01-01' + to_seconds((4 * 63e6 * invoice / {n_lines})::BIGINT) AS date,
                round(0.5 + hash(i + 2) % 2000 / 100, 2) AS price, customer,
                ['UK', 'France', 'Germany', 'Spain'][(1 + hash(customer) % 4)::INTEGER] AS country
            FROM (
                SELECT *, (pow(hash(invoice) % 1000000 / 1e6, 2) * {n_lines} * 0.03)::INTEGER AS customer
                FROM (SELECT i, i // 4 AS invoice FROM range({n_lines}) AS lines(i))
            )
        ) TO '{path}'"""
    )


def peak():
    return f"{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000:,.0f} MB"


def race(n_lines):
    print_header("lines", "whichk", "its peak", "pandas and KMeans", "the larger peak", "ratio")
    with TemporaryDirectory() as folder:
        log, out = Path(folder) / "log.csv", Path(folder) / "out.csv"
        write_log(log, n_lines)
        ours, _ = timed(python("-m", "whichk", log, "--per", "customer", "--labels", out), 3, 20)
        own_peak = peak()
        usual, _ = timed(python("-c", USUAL_SCRIPT, log, out), 3, 20)
    print_row([f"{n_lines:,}", duration(ours), own_peak, duration(usual), peak(), f"{usual / ours:.1f}"])


def explained(outcome, labels):
    return outcome.groupby(np.asarray(labels)).transform("mean").var() / outcome.var()


def ratio(path, per, date, cut):
    """R² of the segments on the logarithm of later spend, over that of the usual recipe's four clusters."""
    dates = pd.to_datetime(pd.read_csv(path, usecols=[date], dtype=str)[date])
    result = whichk.choose_k(path, per=per, as_of=dates.min() + cut * (dates.max() - dates.min()))
    table = result.at(result.segments).labelled()
    outcome = np.log1p(table.later_spend.clip(lower=0))
    usual = KMeans(4, n_init=10, random_state=0).fit_predict(
        scale(np.log1p(table[result.features].clip(lower=0)))
    )
    return explained(outcome, table.cluster) / explained(outcome, usual), result.segments


def later(folder):
    print_header("log", *(f"cut at {cut:.0%}" for cut in CUTS), "mean")
    for name, per, date in [("retail", "CustomerID", "InvoiceDate"), ("cdnow", "customer_id", "date")]:
        found = [ratio(folder / f"{name}.csv.gz", per, date, cut) for cut in CUTS]
        mean = np.mean([each for each, _ in found])
        print_row([name, *(f"{each:.2f} (k = {k})" for each, k in found), f"{mean:.2f}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--lines", type=int, default=10_000_000)
    parser.add_argument("--later", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    later(arguments.later) if arguments.later else race(arguments.lines)
