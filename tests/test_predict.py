"""Labels for new rows are right or refused."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import whichk

DATA = Path(__file__).parent / "data"


def customers(n=600, seed=0):
    random, kind = np.random.default_rng(seed), np.arange(n) % 3
    columns = {
        "mass": random.normal(np.array([3500, 4200, 5400])[kind], 200),
        "spend": random.lognormal(np.array([3, 4.5, 6])[kind], 0.5),
        "discount": random.normal(np.array([12, 45, 80])[kind], 6).clip(0, 100),
        "refunds": random.exponential(40, n) * (random.random(n) < 0.3),
    }
    return pd.DataFrame(columns).round(2)


@pytest.fixture(scope="module", params=[1, 2], ids=["version 1", "version 2"])
def model(request, tmp_path_factory):
    """The version 1 file was written by the first release, from `customers()` at k = 3."""
    if request.param == 1:
        return whichk.load(DATA / "customers-v1.json")
    whichk.choose_k(customers(), "chord").at(3).save(path := tmp_path_factory.mktemp("model") / "m.json")
    return whichk.load(path)


def test_a_file_of_the_first_release_gives_the_labels_that_it_gave():
    labels = whichk.load(DATA / "customers-v1.json").predict(customers())
    assert "".join(map(str, labels)) == (DATA / "customers-v1.labels.txt").read_text().strip()


@pytest.mark.parametrize(
    ("name", "factor"),
    [
        ("mass", 1e-3),
        ("mass", 1e3),
        ("mass", 2.2),
        ("discount", 0.01),
        ("spend", 100),
        ("spend", 0.01),
        ("refunds", 1000),
        ("spend", np.nan),
    ],
)
def test_another_unit_or_an_empty_column_stops_unless_forced(name, factor, model):
    new = customers(60, seed=1)
    new[name] *= factor
    with pytest.raises(ValueError, match=f"{name} (is empty|may be in another unit)"):
        model.predict(new)
    assert len(model.predict(new, force=True)) == 60


def test_ordinary_rows_never_stop_however_few_or_alike(model):
    new, random = customers(3000, seed=2), np.random.default_rng(0)
    everything = model.predict(new)
    batches = [random.choice(3000, size) for size in (1, 2, 3, 5, 8) for _ in range(12)]
    batches += [np.arange(kind, 3 * size, 3) for kind in range(3) for size in (1, 6, 1000)]
    for rows in batches:
        np.testing.assert_array_equal(model.predict(new.iloc[rows]), everything[rows])
    assert len(model.predict(new[:2].assign(spend=np.nan))) == 2


def test_a_wrong_unit_beside_places_stops_and_other_places_do_not():
    table = customers().assign(
        lat=50 + np.arange(600) % 3 + np.linspace(0, 0.3, 600), lon=np.linspace(1, 2, 600) ** 2
    )
    result = whichk.choose_k(table[["mass", "lat", "discount", "lon"]]).at(3)
    assert len(result.predict(table.assign(lat=-table.lat, lon=table.lon + 100))) == 600
    for name in ("mass", "discount"):
        with pytest.raises(ValueError, match=f"{name} may be in another unit"):
            result.predict(table.assign(**{name: 100 * table[name]}))


@pytest.mark.parametrize("code", [999, -999, 9999])
def test_a_new_code_among_measures_stops(code, model):
    new = customers(300, seed=1)
    new.loc[::30, "discount"] = code
    with pytest.raises(ValueError, match=f"discount holds {code}, which looks like a new code"):
        model.predict(new)
    assert (
        len(
            model.predict(
                new.assign(
                    spend=999.0 * (new.index % 50 == 0) + new.spend * (new.index % 50 > 0), discount=40
                )
            )
        )
        == 300
    )


@pytest.mark.parametrize("fitted", ["numbers", "words", "labels"])
def test_what_a_later_wave_declares_is_believed(fitted, tmp_path):
    import pyreadstat

    rng, words = (
        np.random.default_rng(0),
        ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"],
    )
    means = np.where(np.arange(6) % 3 == np.arange(300)[:, None] % 3, 4, 2)
    answers = pd.DataFrame(rng.normal(means, 0.8).round().clip(1, 5)).add_prefix("q")

    def saved(table, labels, **options):
        path = tmp_path / "wave.sav"
        pyreadstat.write_sav(table, path, variable_value_labels=dict.fromkeys(table, labels), **options)
        return path

    labels = dict(enumerate(words, 1))
    first = {"numbers": answers, "words": answers.replace(labels), "labels": saved(answers, labels)}[fitted]
    result, hit = whichk.choose_k(first).at(3), rng.random(answers.shape) < 0.15
    expected = result.predict(answers.mask(hit)).tolist()
    declared = dict.fromkeys(answers, [{"lo": 6, "hi": 6}])  # noqa: RUF024
    assert result.predict(saved(answers.mask(hit, 6), labels, missing_ranges=declared)).tolist() == expected
    assert result.predict(saved(answers.mask(hit, 6), labels | {6: "Don't know"})).tolist() == expected
    if fitted != "numbers":
        turned = {6 - code: word for code, word in labels.items()}
        assert result.predict(saved(6 - answers.mask(hit), turned)).tolist() == expected
