import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import whichk
from tests.data import released

VERSION_1 = Path(__file__).parent / "data" / "model-v1.json"


@pytest.fixture
def model():
    return whichk.load(VERSION_1)


def test_a_version_1_file_still_loads_and_can_be_saved_again(model, tmp_path):
    np.testing.assert_allclose(model.centers, [[30, np.exp(2) - 1], [50, np.exp(6) - 1]])
    assert model.predict([[30, 5], [50, 400], [-999, 400], [np.nan, np.nan]]).tolist() == [0, 1, 1, -1]
    model.save(tmp_path / "m.json")
    again = whichk.load(tmp_path / "m.json")
    np.testing.assert_array_equal(again.centers, model.centers)
    assert again.predict([[30, 5], [50, 400], [-999, 400], [np.nan, np.nan]]).tolist() == [0, 1, 1, -1]


def test_columns_are_matched_by_name(model, tmp_path):
    new = {"Spend": ["$5", "$1,400", "?"], "note": list("abc"), " AGE": [30, 50, 52]}
    pd.DataFrame(new).to_csv(tmp_path / "new.csv", index=False)
    for data in (pd.DataFrame(new), pl.DataFrame(new), tmp_path / "new.csv"):
        assert model.predict(data).tolist() == [0, 1, 1]
    with pytest.raises(ValueError, match=r"lacks: spend\. Its other columns are: spent"):
        model.predict(pd.DataFrame({"age": [1], "spent": [2]}))
    with pytest.raises(ValueError, match="needs numbers"):
        model.predict(pd.DataFrame({"age": ["old"], "spend": [2]}))


@pytest.mark.parametrize(
    ("text", "labels"), [("50,400\n30,5\n", [1, 0]), ("age,spend\n50,400\n", [1]), ("age,spend\n", [])]
)
def test_short_files(text, labels, model, tmp_path):
    (tmp_path / "new.csv").write_text(text)
    assert model.predict(tmp_path / "new.csv").tolist() == labels


def test_arrays_go_by_position(model):
    assert model.predict([50, 400]).tolist() == [1]
    with pytest.raises(ValueError, match="3 columns"):
        model.predict(np.ones((2, 3)))


@pytest.mark.parametrize("seed", range(5))
def test_a_loaded_model_repeats_the_labels(seed, tmp_path):
    rng = np.random.default_rng(seed)
    values = rng.lognormal(3, 1, (300, 3)).round()
    values[rng.random(values.shape) < 0.1] = np.nan
    pd.DataFrame(values, columns=list("abc")).to_csv(tmp_path / "t.csv")
    clustering = whichk.choose_k(tmp_path / "t.csv", "chord").at(7)
    clustering.save(tmp_path / "m.json")
    assert whichk.load(tmp_path / "m.json").predict(tmp_path / "t.csv").tolist() == clustering.labels.tolist()
    with pytest.raises(ValueError, match="is an input"):
        clustering.save(tmp_path / "t.csv")


DAMAGE = [None, "x", [], [[]], {}, [1, [2]], ["1", "2"], [[1, "a"]], [1e999, 1], [10**400, 1], [1, 2, 3], -1]


@pytest.mark.parametrize("key", ["version", "features", "named", "metric", "means", "scales", "centers"])
def test_damaged_fields_are_named(key, tmp_path):
    for damage in DAMAGE:
        if (key, damage) != ("features", ["1", "2"]):
            (tmp_path / "m.json").write_text(json.dumps(json.loads(VERSION_1.read_text()) | {key: damage}))
            with pytest.raises(ValueError, match="is damaged"):
                whichk.load(tmp_path / "m.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a whichk model"),
        (b"\x80\x04pickle", "not a whichk model"),
        (b'{"a": 1}', "not a whichk model"),
        (b'{"a":' + b"[" * 100_000, "damaged"),
        (VERSION_1.read_bytes()[:-20], "damaged"),
        (VERSION_1.read_bytes().replace(b"4.0]", b"4000]"), "damaged"),
        (VERSION_1.read_bytes().replace(b"2.0]", b"1e-320]"), "damaged"),
        (VERSION_1.read_bytes().replace(b": 1,", b": 99,"), "Upgrade"),
    ],
    ids=range(8),
)
def test_other_files(content, message, tmp_path):
    (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        whichk.load(tmp_path / "m.json")


@pytest.mark.parametrize("make", released.MODELS, ids=lambda make: make.__name__)
def test_a_version_2_file_gives_the_labels_that_it_gave(make, tmp_path):
    expected = json.loads((VERSION_1.parent / "labels-v2.json").read_text())[make.__name__]
    table, model = make(np.random.RandomState(1)), whichk.load(VERSION_1.parent / f"{make.__name__}-v2.json")
    table.to_csv(tmp_path / "t.csv", index=False)
    model.save(tmp_path / "m.json")
    assert json.loads((tmp_path / "m.json").read_text())["version"] == 3
    for each in (model, whichk.load(tmp_path / "m.json")):
        for data in (table, tmp_path / "t.csv"):
            assert "".join(map(str, each.predict(data))) == expected
