"""Each query runs in all three databases, and must give the labels of `predict`."""

import json
import os
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_moons
from sklearn.mixture import GaussianMixture

import whichk

TABLE = 'my "rows"; --'


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@pytest.fixture(params=["duckdb", "sqlite", "postgresql"])
def run(request):
    """A function that loads a frame as TABLE, runs a query, and gives its rows as a frame."""
    if request.param == "postgresql":
        if "WHICHK_TEST_POSTGRES" not in os.environ:
            pytest.skip("needs a PostgreSQL: set WHICHK_TEST_POSTGRES to its connection string")
        import psycopg2

        connection = psycopg2.connect(os.environ["WHICHK_TEST_POSTGRES"])
    else:
        connection = duckdb.connect() if request.param == "duckdb" else sqlite3.connect(":memory:")
    types = {"f": "DOUBLE PRECISION", "i": "INTEGER", "b": "BOOLEAN"}

    def run(frame, query, kinds=None):
        cursor, mark = connection.cursor(), "%s" if request.param == "postgresql" else "?"
        kinds = {name: types.get(frame[name].dtype.kind, "TEXT") for name in frame} | (kinds or {})
        columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in kinds.items())
        cursor.execute(f"CREATE TEMPORARY TABLE {quoted(TABLE)} ({columns})")
        line = f"({', '.join([mark] * frame.shape[1])})"
        cells = frame.astype(object).where(frame.notna(), None).to_numpy().ravel().tolist()
        cursor.execute(f"INSERT INTO {quoted(TABLE)} VALUES {', '.join([line] * len(frame))}", cells)
        cursor.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[each[0] for each in cursor.description])

    yield run
    connection.close()


def with_gaps(frame, columns):
    """One or two gaps in some rows, and a last row of nothing but gaps."""
    frame = frame.copy()
    for start, name in enumerate(columns):
        frame.loc[frame.index[start :: 4 + start], name] = None
    frame.loc[len(frame)] = None
    return frame


def assert_same(run, result, frame, kinds=None):
    # PostgreSQL may store a short row in an earlier page.
    found = run(frame.assign(row=range(len(frame))), result.to_sql(TABLE), kinds).sort_values("row")
    assert list(found) == [*frame, "row", "cluster"]
    assert found.cluster.tolist() == result.predict(frame, force=True).tolist()
    assert found.cluster.nunique() > 1


@pytest.mark.parametrize("geometry", ["round", "stretched", "connected"])
@pytest.mark.parametrize("categories", ["profile", "use"])
def test_gaps_logarithms_and_odd_names(run, customers, geometry, categories):
    table = customers.rename(columns={"age": 'it\'s "age"; --', "visits": "cluster_1"})
    table.loc[::50, "cluster_1"] = -999
    result = whichk.choose_k(table, geometry=geometry, categories=categories, log=["spend"], missing=[-999])
    new = table.assign(spend=table.spend.sample(frac=1, random_state=0).to_numpy() - 15)
    new = with_gaps(new[new.cluster_1 > 0].reset_index(drop=True), ["spend", 'it\'s "age"; --'])
    assert_same(run, result.at(5), new)


def test_codes_for_no_answer_are_gaps(run, customers):
    customers.loc[::9, "age"] = -999
    assert_same(run, whichk.choose_k(customers, geometry="round", missing=[-999]).at(6), customers)


def test_crossing_ellipses_and_moons(run):
    random = np.random.default_rng(0)
    lines = np.vstack([random.normal(size=(250, 2)) * [5, 0.2], random.normal(size=(250, 2)) * [0.2, 5]])
    both = pd.DataFrame(
        np.vstack([lines, 4 * make_moons(500, noise=0.05, random_state=0)[0] + 30]), columns=["a", "b"]
    )
    assert_same(run, whichk.choose_k(both).at(4), with_gaps(both, ["a", "b"]))


def test_latent_classes_of_words_flags_and_ratings(run):
    random, group = np.random.default_rng(1), np.arange(450) % 3

    def answers(*levels):
        return np.array(levels)[np.where(random.random(450) < 0.8, group, random.integers(0, 3, 450))]

    table = pd.DataFrame(
        {
            "town": answers("Århus", "O'Hare", "Évora"),
            "pet": answers("cat", "dog", "fish"),
            "car": answers("yes", "no", "no"),
            "member": answers(True, True, False),
            "colour": answers("red", "green", "blue"),
        }
    )
    table.loc[:2, "pet"] = ["newt", "yak", "emu"]
    result = whichk.choose_k(table)
    assert result.geometry == "classes"
    new = table.assign(town=table.town.str.upper(), pet=" " + table.pet)
    new.loc[::7, "pet"], new.loc[::5, "colour"], new.loc[::11, "town"] = "llama", None, "N/A"
    assert_same(run, result, new)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_angles(run, metric):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 5)), columns=list("abcde"))
    result = whichk.choose_k(table, metric=metric, geometry="round").at(4)
    assert_same(run, result, with_gaps(table, ["a", "c"]))


def test_places_on_the_globe(run):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"lat": random.uniform(-60, 60, 200), "lon": random.uniform(-180, 180, 200)})
    assert_same(run, whichk.choose_k(table, geometry="round").at(5), table)


