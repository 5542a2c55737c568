import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

import whichk
from whichk.prepare.encoding.steps import Blank, Standardise

N = 400
RANDOM = np.random.default_rng(2)


def ints(low, high, size=N):
    return RANDOM.integers(low, high + 1, size)


def measures(**extra):
    return pd.DataFrame({"width": RANDOM.normal(5, 1, N), "mass": RANDOM.normal(900, 80, N), **extra})


LEFT_OUT = [
    ("a", np.arange(N), "row number"),
    ("a", RANDOM.permutation(N) * 0.25, "row number"),
    ("a", RANDOM.permutation(5 * N)[:N], "id"),
    ("a", np.sort(RANDOM.permutation(N + 50)[:N]) + 7000, "id"),
    ("a", ints(10**16, 9 * 10**16), "id"),
    ("a", [f"{i:05d}" for i in ints(0, 20_000)], "id"),
    ("a", [f"C{i}" for i in range(N)], "id"),
    ("phone", ints(4 * 10**9, 9 * 10**9), "id"),
    ("account number", ints(4 * 10**9, 9 * 10**9), "id"),
    ("product_code", ints(100, 4000), "id"),
    ("CustomerID", ints(100, 190), "id"),
    ("userid", ints(1, 10**6), "id"),
    ("Invoice No", ints(1, 10**6), "id"),
    ("Order No", 536_000 + np.arange(N) // 3, "id"),
    ("Customer", np.resize([12_431, 17_850, 13_047, 15_100], N), "id"),
    ("a", [f"10.0.{i % 7}.{i % 50}" for i in range(N)], "numbers that identify"),
    ("zip_code", ints(10_000, 99_999), "postcode"),
    ("Year of birth", ints(1935, 2004), "year"),
    ("built", ints(1895, 2024), "year"),
    ("a", 20_240_000 + 100 * ints(1, 12) + ints(1, 28), "date"),
    ("a", pd.date_range("2020", periods=N), "date"),
    ("a", pd.date_range("2020", periods=N).strftime("%d/%m/%Y"), "date"),
    ("created_at", ints(1_600_000_000, 1_700_000_000), "date"),
    ("Month", ints(1, 12), "date"),
    ("a", ints(0, 1), "two-valued flag"),
    ("a", ints(0, 1).astype(bool), "two-valued flag"),
    ("Region", ints(1, 4), "category code"),
    ("true_label", ints(0, 30), "label"),
    ("class", RANDOM.choice(["ill", "well"], N), "label"),
    ("a", np.full(N, 3.5), "constant"),
    ("a", ["same"] * N, "constant"),
    ("a", np.full(N, np.nan), "empty"),
    ("a", np.where(ints(0, 9) > 1, np.nan, RANDOM.normal(size=N)), "mostly empty"),
    ("a", RANDOM.choice(["red", "blue"], N), "two-valued flag"),
    ("sales rep", RANDOM.choice(["Ann", "Bo"], N), "names of people"),
    ("a", RANDOM.choice(["Ann Lee", "Bo Diaz", "Cy O'Neil"], N), "names of people"),
    ("a", RANDOM.choice(["a@x.org", "b@x.org", "c@x.org"], N), "names of people"),
    ("vendedor", RANDOM.choice(["Ana", "Luis"], N), "names of people"),
    ("user", RANDOM.choice(["alee", "bchen"], N), "names of people"),
    ("a", RANDOM.choice(["José de la Cruz", "Zanele Dlamini"], N), "names of people"),
    ("a", RANDOM.choice(["LEE, ANN", "DIAZ, BO"], N), "names of people"),
    ("a", RANDOM.choice(["New York", "Los Angeles", "San Diego"], N), "category"),
    ("a", RANDOM.choice(["Credit Card", "Bank Transfer", "Apple Pay"], N), "category"),
    ("product name", RANDOM.choice(["Green Tea", "Black Coffee", "Orange Juice"], N), "category"),
    ("customer", RANDOM.choice(["New", "Returning"], N), "two-valued flag"),
    ("a", RANDOM.choice(["S", "M", "2XL", "3XL"], N), "category"),
    ("a", RANDOM.choice(["<18", "18-64", "65+"], N), "category"),
    ("a", RANDOM.choice(["Low", "Medium", "High"], N), "category"),
    ("Kundennummer", ints(10_000, 99_999), "id"),
    ("a", ints(-(2**62), 2**62), "id"),
    ("Baujahr", ints(1935, 2004), "year"),
    ("a", 202_000 + 100 * ints(0, 3) + ints(1, 12), "date"),
    ("a", pd.date_range("2020", periods=N).strftime("%Y-%m-%dT%H:%M:%SZ"), "date"),
    ("date_joined", 45_000 + np.arange(N)[::-1] * 4 // 3, "date"),
    ("Dt_Customer", ints(44_000, 45_500), "date"),
    ("created_at", RANDOM.uniform(44_000, 45_500, N), "date"),
    ("weight", np.resize([0.3, 0.55, 0.8, 1.1, 2.25], N), "survey weight"),
    ("FinalWgt", np.resize([0, 0.85, 0.9, 1.2, 2.05], N), "survey weight"),
]
KEPT = [
    ("price_index", ints(3000, 90_000)),
    ("birth_weight", ints(1100, 2100)),
    ("income_last_year", ints(1100, 2100)),
    ("cpu_time", ints(6 * 10**8, 4 * 10**9)),
    ("card_limit", ints(2 * 10**6, 9 * 10**6)),
    ("kilograms", RANDOM.normal(6e24, 1e23, N)),
    ("age", ints(18, 80)),
    ("score", ints(1, 15)),
    ("children", ints(0, 3)),
    ("customers", np.arange(N) * 37 % 90),
    ("visits", RANDOM.poisson(6, N)),
    ("salary", ints(20_000, 150_000)),
    ("kcal", ints(1900, 2040)),
    ("revenue per year", ints(1900, 2040)),
    ("revenue", ints(2 * 10**8, 8 * 10**8)),
    ("lines_of_code", ints(100, 999)),
    ("minutes on phone", ints(0, 300)),
    ("mobile", ints(0, 300)),
    ("population in zip", ints(10_000, 99_999)),
    ("number of orders", ints(0, 10**6)),
    ("population", np.sort(RANDOM.lognormal(12, 1.5, N).astype(int))),
    ("months", np.sort(ints(1, 60))),
    ("finish time", np.sort(RANDOM.normal(200, 30, N))),
    ("UV index", ints(0, 14) + 2),
    ("amount paid", ints(100, 90_000)),
    ("uric acid", ints(200, 500)),
    ("response time", RANDOM.exponential(size=N)),
    ("years employed", RANDOM.poisson(12, N)),
    ("northing", ints(4_500_000, 4_900_000)),
    ("target", RANDOM.normal(size=N)),
    ("weight", RANDOM.lognormal(0.5, 0.3, N)),
    ("updated salary", ints(20_000, 60_000)),
    ("miles to date", ints(20_000, 60_000)),
]


@pytest.mark.parametrize(
    ("name", "values", "reason"), LEFT_OUT, ids=lambda v: v if isinstance(v, str) else ""
)
def test_left_out(name, values, reason, prepared):
    assert prepared(measures(**{name: values})).left_out == {name: reason}


@pytest.mark.parametrize(("name", "values"), KEPT, ids=lambda v: v if isinstance(v, str) else "")
def test_kept(name, values, prepared):
    assert prepared(measures(**{name: values})).left_out == {}


@pytest.mark.parametrize("seed", range(12))
def test_the_order_of_the_rows_changes_no_role(seed, save, prepared):
    random = np.random.default_rng(seed)
    every = [*((name, values) for name, values, _ in LEFT_OUT), *KEPT, *LATE.items()]
    chosen = [every[i] for i in random.choice(len(every), 8, replace=False)]
    table = pd.DataFrame(
        {f"{name}{' ' * i}": values for i, (name, values) in enumerate(chosen)} | dict(measures())
    )
    table = pd.concat([table] * (1 + 3 * (seed % 2)))  # longer than the leading rows that serve as a hint
    orders = [
        table,
        table.sample(frac=1, random_state=seed),
        *(table.sort_values(name) for name in table.columns[:2]),
    ]
    first, *others = (prepared(save(each.to_csv(index=False, sep=";"))).plan for each in orders)
    assert all(each == first for each in others)


LATE = {
    "spend": np.where(np.arange(N) < 120, "unknown", ints(100, 999).astype(str)),
    "area": [f"{n:,}".replace(",", ".") for n in np.sort(ints(10, 1100))],
    "place": [f"{n:05d}" for n in np.sort(ints(9000, 99_000))[::-1]],
}


@pytest.mark.parametrize("name", LATE)
def test_what_only_late_rows_show_counts_as_much(name, save, prepared):
    table = pd.concat([measures(**{name: LATE[name]})] * 10).sort_index()
    first, second = (prepared(save(each.to_csv(index=False, sep=";"))) for each in (table, table[::-1]))
    assert first.left_out == second.left_out == ({"place": "id"} if name == "place" else {})
    np.testing.assert_array_equal(first.parts.sources[0].features, second.parts.sources[0].features[::-1])


def test_a_class_at_the_end_of_a_file_without_names(save, prepared):
    classes = ints(0, 14)
    points = RANDOM.normal(0, 10, (15, 3))[classes] + RANDOM.normal(size=(N, 3))
    trend = classes[:, None] + RANDOM.normal(size=(N, 3))
    for values, left_out in ((points, {"col4": "label"}), (trend, {})):
        content = pd.DataFrame(values).assign(a=classes).to_csv(index=False, header=False)
        assert prepared(save(content)).left_out == left_out


def test_a_repeated_column_counts_once(prepared):
    table = measures().round(2)
    table = table.assign(
        inches=(table.width / 2.54).round(2), again=table.mass, close=table.mass + RANDOM.normal(0, 1, N)
    )
    assert prepared(table).left_out == {"inches": "repeats width", "again": "repeats mass"}


@pytest.mark.parametrize("price", [99, 999, 9999])
def test_a_price_of_nines_is_a_price(price, prepared):
    dataset = prepared(measures(fee=np.where(np.arange(N) % 9, RANDOM.normal(19, 3, N), price)))
    assert dataset.encoder.step(Blank) is None


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["950", "60.5K", "1.2M", "3k"], [950, 60_500, 1_200_000, 3000]),
        (["$5m", "$1.5bn", "$20m", "$0.5m"], [5e6, 1.5e9, 2e7, 5e5]),
        (["5m", "1.5m", "20m", "7m"], [5, 1.5, 20, 7]),
        (["273 K", "300 K", "12 K", "77 K"], [273, 300, 12, 77]),
    ],
)
def test_thousands_and_millions_as_letters(cells, values, prepared):
    assert prepared(pd.DataFrame({"a": cells})).parts.sources[0].features[:, 0].tolist() == values


