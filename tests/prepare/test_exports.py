"""Surveys as their platforms export them, and as statistical packages declare them."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from sklearn.metrics import adjusted_rand_score

import whichk
from tests.prepare.simulated import AGREE, HOBBIES, THREE, N, mixed_survey, ratings, ticks
from whichk.prepare.roles.scales import in_order


def values(dataset):
    return dataset.encoder.blanked(dataset.sample.features)


def levels(dataset):
    return dataset.encoder.level_codes(dataset.sample.features)


@pytest.mark.parametrize("seed", range(8))
def test_the_order_of_the_columns_changes_nothing_in_the_plan(seed, save, prepared):
    random, table = np.random.default_rng(seed), mixed_survey(seed)
    table = table.assign(cents=100 * table.spend, again=table.spend, region=random.integers(1, 5, N))
    table = table.join(pd.get_dummies(random.choice(["red", "green", "blue", "pink"], N)))
    plans = [
        {each.column: each for each in prepared(save(table[order].to_csv(index=False))).plan}
        for order in (list(table), list(table)[::-1], random.permutation(list(table)))
    ]
    assert plans[0] == plans[1] == plans[2]


@pytest.mark.parametrize("seed", range(6))
def test_one_survey_gives_one_answer_in_every_form(seed, tmp_path):
    random = np.random.default_rng(seed)
    codes = ratings(seed).mask(random.random((N, 9)) < 0.06, 6)
    codes["way"], codes["member"] = random.integers(1, 5, N), random.integers(1, 3, N)
    keys = dict.fromkeys(codes, (*AGREE.tolist(), ["Don't know", "Refused"][seed % 2]))
    keys |= {"way": ["Bus", "Car", "Bike", "Walk"], "member": ["Yes", "No"]}
    words = pd.DataFrame({name: np.array(keys[name])[codes[name] - 1] for name in codes})
    words.to_csv(tmp_path / "t.csv", index=False)
    # Codes may run either way, or in no order.
    numbers = [[1, 2, 3, 4, 5, 8], [5, 4, 3, 2, 1, 0], [2, 1, 5, 3, 4, 6]][seed % 3]
    own = dict.fromkeys(codes, numbers) | {"way": [1, 2, 3, 4], "member": [1, 2]}
    coded = pd.DataFrame({name: np.array(own[name])[codes[name] - 1] for name in codes})
    labels = {name: dict(zip(own[name], keys[name], strict=True)) for name in codes}
    pyreadstat.write_sav(coded, str(tmp_path / "t.sav"), variable_value_labels=labels)
    pyreadstat.write_dta(coded, str(tmp_path / "t.dta"), variable_value_labels=labels)
    ordered = pd.DataFrame({n: pd.Categorical(words[n], keys[n], ordered=n.startswith("q")) for n in words})
    ordered.to_parquet(tmp_path / "t.parquet")
    forms = [*(tmp_path / f"t.{suffix}" for suffix in ("csv", "sav", "dta", "parquet")), ordered]
    first, *others = map(whichk.choose_k, forms)
    assert first.k == 3 and adjusted_rand_score(THREE, first.labels) > 0.95
    for each in others:
        assert [(r.role, r.use) for r in each.plan] == [(r.role, r.use) for r in first.plan]
        assert (each.k, each.verdict, adjusted_rand_score(first.labels, each.labels)) == (3, first.verdict, 1)
        assert {cluster.phrase for cluster in each.profile()} == {
            cluster.phrase for cluster in first.profile()
        }
    for data in (coded, words):
        np.testing.assert_array_equal(others[0].predict(data), others[0].labels)


BOXES = {
    "the option": lambda ticked: np.where(ticked, HOBBIES, ""),
    "a cross": lambda ticked: np.where(ticked, "X", ""),
    "a one": lambda ticked: np.where(ticked, "1", ""),
    "its number": lambda ticked: np.where(ticked, np.arange(1, 10).astype(str), ""),
    "seen but not ticked": lambda ticked: np.where(ticked, HOBBIES, "-99"),
}


@pytest.mark.parametrize("heading", ["Hobbies - {}", "Hobbies [{}]", "Q7_{}"])
@pytest.mark.parametrize("form", BOXES)
def test_a_box_is_a_flag(form, heading, save, prepared):
    table = pd.DataFrame(BOXES[form](ticks()), columns=[heading.format(each) for each in HOBBIES])
    dataset = prepared(save(table.assign(id=range(N)).to_csv(index=False)))
    np.testing.assert_array_equal(levels(dataset), ticks())


@pytest.mark.parametrize(
    "join", [", ".join, ",".join, "|".join, lambda own: "".join(f"{each};" for each in own)]
)
@pytest.mark.parametrize("saved", [False, True])
def test_several_ticks_in_one_cell_are_flags(join, saved, save, prepared):
    cells = [join(HOBBIES[row]) for row in ticks()]
    cells[7] += ", my own words" if "," in join("ab") else "|my own words"
    table = pd.DataFrame({"id": range(N), "hobbies": cells})
    dataset = prepared(save(table.to_csv(index=False)) if saved else table)
    assert dataset.plan["hobbies"].levels == tuple(sorted(HOBBIES))
    np.testing.assert_array_equal(levels(dataset), ticks()[:, np.argsort(HOBBIES)])


def test_the_numbers_of_options_in_one_cell_are_flags(save, prepared):
    table = pd.DataFrame(
        {"id": range(N), "Q5": [",".join(map(str, 1 + np.flatnonzero(row))) for row in ticks()]}
    )
    np.testing.assert_array_equal(levels(prepared(save(table.to_csv(index=False)))), ticks())


@pytest.mark.parametrize(
    "pool",
    [
        [
            f"{town}, {land}"
            for town in ("Paris", "York", "Athens", "Perth")
            for land in ("Texas", "Ohio", "Maine")
        ],
        ["No", "Yes, often", "Yes, at times", "Yes, once"],
        ["$0 to $9,999", "$10,000 to $24,999", "$25,000 or more"],
    ],
)
def test_a_comma_does_not_make_ticks(pool, prepared, rng):
    assert prepared(ratings().assign(city=rng.choice(pool, N))).plan["city"].role == "category"


def test_boxes_that_were_never_seen_are_gaps_and_boxes_that_were_declined_are_not(prepared):
    table, boxes = mixed_survey(), ["Pets - Cat", "Pets - Dog", "Pets - Fish"]
    unticked = table[boxes].isna().all(axis=1)
    np.testing.assert_array_equal((levels(prepared(table, columns=boxes)) < 0).all(axis=1), unticked)
    assert (levels(prepared(table.drop(columns="town"), columns=boxes)) >= 0).all()
    assert (levels(prepared(table, columns=[*boxes[:2], "spend"])) >= 0).all()


@pytest.mark.parametrize(
    "options", [{"prefix": "area"}, {"prefix": "area", "drop_first": True}, {}, {"dtype": int}]
)
def test_one_hot_columns_are_one_category(options, save, prepared, rng):
    area = pd.Series(rng.choice(["north", "south", "west", "far_east"], N, p=[0.3, 0.3, 0.2, 0.2]))
    table = pd.get_dummies(area, **options).assign(
        area_owner=rng.random(N) < 0.5, has_car=rng.random(N) < 0.5
    )
    for data in (table, save(table.to_csv(index=False))):
        dataset = prepared(data)
        assert [each.form for each in dataset.encoder.questions] == ["one_hot", "column", "column"]
        assert adjusted_rand_score(area, levels(dataset)[:, 0]) == 1


def test_a_level_of_those_who_skipped_is_a_gap_and_that_of_a_bloc_is_not(prepared, rng):
    online = rng.random(N) < 0.7
    skipped = {name: np.where(online, rng.choice(["Yes", "No"], N), "No internet") for name in ("tv", "vpn")}
    blocs = dict.fromkeys(["bill_a", "bill_b", "bill_c"], np.array(["for", "against", "absent"])[THREE])
    plan = prepared(pd.DataFrame(skipped | blocs)).plan
    assert [each.missing for each in plan] == [("No internet",)] * 2 + [()] * 3


@pytest.mark.parametrize("heading", ["The town has [thing {}]", "Q1[{}]"])
def test_a_grid_of_questions_is_no_vector(heading, prepared):
    grid = ratings(questions=18).rename(columns=lambda name: heading.format(1 + int(name[1:])))
    table = grid.assign(age=np.arange(N) * 7 % 60, comment=[f"what I think is {i}" for i in range(N)])
    dataset = prepared(table)
    assert dataset.features == list(table)[:-1] and not dataset.described.vector
    assert prepared(table, columns=heading.format("*")).features == list(grid)


@pytest.mark.parametrize(
    "own",
    [
        ["ResponseId", "Duration (in seconds)", "LocationLatitude", "LocationLongitude", "Q3_Page Submit"],
        ["Respondent ID", "Collector ID"],
        ["lastpage", "startlanguage", "seed", "interviewtime", "groupTime12"],
    ],
)
def test_a_platforms_own_columns_are_not_clustered(own, prepared, rng):
    table = ratings().assign(**{name: rng.lognormal(2, 0.5, N).round(2) for name in own})
    dataset = prepared(table)
    assert dataset.features == list(ratings())
    assert not any(name.startswith("Location") for name in dataset.described.measures)


def test_the_same_names_elsewhere_are_measures(prepared, rng):
    table = pd.DataFrame(
        {name: rng.uniform(1, 80, N) for name in ("Progress", "Duration (in seconds)", "seed")}
    )
    assert prepared(table).left_out == {}


@pytest.mark.parametrize(
    "heading", ["brand", "I trust the brand", "I fly first class", "I like my manager", "my id"]
)
@pytest.mark.parametrize(
    "answers", [np.arange(1, 6), AGREE, np.array(["Bus", "Car", "Bike", "Walk", "Tram"])]
)
def test_no_heading_parts_a_column_from_its_siblings(heading, answers, prepared):
    table = ratings().map(lambda value: answers[value - 1]).rename(columns={"q0": heading})
    assert len({(each.role, each.use) for each in prepared(table).plan}) == 1


@pytest.mark.parametrize("chosen", [[2, 3, 4, 5], [4, 5], [1, 2, 4, 5], [1, 2, 3, 4]])
@pytest.mark.parametrize("code", [99, -1, 9])
def test_a_code_is_a_gap_whichever_answers_were_chosen(chosen, code, prepared, rng):
    table = ratings().assign(q0=rng.choice(chosen, N))
    masked = rng.random(table.shape) < 0.05
    np.testing.assert_array_equal(values(prepared(table.mask(masked, code))), table.mask(masked))


def test_three_codes_among_longer_scales_are_choices_even_if_the_last_is_rare(prepared, rng):
    table = ratings().assign(vote=rng.choice([1, 2, 3], N, p=[0.4, 0.5, 0.1]))
    assert prepared(table).plan["vote"].role == "category"


def test_the_codes_of_a_survey_hold_for_a_question_with_its_own_scale(prepared, rng):
    table = ratings().assign(
        nps=rng.integers(11, size=N), vote=rng.integers(1, 4, N), box=rng.choice([-1, 1], N)
    )
    masked = (rng.random(table.shape) < 0.05) & (table.columns != "box")
    plan = prepared(table.mask(masked, -1)).plan
    found = [(plan[name].role, plan[name].missing) for name in ("nps", "vote", "box")]
    assert found == [("measure", (-1,)), ("category", (-1,)), ("category", ())]


def test_a_code_that_first_appears_in_a_later_wave_is_a_gap(rng):
    table, masked = ratings(), rng.random((N, 9)) < 0.05
    model = whichk.choose_k(table).at(3)
    for code in (99, -9, 8):
        np.testing.assert_array_equal(
            model.predict(table.mask(masked, code)), model.predict(table.mask(masked))
        )


@pytest.mark.parametrize(
    "scale",
    [
        ["None", "Low", "Medium", "High"],
        ["none", "1", "2", "3"],
        ["None", "Mild", "Moderate", "Severe"],
        ["None", "A little", "Some", "A lot"],
    ],
)
def test_none_is_the_foot_of_a_scale(scale, save, prepared):
    answers = ratings().clip(upper=4).sort_values(list(ratings())[:3], ascending=False)
    found = values(prepared(save(answers.map(lambda value: scale[value - 1]).to_csv(index=False))))
    np.testing.assert_array_equal(found - found.min(), answers - 1)


@pytest.mark.parametrize("answers", [np.arange(1, 6), np.arange(5), AGREE, np.array(["Yes", "No"] * 3)])
def test_a_programs_none_is_a_gap(answers, save, prepared, rng):
    table, masked = ratings().map(lambda value: answers[value - 1]), rng.random((N, 9)) < 0.04
    found, expected = (
        prepared(save(table.astype(object).mask(masked, gap).to_csv(index=False))) for gap in ("None", "")
    )
    np.testing.assert_array_equal(found.sample.features, expected.sample.features)


def test_a_common_word_among_numbers_is_an_answer_and_a_rare_one_is_not(prepared, rng):
    rooms = rng.integers(1, 9, N).astype(object)
    common, rare = (
        prepared(ratings().assign(rooms=np.where(np.arange(N) % n, rooms, "Studio").astype(str)))
        for n in (3, 200)
    )
    assert common.plan["rooms"].role == "category" and "Studio" in common.described.categories["rooms"].texts
    assert rare.plan["rooms"].role == "measure" and "3 cells of rooms" in " ".join(rare.notes)


@pytest.mark.parametrize(
    "scale",
    [
        ["No, not at all rude", "Yes, somewhat rude", "Yes, very rude"],
        ["Not at all worried", "Not very worried", "Fairly worried", "Very worried"],
        ["Strongly oppose", "Somewhat oppose", "Neither", "Somewhat support", "Strongly support"],
        ["Very conservative", "Conservative", "Moderate", "Liberal", "Very liberal"],
        ["Much worse", "A little worse", "About the same", "A little better", "Much better"],
        ["Very ineffective", "Ineffective", "Effective", "Very effective"],
        [
            "Never",
            "Once a year or less",
            "Once a month",
            "A few times per month",
            "2-3 times a week",
            "Every day",
        ],
        [
            "Less than once a month",
            "Monthly",
            "Every two weeks",
            "Weekly",
            "Almost daily",
            "Several times a day",
        ],
        ["10 or younger", 11, 12, 13, "14 or older"],
    ],
)
def test_scales_in_words(scale, rng):
    assert in_order([scale[i] for i in rng.permutation(len(scale))], in_battery=False) == tuple(scale)


@pytest.mark.parametrize(
    "answers",
    [
        ["Employed", "Unemployed", "Not employed"],
        ["Very hot", "Fully booked", "Somewhat late"],
        ["Day", "Week", "Month"],
        ["Red", "Green", "Neutral"],
        ["1 - Retail", "2 - Trade", "3 - Web"],
        ["Studio", 1, 2, 3],
    ],
)
def test_words_that_are_no_scale(answers):
    assert in_order(answers, in_battery=False) == ()


def test_rows_of_wording_in_a_frame_get_no_label():
    table = ratings().map(lambda value: AGREE[value - 1])
    wording = pd.DataFrame([[f"Wording of {name}" for name in table]], columns=table.columns)
    result = whichk.choose_k(pd.concat([wording, table]))
    assert result.labels[0] == -1 and adjusted_rand_score(THREE, result.labels[1:]) > 0.95


def test_those_who_left_after_one_question_make_no_cluster(prepared):
    table = ratings().astype(float)
    table.iloc[:100, 1:] = np.nan
    assert prepared(table).rows.n_rows == N - 100
    assert (whichk.choose_k(table).labels >= 0).all()


def test_what_a_file_declares_missing_holds_for_weights_and_for_codes_not_yet_seen(tmp_path, rng):
    table = pd.DataFrame({"hours": rng.normal(20 + 20 * THREE, 2).round(), "age": rng.normal(40, 9, N)})
    table = table.assign(
        wt=np.where(np.arange(N) < 3, 999.0, 1), hours=table.hours.mask(table.index % 50 == 0, 98)
    )
    declared = {"wt": [999], "hours": [{"lo": 90, "hi": 99}]}
    pyreadstat.write_sav(
        table, str(tmp_path / "t.sav"), missing_ranges=declared, column_labels={"age": "Your age"}
    )
    result = whichk.choose_k(tmp_path / "t.sav", sample_weight="wt", columns=["hours", "age"]).at(3)
    plan = whichk.choose_k(tmp_path / "t.sav", "chord").plan
    assert (plan["hours"].missing, plan["age"].label) == (("90 to 99",), "Your age")
    assert result.profile().tally.weights.sum() == N - 3
    np.testing.assert_array_equal(result.predict(table.replace({98: 95})), result.labels)
