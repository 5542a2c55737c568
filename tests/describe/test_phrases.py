"""A phrase is true of most members, and a series is described by when it peaks."""

import numpy as np
import pandas as pd
import pytest

import whichk
from whichk.describe.phrases import shapes

HOURS = np.arange(24)
AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def mixed_table(seed):
    rng = np.random.default_rng(seed)
    keen = rng.normal(size=900)
    return pd.DataFrame(
        {
            "visits": rng.poisson(np.exp(1.5 + 0.2 * keen)),
            "spend": np.exp(keen + rng.normal(0, 0.5, 900)),
            "refunds": (rng.random(900) < 0.06) * rng.lognormal(4, 1, 900),
            "liked": np.array(AGREE)[np.digitize(keen + rng.normal(0, 0.7, 900), [-1.2, -0.4, 0.4, 1.2])],
            "region": np.where(keen + rng.normal(size=900) > 0.5, "north", rng.choice(["east", "west"], 900)),
        }
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("k", [2, 4, 7])
def test_each_trait_is_true_of_most_members(seed, k):
    table = mixed_table(seed)
    clustering = whichk.choose_k(table, "kneedle", columns=list(table)).at(k)
    profile = clustering.profile()
    assert sum(map(len, profile.traits)) >= k
    for cluster, traits in enumerate(profile.traits):
        members = table[clustering.labels == cluster]
        for name, levels, words in traits:
            assert words in profile.phrases[cluster]
            if levels:
                assert members[name].isin(levels).mean() > 0.5
            else:
                side = {"high": 1, "low": -1}.get(words.split()[0], 0)
                assert (np.sign(members[name] - table[name].median()) == side).mean() > 0.5


def test_a_value_that_nearly_all_rows_hold_sets_no_cluster_apart():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"size": rng.normal(10 * (np.arange(30_000) % 2)), "faults": 0.0})
    table.loc[[2, 4, 6, 8], "faults"] = [3, 9, 14, 2]
    result = whichk.choose_k(table, "kneedle", columns=list(table), scale="none", keep_strays=True)
    assert sorted(result.at(2).profile().phrases) == ["high size", "low size"]


def bump(at, width=6):
    return np.exp(-((HOURS - at) ** 2) / width)


@pytest.mark.parametrize(
    ("series", "phrase"),
    [
        (bump(19), "peaks at 19:00"),
        (bump(8, 3) + bump(18, 3), "peaks at 08:00 and at 18:00"),
        (1.0 * (abs(HOURS - 12.5) < 4), "peaks from 09:00 until 16:00"),
        (1.0 * ((HOURS < 5) | (HOURS > 19)), "peaks until 04:00 and from 20:00"),
        (1 - bump(13), "dips at 13:00"),
        (np.cos(HOURS * np.pi / 2) + bump(12), "peaks again and again, most at 12:00"),
        (HOURS / 23, "rising"),
        (np.minimum(HOURS, 14) / -14, "falling, then flat"),
    ],
)
def test_a_series_is_described_by_its_shape(series, phrase):
    both = np.array([series, np.full(24, series.mean())])
    assert shapes(both, np.array([0.5, 0.5]), [f"{hour:02}:00" for hour in HOURS]) == [phrase, "flat"]


@pytest.mark.parametrize(
    "days",
    [
        "Mon Tue Wed Thu Fri Sat Sun",
        "06:00 07:00 08:00 09:00 10:00 11:00 12:00",
        "gdp_1990 gdp_1991 gdp_1992 gdp_1993 gdp_1994 gdp_1995 gdp_1996",
        "sales_jan sales_feb sales_march sales_april sales_may sales_june sales_july",
    ],
)
def test_a_time_series_keeps_its_quiet_steps(days):
    names, rng = days.split(), np.random.default_rng(0)
    sales = 100 + 30 * np.eye(7)[[1, 4]][np.arange(200) % 2] + rng.normal(0, 4, (200, 7))
    result = whichk.choose_k(pd.DataFrame(sales, columns=names), scale="none")
    assert set(result.at(2).profile().phrases) == {f"peaks at {names[1]}", f"peaks at {names[4]}"}
