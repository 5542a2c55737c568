"""The plan: what the user gives, its file, and where its labels and weights reach."""

import csv
import dataclasses
import pickle
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import whichk
from tests.prepare.simulated import AGREE, THREE, N, mixed_survey, ratings
from whichk.cli import main
from whichk.prepare.given import plan_rows
from whichk.prepare.plan import ColumnPlan, Plan
from whichk.prepare.plan_file import write_plan


def fields(plan):
    return [{key: value for key, value in each.items() if key != "reason"} for each in plan]


def test_the_plan_has_an_immutable_record_for_each_column():
    table = mixed_survey()
    plan = whichk.choose_k(table).plan
    assert pd.DataFrame(plan).column.tolist() == list(table) == plan.names
    assert (plan["id"].role, plan["id"]["use"], plan[0].column) == ("id", "ignore", "id")
    assert plan["w0"].levels == tuple(AGREE) and plan["w0"].missing == ("Don't know",)
    assert pickle.loads(pickle.dumps(plan)) == plan
    with pytest.raises(dataclasses.FrozenInstanceError):
        plan["id"].use = "cluster"


@pytest.mark.parametrize(
    "options", [{}, {"categories": "use"}, {"log": False, "ignore": "w*"}, {"missing": [3]}]
)
@pytest.mark.parametrize("form", ["file", "records", "frame"])
def test_a_plan_that_is_read_back_gives_the_same_answer(options, form, tmp_path):
    mixed_survey().to_csv(path := tmp_path / "t.csv", index=False)
    first = whichk.choose_k(path, **options)
    first.save_plan(tmp_path / "plan.csv")
    plans = {"file": tmp_path / "plan.csv", "records": first.plan}
    again = whichk.choose_k(path, plan=plans.get(form) or pd.read_csv(plans["file"]).to_dict("records"))
    assert (again.k, again.features, fields(again.plan)) == (first.k, first.features, fields(first.plan))
    np.testing.assert_array_equal(again.at(3).labels, first.at(3).labels)


AWKWARD = [
    "007",
    "1.50",
    "2020-01-02",
    "1-2",
    "MARCH1",
    "TRUE",
    "=1+1",
    "'x",
    "-a",
    "a|b",
    'say "hi"',
    "é;山",
    "1e3",
    "12",
]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_saved_plan_survives_a_spreadsheet(delimiter, tmp_path):
    plan = Plan(
        ColumnPlan(name, "rating", weight=0.5, levels=(name + "x", "b|c", 3), missing=(-9, -8), label=name)
        for name in AWKWARD
    )
    write_plan(plan, tmp_path / "p.csv", [])
    with (tmp_path / "p.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    retyped = [row[0] for row in rows[1:] if not row[0].startswith("'")]
    assert retyped == ["a|b", 'say "hi"', "é;山", "12"]
    with (tmp_path / "p.csv").open("w", encoding="utf-16", newline="") as file:
        changed = {"0.5": "0,5", "no": "FALSE", "rating": "Rating ", "column": "Column"}
        csv.writer(file, delimiter=delimiter).writerows(
            [*([changed.get(c, c) for c in row] for row in rows), [""] * 9]
        )
    assert [{"column": name, **given} for name, given in plan_rows(tmp_path / "p.csv")] == fields(plan)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("spend,catgory,,,,", "no role 'catgory'. Did you mean 'category'"),
        ("spend,,clustre,,,", "no use 'clustre'"),
        ("spend,,,maybe,,", "log must be yes or no"),
        ("spend,,,,0,", "weight must be a number above 0"),
        ("spend,,,,heavy,", "weight must be a number"),
        ("spnd,measure,,,,", "Did you mean 'spend'"),
        ("town,measure,,,,", "does not hold numbers"),
        ("town,rating,,,,", "order of its answers is not known"),
        ("town,rating,,,,Ayr | Bath", "its levels lack Cork"),
        ("town,rating,,,,Ayr | Bath | ayr", "stands twice"),
        ("town,category,cluster,yes,,", "Cannot log 'town'"),
        ("id,id,cluster,,,", "must be ignore"),
        ("spend,ticks,,,,", r"does not hold a tick.* \(-?\d"),
    ],
)
def test_a_wrong_field_is_named_with_its_row(cells, message, save, prepared):
    plan = save(f"column,role,use,log,weight,levels\nw0,,,,2,\n\n{cells}\n", "plan.csv")
    with pytest.raises(ValueError, match=rf"Row 4 of .*plan.csv \({cells.split(',')[0]}\): .*{message}"):
        prepared(mixed_survey(), plan=plan)