def test_a_survey_keeps_its_ratings(prepared):
    items = {name: ints(1, 5) for name in ("price", "staff", "speed", "range")}
    survey = pd.DataFrame({"age": ints(18, 80), "member": ints(0, 1), "region": ints(1, 3), **items})
    assert prepared(survey).features == ["age", *items]


def test_a_checklist_keeps_its_flags(prepared):
    flags = {name: ints(0, 1) for name in ("hair", "eggs", "milk", "fins")}
    assert prepared(pd.DataFrame({"id": np.arange(N), **flags})).features == list(flags)


def test_flags_may_be_words(save, prepared):
    flags = pd.DataFrame({name: ints(0, 1) for name in ("hair", "eggs", "milk")})
    words = flags.astype(bool).assign(
        hair=flags.hair.map({0: "No", 1: "Yes"}), eggs=flags.eggs.map({0: "n", 1: "Y"})
    )
    np.testing.assert_array_equal(prepared(save(words.to_csv(index=False))).parts.sources[0].features, flags)
    assert prepared(measures(a=words.hair)).left_out == {"a": "two-valued flag"}


def test_numbered_flags_are_still_flags(prepared):
    assert prepared(measures(**{f"offer{i}": ints(0, 1) for i in range(5)})).features == [
        "width",
        "mass",
    ]


