"""Categories, ratings in words, and codes for no answer, from the table to its labels."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import whichk
from whichk.prepare.encoding.questions import Category, Question, level_codes, one_hot

AGREE = np.array(["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"])
SCALES = [
    AGREE,
    ["Never", "Rarely", "Sometimes", "Often", "Always"],
    ["Very dissatisfied", "Somewhat dissatisfied", "Neutral", "Somewhat satisfied", "Very satisfied"],
    [
        "Not at all important",
        "Slightly important",
        "Moderately important",
        "Very important",
        "Extremely important",
    ],
    ["very unlikely", "UNLIKELY", "Undecided", " Likely", "Very likely"],
    ["Poor", "Fair", "Good", "Very good", "Excellent"],
    ["1 - Not at all", "2", "3", "4", "5 - Very much"],
    ["Strongly disagree (1)", "Disagree (2)", "Neutral (3)", "Agree (4)", "Strongly agree (5)"],
    ["Not at all", "A little", "Moderately", "Quite a bit", "Extremely"],
    ["Very low", "Low", "Medium", "High", "Very high"],
    ["(1) Poor", "(2) Fair", "(3) Good", "(4) Very good", "(5) Excellent"],
    ["1 - Nunca", "2 - Casi nunca", "3 - A veces", "4 - Casi siempre", "5 - Siempre"],
    ["Strongly disagree", "2", "3", "4", "Strongly agree"],
    ["Strongly disagree", "2", "Neutral", "4", "Strongly agree"],
]


def classes(k=3, n=600, seed=0):
    random, truth = np.random.default_rng(seed), np.arange(n) % k
    own, other = random.integers(4, size=(k, 10))[truth], random.integers(4, size=(n, 10))
    picks = np.where(random.random((n, 10)) < 0.75, own, other)
    return pd.DataFrame(np.array(["bus", "car", "bike", "walk"])[picks]).add_prefix("trip_"), truth


def ratings(n=300):
    truth = np.arange(n) % 3
    means = np.where(np.arange(9) % 3 == truth[:, None], 4.4, 1.9)
    return pd.DataFrame(
        np.random.default_rng(0).normal(means, 0.6).round().clip(1, 5).astype(int)
    ).add_prefix("q"), truth


def values(dataset):
    return dataset.encoder.blanked(dataset.parts.sources[0].features)


@pytest.mark.parametrize("scale", SCALES, ids=lambda scale: scale[0])
@pytest.mark.parametrize("saved", [False, True])
def test_ratings_in_words_equal_their_numbers(scale, saved, save, prepared):
    table = ratings()[0].assign(q0=lambda t: t.q0.clip(upper=4))  # nobody gave this item the top answer
    words, expected = table.map(lambda value: scale[value - 1]), table.astype(float)
    words.loc[::9, "q1"], words.loc[::7, "q2"] = "Don't know", "Prefer not to say"
    expected.loc[::9, "q1"] = expected.loc[::7, "q2"] = np.nan
    np.testing.assert_array_equal(
        values(prepared(save(words.to_csv(index=False)) if saved else words)), expected
    )


def test_an_ordered_categorical_is_a_rating_and_unknown_words_are_a_category(prepared):
    table = ratings()[0]
    sizes = np.array(["XS", "S", "M", "L", "XL"])
    ordered = table.assign(q0=pd.Categorical(sizes[table.q0 - 1], sizes, ordered=True))
    np.testing.assert_array_equal(values(prepared(ordered)), table)
    assert prepared(table.assign(q0=sizes[table.q0 - 1])).left_out == {"q0": "category"}
    codes = table.assign(q0=np.array(["1 - Retail", "2 - Trade", "3 - Web"])[table.q0 % 3])
    assert prepared(codes).left_out == {"q0": "category"}


@pytest.mark.parametrize("codes", [[98], [95], [-9], [8], [8, 9], [-1], [97, 98, 99], [-9, -8, -7]])
def test_codes_off_a_shared_scale_are_gaps(codes, prepared, rng):
    table = ratings()[0]
    masked = rng.random(table.shape) < 0.1
    dataset = prepared(table.mask(masked, rng.choice(codes, table.shape)))
    np.testing.assert_array_equal(values(dataset), table.mask(masked))


def test_counts_that_skip_a_value_keep_it(prepared, rng):
    counts = pd.DataFrame(rng.integers(6, size=(200, 4)), columns=list("abcd"))
    counts.loc[3, ["a", "b"]] = 8
    np.testing.assert_array_equal(values(prepared(counts)), counts)


def test_given_codes_and_words_are_gaps(prepared):
    table, expected = ratings()[0], ratings()[0].astype(float)
    table.loc[::5, "q0"], expected.loc[::5, "q0"] = 0, np.nan
    np.testing.assert_array_equal(values(prepared(table, missing=[0])), expected)
    trips = classes()[0].replace({"walk": "Refused"})
    assert "Refused" not in prepared(trips, missing="refused").encoder.categories[0].texts


@pytest.mark.parametrize("seed", range(5))
def test_one_hot_equals_the_obvious_way(seed):
    random = np.random.default_rng(seed)
    cells = np.where(random.random((50, 3)) < 0.1, np.nan, random.integers(6, size=(50, 3)))
    categories = [
        Category("a", (0.0, 2.0), ("x", "y", "(other)"), ((5.0, 5.0),)),
        Category("c", (4.0, 1.0, 3.0), tuple("pqr")),
    ]

    def block(value, category):
        if value in category.values:
            return np.eye(len(category.texts))[category.values.index(value)]
        pooled = category.pooled and value == value and (value, value) not in category.missing
        return np.eye(len(category.texts))[-1] if pooled else np.full(len(category.texts), np.nan)

    expected = [[b, *block(a, categories[0]), *block(c, categories[1])] for a, b, c in cells]
    codes = [
        level_codes(Question("column", (each.name,), (each,)), cells.T[[j]])
        for j, each in zip((0, 2), categories, strict=True)
    ]
    np.testing.assert_array_equal(one_hot(np.vstack(codes).T, categories, cells[:, 1:2]), expected)


def test_categories_take_one_path_from_a_frame_a_file_a_folder_and_dask(tmp_path):
    import dask.dataframe as dd

    table, truth = classes()
    table.loc[::11, "trip_3"] = None
    table.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "parts").mkdir()
    table[:250].to_parquet(tmp_path / "parts/a.parquet", index=False)
    table[250:].to_parquet(tmp_path / "parts/b.parquet", index=False)
    held = whichk.choose_k(table)
    assert (held.k, held.left_out) == (3, {"trip_2": "adds nothing to the groups"})
    assert adjusted_rand_score(truth, held.labels) > 0.9
    for data in (pl.from_pandas(table), tmp_path / "t.csv", tmp_path / "parts", dd.from_pandas(table, 3)):
        result = whichk.choose_k(data)
        np.testing.assert_array_equal(result.labels, held.labels)
        assert [each.categories for each in result.profile()] == [each.categories for each in held.profile()]


def test_a_model_meets_other_spellings_rare_levels_and_new_ones(tmp_path):
    table, _ = classes()
    table.loc[:2, "trip_1"] = "unicycle"
    result = whichk.choose_k(table)
    result.save(tmp_path / "m.json")
    model = whichk.load(tmp_path / "m.json")
    assert "unicycle" not in (tmp_path / "m.json").read_text() + json.dumps(result.to_dict())
    table.map(str.upper).to_csv(tmp_path / "t.csv", index=False)
    for data in (table, table.map(str.title), tmp_path / "t.csv"):
        np.testing.assert_array_equal(model.predict(data), result.labels)
    assert (
        np.mean(
            model.predict(table.assign(trip_0=table.trip_0.mask(table.index < 99, "tram"))) == result.labels
        )
        > 0.98
    )
    with pytest.raises(ValueError, match="trip_0 has none of the levels"):
        model.predict(table.assign(trip_0="tram"))
    with pytest.raises(ValueError, match="holds numbers"):
        model.predict(table.assign(trip_0=1))


def test_the_three_settings_of_categories(rng):
    truth = np.arange(300) % 3
    table = pd.DataFrame(rng.normal(12 * np.eye(3)[truth][:, :2], 1), columns=["length", "mass"])
    table = table.assign(sex=rng.choice(["f", "m"], 300), area=rng.choice(list("NESW"), 300))
    for options, features in (
        ({}, 2),
        ({"categories": "use"}, 4),
        ({"columns": ["area", "length", "mass"]}, 3),
    ):
        result = whichk.choose_k(table, **options)
        assert (result.k, len(result.features), result.centers.shape) == (3, features, (3, features))
        assert adjusted_rand_score(truth, result.labels) > 0.95
    assert len(whichk.choose_k(table, "silhouette", categories="use").features) == 4
    with pytest.raises(ValueError, match="only categories"):
        whichk.choose_k(classes()[0], categories="profile")


def test_a_column_of_many_values_is_never_a_category(prepared, rng):
    table = classes(n=6000)[0].assign(street=[f"s{i}" for i in rng.integers(1000, size=6000)])
    assert prepared(table).left_out == {"street": "text"}
    with pytest.raises(ValueError, match="street"):
        prepared(table, columns=["street", "trip_0"])


def test_weights_reach_the_shares_of_categories(rng):
    table = pd.DataFrame(
        {"x": rng.normal(size=200) + 20 * (np.arange(200) % 2), "kind": ["a", "a", "b", "b"] * 50}
    )
    profile = whichk.choose_k(table, sample_weight=np.where(table.kind == "a", 9.0, 1.0)).profile()
    assert profile[0].categories == {"kind": {"a": 450, "b": 50}}


def test_several_placeholders_are_gaps_and_a_common_price_is_not(prepared, rng):
    clean = pd.DataFrame({"score": rng.integers(100, size=300), "plan": np.resize([1, 2, 3, 4, 99, 99], 300)})
    coded = clean.assign(score=clean.score.mask(clean.index < 20, np.resize([998, 999], 300)))
    np.testing.assert_array_equal(values(prepared(coded)), clean.assign(score=clean.score[20:]))