def test_what_is_no_plan_is_refused(save, prepared):
    for plan, message in [
        (save("a,b\n1,2\n"), "is no plan"),
        (save("", "empty.csv"), "is no plan"),
        (save(b"PK\x03\x04\0\0\x01\x02" * 50, "p.xlsx"), "p.xlsx"),
        (save("column,colour\nw0,red\n", "odd.csv"), "no field 'colour'"),
        ("nowhere.csv", "Cannot read"),
        ({"w0": "category"}, "must be a dict"),
        (7, "must be a dict by column"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            prepared(mixed_survey(), plan=plan)


def test_a_name_overrules_a_pattern_and_an_option_overrules_both(prepared):
    plan = {"c1": {"role": "measure"}, "c*": {"role": "category", "weight": 2}}
    dataset = prepared(mixed_survey(), plan=plan, ignore="c2")
    found = [(dataset.plan[name].role, dataset.plan[name].use) for name in ("c0", "c1", "c2")]
    assert found == [("category", "cluster"), ("measure", "cluster"), ("category", "profile")]
    assert dataset.choices.required == {"c0", "c1"}


def test_a_code_that_is_deleted_from_a_saved_plan_is_a_value(prepared):
    table = mixed_survey()
    assert prepared(table).plan["c0"].missing == (99,)
    dataset = prepared(table, plan=[{"column": "c0", "role": "measure", "use": "cluster", "missing": ""}])
    assert np.nanmax(dataset.sample.features[:, dataset.features.index("c0")]) == 99


def test_nominal_codes_may_be_renumbered(rng):
    own = rng.integers(4, size=(3, 8))[THREE]
    codes = pd.DataFrame(
        1 + np.where(rng.random((N, 8)) < 0.7, own, rng.integers(4, size=(N, 8)))
    ).add_prefix("Q")
    one, other = (
        whichk.choose_k(each, plan={"Q*": {"role": "category"}})
        for each in (codes, codes.replace({1: 3, 3: 1}))
    )
    assert one.k == 3 and one.geometry == "classes"
    np.testing.assert_array_equal(one.labels, other.labels)


@pytest.mark.parametrize("coded", [False, True])
def test_a_rating_may_be_given_its_own_order(coded, prepared, tmp_path):
    table = ratings()
    order = np.array([4, 1, 5, 2, 3] if coded else ["XS", "S", "M", "L", "XL"])
    shuffled = table.assign(q0=order[table.q0 - 1])
    plan = {"q0": {"levels": order.tolist()}}
    np.testing.assert_array_equal(prepared(shuffled, plan=plan).sample.features, table)
    result = whichk.choose_k(shuffled, plan=plan)
    result.save(tmp_path / "m.json")
    shuffled.to_csv(tmp_path / "t.csv", index=False)
    for data in (shuffled, tmp_path / "t.csv"):
        np.testing.assert_array_equal(whichk.load(tmp_path / "m.json").predict(data), result.labels)
    np.testing.assert_array_equal(
        duckdb.connect().register("t", shuffled).sql(result.to_sql("t")).df().cluster, result.labels
    )


def test_words_given_for_codes_are_their_key():
    result = whichk.choose_k(ratings(), plan={"q*": {"levels": AGREE.tolist()}})
    assert all("gree" in cluster.phrase for cluster in result.profile())
    np.testing.assert_array_equal(result.labels, whichk.choose_k(ratings()).labels)


def test_a_weight_is_a_factor_after_scaling(prepared):
    table, names = mixed_survey(), ["spend", "w0", "town"]
    plain, heavy = (
        prepared(table, columns=names, plan=plan)
        for plan in (None, {"spend": {"weight": 3}, "town": {"weight": 0.5}})
    )
    rows = [each.parts.sources[0].encoded for each in (plain, heavy)]
    np.testing.assert_allclose(rows[1], rows[0] * [3, 1, 0.5, 0.5, 0.5])
    np.testing.assert_allclose(heavy.encoder.restore(rows[1])[:, 0], table.spend)


@pytest.mark.parametrize("geometry", ["auto", "round"])
def test_every_kind_of_question_reaches_the_model_and_the_query(geometry, tmp_path):
    table = mixed_survey()
    plan = {"spend": {"weight": 0.5}, "town": {"weight": 2}, "Pets - *": {"weight": 0.7}}
    result = whichk.choose_k(table, categories="use", plan=plan, geometry=geometry).at(3)
    assert {each.form for each in result.model.encoder.questions} == {"column", "one_hot", "boxes", "listed"}
    assert adjusted_rand_score(THREE, result.labels) > 0.9 and result.centers.shape == (
        3,
        len(result.model.features),
    )
    result.save(tmp_path / "m.json")
    table.to_csv(tmp_path / "t.csv", index=False)
    for data in (table, tmp_path / "t.csv"):
        np.testing.assert_array_equal(whichk.load(tmp_path / "m.json").predict(data), result.labels)
    lite, query = sqlite3.connect(":memory:"), result.to_sql("t")
    table.to_sql("t", lite, index=False)
    for found in (duckdb.connect().register("t", table).sql(query).df(), pd.read_sql(query, lite)):
        np.testing.assert_array_equal(found.cluster, result.labels)


def test_labels_and_a_ratings_words_reach_every_view(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ratings().iloc[:, :3].map(lambda value: AGREE[value - 1]).to_csv("t.csv", index=False)
    (tmp_path / "plan.csv").write_text("column,label\nq0,Fair prices\nq1,Kind staff\nq2,Kind staff\n")
    with pytest.raises(SystemExit, match="0"):
        main(
            [
                "t.csv",
                "--plan",
                "plan.csv",
                "--save-plan",
                "plan.csv",
                "--profile",
                "p.csv",
                "--report",
                "r.html",
                "--plot",
                "p.svg",
            ]
        )
    screen = capsys.readouterr().out
    assert (
        "Fair prices: " in screen and "Kind staff (q1)" in screen and "gree" in screen and "q0" not in screen
    )
    assert pd.read_csv("plan.csv").label.tolist() == ["Fair prices", "Kind staff", "Kind staff"]
    profile = pd.read_csv("p.csv").query("column == 'q0'")
    assert set(profile.label) == {"Fair prices"}
    assert profile.figure.tolist() == [
        "mean",
        "median",
        *(f"{i} = {text}" for i, text in enumerate(AGREE, 1)),
    ]
    page = (tmp_path / "r.html").read_text()
    assert ">Fair prices</span>" in page and ">5 = Strongly agree<" in page
    assert "--plan plan.csv" in page


def test_a_list_that_is_clustered_as_a_vector_has_one_record(rng, tmp_path):
    vectors = rng.normal(size=(N, 20)) + 8 * np.eye(20)[THREE]
    table = pd.DataFrame({"vector": list(vectors), "age": rng.normal(40, 9, N)})
    result = whichk.choose_k(table)
    assert [(each.column, each.role, each.use) for each in result.plan] == [
        ("vector", "vector", "cluster"),
        ("age", "measure", "profile"),
    ]
    result.save_plan(tmp_path / "plan.csv")
    np.testing.assert_array_equal(whichk.choose_k(table, plan=tmp_path / "plan.csv").labels, result.labels)


def test_an_array_has_a_plan_too(rng):
    X = rng.lognormal(size=(200, 2))
    assert [(each.column, each.log) for each in whichk.choose_k(X, "chord", log="x1").plan] == [
        ("x0", False),
        ("x1", True),
    ]
    result = whichk.choose_k(X, "chord", plan={"x1": {"use": "ignore"}})
    assert result.features == ["x0"] and not result.standardised