def test_a_saved_model_with_names_and_merged_clusters(run, customers, tmp_path):
    result = whichk.choose_k(customers, min_share=0.3).named(["it's; --", 'back\\slash "x"'])
    result.save(tmp_path / "model.json")
    assert "edits" in json.loads((tmp_path / "model.json").read_text())
    found = run(customers, whichk.load(tmp_path / "model.json").to_sql(TABLE))
    assert found.cluster.tolist() == result.labels.tolist()
    assert found.cluster_name.tolist() == result.labelled().cluster_name.tolist()


def test_duckdb_keeps_the_order_of_a_large_table(customers):
    result, rows = whichk.choose_k(customers), customers.sample(150_000, replace=True, random_state=0)
    rows = rows.assign(age=rows.age + np.linspace(0, 5, len(rows)))
    assert (duckdb.sql(result.to_sql("rows")).df().cluster == result.predict(rows)).all()


def test_what_sql_cannot_say_is_refused(customers):
    numbers = customers[["age", "visits", "spend"]]
    with pytest.raises(ValueError, match="estimator"):
        whichk.choose_k(numbers, "bic", k_max=3, estimator=GaussianMixture()).at(2).to_sql("t")
    with pytest.raises(ValueError, match="at most 300"):
        whichk.choose_k(sparse.random(60, 500, 0.1, random_state=0), k_max=3).at(2).to_sql("t")
    with pytest.raises(ValueError, match="45 columns"):
        wide = np.random.default_rng(0).normal(size=(200, 45))
        whichk.choose_k(wide, geometry="stretched").at(2).to_sql("t")
    with pytest.raises(ValueError, match="table's name"):
        whichk.choose_k(numbers).to_sql("")


LEVELS = [
    ["İstanbul", "İzmir", "Izmir"],
    ["ΒΟΛΟΣ", "ΠΥΡΓΟΣ", "ΑΘΗΝΑ"],
    ["Ростов-на-Дону", "пос. Южный", "Тула"],
    ["north\u00a0", "south\t", "\u3000west"],
    ["Straße", "ÆRØ", "O'Hare 100%"],
    ["東京", "大阪", "18-29"],
]
AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
STORED = ["DECIMAL(9, 2)", "DOUBLE PRECISION", "REAL", "INTEGER"]


def generated(seed, n=240):
    """A table of each kind of column, the same rows with new oddities, and a type for some of the columns."""
    rng = np.random.default_rng(seed)

    def noisy(count=3):
        return np.where(rng.random(n) < 0.7, np.arange(n) % 3 * (count - 1) // 2, rng.integers(count, size=n))

    def odd(values, *others):
        return [rng.choice(np.array(others, object)) if rng.random() < 0.1 else value for value in values]

    towns, options = LEVELS[seed % len(LEVELS)], np.array(["Tennis", "Échecs", "Jazz, live"])
    table = pd.DataFrame(
        {
            "spend": rng.lognormal(2 + noisy(), 0.5).round(2),
            "town": np.array(towns)[noisy()],
            "member": noisy(2),
            "insured": np.array(["No", "Yes"])[noisy(2)],
            "active": noisy(2) == 1,
            "region": 10 * noisy() + 10,
            "hobbies": [
                ";".join(options[row]) for row in rng.random((n, 3)) < 0.2 + 0.6 * np.eye(3)[noisy()]
            ],
            **{f"q{j}": np.array(AGREE)[noisy(5)] for j in range(2)},
            **{f"r{j}": noisy(5) + 1 for j in range(3)},
        }
    )
    cased = [form(town) for town in towns for form in (str.lower, str.upper, " {} ".format)]
    new = table.assign(
        spend=np.array(odd(table.spend, np.inf, -np.inf, 1e200, np.nan, -3), float),
        town=odd(table.town, *cased, "Ayr", "n/a", "", None),
        insured=odd(table.insured, "YES", "n", "true", "1", "maybe", None),
        region=odd(table.region, 77),
        hobbies=odd(table.hobbies, "tennis ; Échecs", "Golf", None),
        q0=odd(table.q0, "AGREE ", "Don't know", "4", "4.0", None),
        r0=odd(table.r0, 99, -9, 0),
    )
    kinds = {name: rng.choice(STORED) for name in ("member", "region", "r0", "r1")}
    return table, new, kinds


@pytest.mark.parametrize("seed", range(12))
def test_generated_tables(run, seed):
    table, new, kinds = generated(seed)
    columns = [name for name in table if seed % 4 or name not in ("spend", "r0", "r1", "r2", "q0", "q1")]
    geometry = "round" if seed % 4 else "auto"
    result = whichk.choose_k(table, columns=columns, geometry=geometry, k_max=8).at(8 if seed % 4 else 4)
    assert_same(run, result, new, kinds)


def test_the_widest_model_with_every_step(run):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(rng.normal(3, 1, (3, 300))[np.arange(30) % 3], 0.3)).add_prefix("m")
    table.iloc[0, 0] = -999
    options = {"log": list(table), "missing": [-999], "scale": "standard", "plan": {"m1": {"weight": 2}}}
    result = whichk.choose_k(table, "silhouette", k_max=3, metric="correlation", **options).at(3)
    assert_same(run, result, table)


@pytest.mark.parametrize("geometry", ["round", "stretched", "connected"])
def test_edited_clusters(run, customers, geometry):
    edited = whichk.choose_k(customers, geometry=geometry).at(3).divided(0, 2).merged(1, 3).divided(1, 3)
    assert_same(run, edited, with_gaps(customers[:120], ["age", "spend"]))
