"""From the shell to a labels file, against pandas, a KMeans loop and kneed, each in a fresh process.

    python -m benchmarks.real_files [FILE_OR_FOLDER ...] [--min-rows N] [--report]

A folder gives its delimited tables. With no path, the tables are simulated: mixed, skewed, gappy and wide.
"""

import argparse
import csv
import gzip
import json
import re
from itertools import islice
from pathlib import Path
from statistics import geometric_mean, mode
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.timing import duration, print_header, print_row, python, timed

# The peer is told how to read the file, makes one start for each k, and drops text of over 100 levels.
PEER = """
import json, sys
import pandas as pd
from kneed import KneeLocator
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

table = pd.read_csv(sys.argv[1], na_values="?", **json.loads(sys.argv[3]))
numbers = table.select_dtypes("number").dropna(axis=1, how="all")
levels = [name for name in table.select_dtypes(exclude="number") if table[name].nunique() <= 100]
encoded = pd.get_dummies(numbers.fillna(numbers.median()).join(table[levels]), columns=levels)
X = StandardScaler().fit_transform(encoded)
fits = {k: KMeans(k, n_init=1, random_state=0).fit(X) for k in range(1, min(20, len(X)) + 1)}
inertia = [fit.inertia_ for fit in fits.values()]
k = KneeLocator(list(fits), inertia, curve="convex", direction="decreasing").elbow or 1
table.assign(cluster=fits[k].labels_).to_csv(sys.argv[2], index=False)
"""
SIMULATED = {  # rows, measures, ratings, categories, groups
    "patients": (1_600, 11, 1, 0, 1),
    "houses": (2_930, 24, 10, 40, 4),
    "survey": (6_000, 1, 45, 12, 3),
    "customers": (20_000, 12, 2, 6, 5),
    "prices": (54_000, 7, 0, 3, 1),
    "trips": (337_000, 12, 0, 4, 6),
}
_DELIMITERS = ";\t,"
_TABLE = re.compile(r"\.(csv|tsv|txt|data)(\.gz)?$")


def simulated(n_rows, n_measures, n_ratings, n_categories, n_groups):
    """Overlapping groups of unequal size in four hidden traits, on which each column depends a little."""
    rng = np.random.default_rng(n_rows)
    groups = rng.choice(n_groups, n_rows, p=rng.dirichlet(np.full(n_groups, 4)))
    traits = rng.normal(0, 1.5, (n_groups, 4))[groups] + rng.normal(size=(n_rows, 4))

    def score():
        values = traits @ (rng.normal(size=4) * (rng.random(4) < 0.6)) + rng.normal(size=n_rows)
        return (values - values.mean()) / values.std()

    def measure(number):
        if number % 3 == 0:
            return (50 + 10 * score()).round(1)
        amounts = np.exp(5 + score()).round(2)
        return amounts if number % 3 == 1 else np.where(score() > 0.5, amounts.round(), 0)

    def category():
        shares = rng.dirichlet(np.full(rng.choice([2, 3, 4, 6, 9, 25]), 0.7))
        codes = np.searchsorted(shares.cumsum()[:-1], score().argsort().argsort() / n_rows)
        return np.array([f"type {chr(65 + each)}" for each in range(len(shares))])[codes]

    columns = [measure(each) for each in range(n_measures)]
    columns += [(3 + 1.2 * score()).round().clip(1, 5) for _ in range(n_ratings)]
    columns += [category() for _ in range(n_categories)]
    names = ["".join(rng.choice(list("bcdfghklmnprstvz"), 7)) for _ in columns]
    table = pd.DataFrame(dict(zip(names, columns, strict=True))).convert_dtypes()
    return table.mask(rng.random(table.shape) < rng.choice([0, 0, 0, 0.01, 0.15], len(columns)))


def write_simulated(folder):
    for name, shape in SIMULATED.items():
        simulated(*shape).to_csv(folder / f"{name}.csv", index_label="id")
    return folder


def tables_in(paths, min_rows):
    found = [path for path in paths if not path.is_dir()]
    for folder in filter(Path.is_dir, paths):
        found += [each for each in sorted(folder.iterdir()) if _TABLE.search(each.name) and is_a_table(each)]
    return [path for path in found if len(head(path, min_rows + 1)) > min_rows]


def head(path, n_lines=20):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="latin-1") as file:
        return list(islice(file, n_lines))


def widths(path, delimiter):
    return [len(row) for row in csv.reader(head(path), delimiter=delimiter)]


def is_a_table(path):
    """Lists of texts or of other files, which have a column or two, are not."""
    return max(mode(widths(path, each)) for each in _DELIMITERS) > 2


def reading(path):
    """What someone who had looked at the file would tell pandas."""
    delimiter = max(_DELIMITERS, key=lambda each: mode(widths(path, each)))
    fields, last = widths(path, delimiter), head(path)[-1]
    return {
        "sep": r"\s+" if delimiter == "\t" and path.suffix == ".txt" else delimiter,
        "skiprows": fields.index(mode(fields)),
        "decimal": "," if delimiter == ";" and re.search(r"\d,\d", last) else ".",
    }


def race(path, folder, with_report):
    """The shape of the table, and the seconds of whichk, of the peer, and perhaps of whichk with a report."""
    ours, theirs = folder / "ours.csv", folder / "theirs.csv"
    commands = [
        python("-m", "whichk", path, "--labels", ours),
        python("-c", PEER, path, theirs, json.dumps(reading(path))),
    ]
    if with_report:
        commands.append(python("-m", "whichk", path, "--labels", ours, "--report", folder / "report.html"))
    commands[-1 if with_report else 0]()  # compiles any kernel that this table is the first to need
    seconds = [timed(command, runs=3)[0] for command in commands]
    n_rows, n_columns = pd.read_csv(theirs, low_memory=False).shape
    return f"{n_rows:,}×{n_columns - 1}", seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="*", type=Path, metavar="FILE_OR_FOLDER")
    parser.add_argument("--min-rows", type=int, default=0, metavar="N", help="leave out smaller tables")
    parser.add_argument("--report", action="store_true", help="also time a run with --report")
    arguments = parser.parse_args()
    titles = ["table", "size", "whichk", "pandas, KMeans and kneed", "ratio"]
    print_header(*titles, *(["with a report", "times as long"] if arguments.report else []))
    ratios = {}
    with TemporaryDirectory() as scratch, TemporaryDirectory() as inputs:
        for path in tables_in(arguments.paths or [write_simulated(Path(inputs))], arguments.min_rows):
            shape, (ours, peer, *reported) = race(path, Path(scratch), arguments.report)
            ratios[path] = peer / ours
            cells = [path.name, shape, duration(ours), duration(peer), f"{peer / ours:.1f}"]
            for seconds in reported:
                cells += [duration(seconds), f"{seconds / ours:.1f}"]
            print_row(cells)
    worst = min(ratios, key=ratios.get)
    print(
        f"\nGeometric mean {geometric_mean(ratios.values()):.2f}; worst {ratios[worst]:.2f} ({worst.name})."
    )


if __name__ == "__main__":
    main()