@pytest.mark.parametrize("header", [True, False])
def test_pixels_keep_their_dim_columns_and_their_scale(header, save, prepared):
    digits = load_digits(as_frame=True).frame
    dataset = prepared(save(digits.to_csv(index=False, header=header)))
    assert len(dataset.features) == 61
    assert dataset.encoder.step(Standardise) is None


def test_a_tiny_table_of_small_numbers_is_kept(prepared):
    frame = pd.DataFrame({"x": [1, 2, 1, 8, 9, 8], "y": [1, 1, 2, 8, 8, 9]})
    assert prepared(frame).features == ["x", "y"]


def test_a_lone_doubtful_column_is_kept_but_a_named_id_is_not(prepared):
    assert prepared(pd.Series(ints(1950, 2020), name="built")).features == ["built"]
    with pytest.raises(ValueError, match="--columns"):
        prepared(pd.DataFrame({"id": np.arange(N)}))


def test_overrides(prepared):
    frame = measures(flag=ints(0, 1), dim_1=ints(0, 99), dim_2=ints(0, 99), town=["a", "b"] * (N // 2))
    assert whichk.choose_k(frame, "chord", columns=["FLAG", "dim_*"]).features == ["flag", "dim_1", "dim_2"]
    assert prepared(frame, ignore="dim_*").features == ["width", "mass"]
    np.testing.assert_array_equal(prepared(frame, "mass").rows.weights, frame.mass)
    assert prepared(frame, "mass").left_out["mass"] == "weights"
    with pytest.raises(ValueError, match="Did you mean 'width'"):
        prepared(frame, columns=["widht"])
    with pytest.raises(ValueError, match=r"'note' does not hold numbers"):
        prepared(frame.assign(note=[f"n{i}" for i in range(N)]), columns=["note"])


@pytest.mark.parametrize("genes", [[f"G{i}" for i in range(50)], np.arange(50) + 1000])
def test_transpose(genes, save, prepared):
    levels = RANDOM.normal(8, 2, (50, 6))
    frame = pd.DataFrame(levels, pd.Index(genes, name="gene"), list("abcdef"))
    dataset = prepared(save(frame.to_csv()), transpose=True)
    assert dataset.features == list(map(str, genes))
    assert dataset.table.texts("name") == list("abcdef")
    np.testing.assert_array_equal(dataset.parts.sources[0].features, levels.T)


def test_a_rating_with_99_for_no_answer_stays_with_the_others(prepared):
    survey = pd.DataFrame({name: ints(1, 5) for name in ("price", "speed", "taste", "service")})
    survey.loc[::25, "taste"] = 99
    dataset = prepared(survey)
    assert dataset.features == list(survey)
    assert dataset.plan["taste"].missing == (99,)


def test_an_index_without_a_name_is_no_measure(save, prepared):
    table = measures().set_axis(RANDOM.permutation(10**6)[:N])
    assert prepared(save(table.to_csv())).features == ["width", "mass"]


def test_of_a_column_and_its_copy_with_gaps_the_fuller_stays(prepared):
    table = measures().assign(again=lambda t: t.width * 2, width=lambda t: t.width.mask(t.index % 9 == 0))
    assert prepared(table).left_out == {"width": "repeats again"}


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,2 Mio.", "950 Tsd.", "12"], [1.2e6, 950_000, 12]),
        (["1.2 million", "2.5 billion", "900 thousand"], [1.2e6, 2.5e9, 9e5]),
        (["10K+", "1M+", "500+"], [1e4, 1e6, 500]),
        (["12.5-", "300", "7-"], [-12.5, 300, -7]),
        (["1 day", "3 days", "12 days"], [1, 3, 12]),
        (["SEK 120", "SEK 30", "SEK 7"], [120, 30, 7]),
        (["120 m2", "30 m2", "72 m2"], [120, 30, 72]),
        (["<0.5", "1.5", "> 40"], [0.5, 1.5, 40]),
    ],
)
def test_numbers_as_people_write_them(cells, numbers, save, prepared):
    dataset = prepared(save(measures(a=np.resize(cells, N)).to_csv(index=False, sep=";")))
    np.testing.assert_allclose(dataset.parts.sources[0].features[:3, 2], numbers)


def test_a_column_named_obs_does_not_make_a_frame_pass_for_anndata(rng):
    table = pd.DataFrame(rng.normal(size=(60, 2)), index=range(100, 160), columns=["obs", "fitted"])
    rows = whichk.choose_k(table, "silhouette", k_max=3).labelled()
    pd.testing.assert_frame_equal(rows.drop(columns="cluster"), table)
