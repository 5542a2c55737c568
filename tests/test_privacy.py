"""Files made to be passed on hold nothing about one person."""

import base64
import json
import re
import zlib

import numpy as np
import pandas as pd
import pytest

import whichk
from whichk.cli import main
from whichk.describe.coarse import coarsened
from whichk.describe.keywords import keywords
from whichk.describe.plane import Plane

SECRETS = ["example.org", " Example", "gout", "Quimby", "private-folder"]


@pytest.mark.parametrize("members", [False, True])
def test_the_report_the_model_and_the_json(members, tmp_path, capsys):
    random, folder = np.random.default_rng(0), tmp_path / "private-folder"
    folder.mkdir()
    table = pd.DataFrame(
        random.normal(12 * np.eye(2)[np.arange(300) % 2], 1).round(2) + 20, columns=["length", "mass"]
    )
    table = (
        table.round(2).astype(object).assign(name=[f"Pat{i} Example" for i in range(300)], diagnosis="none")
    )
    table["doctor"] = np.array(["Quimby", "Roe"])[np.arange(300) % 2]
    table.loc[7, "length"] = "ask jo@example.org"
    table.loc[10:12, ["length", "mass", "diagnosis"]] = [
        [90.1, 300.1, "gout"],
        [90.4, 301.2, "gout"],
        [90.9, 299.3, "gout"],
    ]
    (folder / "t.csv").write_text("Exported by ann@example.org\n\n" + table.to_csv(index=False))
    outputs = [tmp_path / "r.html", tmp_path / "m.json"]
    with pytest.raises(SystemExit, match="0"):
        main(
            [
                str(folder / "t.csv"),
                "--json",
                "--report",
                str(outputs[0]),
                "--save",
                str(outputs[1]),
                *["--members"] * members,
            ]
        )
    printed, page = capsys.readouterr().out, outputs[0].read_text()
    packed = re.search('id="data">(.*?)<', page)[1]
    page = page.replace(packed, zlib.decompress(base64.b64decode(packed)).decode())
    if members:
        assert "Pat0 Example" in printed and "jo@example.org" in page
    else:
        assert [word for word in SECRETS if word in printed + page + outputs[1].read_text()] == []
        assert all(not each["medians"] for each in json.loads(printed)["clusters"] if each["size"] < 5)


@pytest.fixture
def two_groups(rng):
    return pd.DataFrame(
        rng.normal(12 * np.eye(2)[np.arange(300) % 2], 1).round(2) + 20, columns=["length", "mass"]
    )


@pytest.mark.parametrize(
    "values",
    [
        ["+44 7700 900121", "+44 7700 900458", "+1 (555) 010-0199"],
        ["555-0100", "555-0173", "555-0142"],
        ["MRN-88120", "MRN-88121", "MRN-10457"],
        ["C1001", "C1002", "C1077"],
        ["GB29 NWBK 6016 1331 9268 19", "DE89 3704 0044 0532 0130 00", "NL91ABNA0417164300"],
        ["****4421", "XXXX-1881", "XXXX-7310"],
        ["6f9619ff-8b86-d011-b42d-00c04fc964ff", "9a1c44e0-77aa-4bd1-9c1e-5511aa0b3c21", "1b2e77aa-0c3d"],
        ["192.168.10.1", "192.168.10.27", "10.44.130.9"],
        ["ZELDA QUIMBY", "OTTO PRAKASH", "Mina OKAFOR"],
        [7700900121, 7700900458, 7911123456],
    ],
)
def test_identifiers_that_repeat_are_private_by_their_form(values, two_groups, prepared):
    table = two_groups.assign(field=np.array(values)[np.arange(300) % 3])
    assert prepared(table).plan["field"].role == "private"
    assert prepared(table, plan={"field": {"role": "category"}}).plan["field"].role == "category"


@pytest.mark.parametrize(
    "values",
    [
        ["10000-19999", "20000-49999", "50000-99999"],
        ["$10,000 to $24,999", "Under 10000", "50000 or more"],
        ["FY2023", "FY2024", "Q1 2025"],
        ["2022/23 A", "2023/24 A", "2023/24 B"],
        ["1000-2000 kg", "2500-5000kg", "10000+"],
        ["A320", "B737", "E190"],
        ["HOME OFFICE", "SMALL BUSINESS", "CORPORATE"],
        [25_000_000, 40_000_000, 75_000_000],
    ],
)
def test_bands_periods_and_models_are_not(values, two_groups, prepared):
    assert (
        prepared(two_groups.assign(field=np.array(values)[np.arange(300) % 3])).plan["field"].role
        != "private"
    )


def test_a_figure_needs_five_rows_of_its_own_cluster(two_groups, tmp_path):
    few = (np.arange(300) % 2 == 0) | np.isin(np.arange(300), [1, 3])
    table = two_groups.assign(
        award=np.where(np.arange(300) % 2, 48213, np.arange(300) * 7 % 101),
        died=np.where(np.arange(300) % 2, "2021-03-17", pd.date_range("1990", periods=300).astype(str)),
    )
    table.loc[~few, ["award", "died"]] = None
    result = whichk.choose_k(table, columns=["length", "mass"])
    result.save_profile(tmp_path / "p.csv")
    text = (tmp_path / "p.csv").read_text() + json.dumps(result.to_dict())
    assert "1990-0" in text and "48213" not in text and "2021-03-17" not in text


@pytest.mark.parametrize("n", [3, 12, 200, 3000])
@pytest.mark.parametrize("meaningful", [(True, True), (True, False)])
def test_no_dot_of_a_coarse_map_is_one_rows(n, meaningful, rng):
    points = rng.normal([[-3, 40_000], [9, 70_000]], [1, 5000], (n, 2, 2)).reshape(-1, 2)[:n]
    points[0] = 500, 1_234_567

    def places(points):
        return coarsened(Plane(points, ("x", "y"), "columns", meaningful=meaningful)).points[
            :, : sum(meaningful)
        ]

    assert np.unique(places(points), axis=0, return_counts=True)[1].min() >= min(n, 5)
    if n >= 12:
        assert ((places(points)[:, 0] > 3) == (points[:, 0] > 3))[1:].all()
    if n >= 200:
        assert np.median(np.abs(places(points) - points[:, : sum(meaningful)])[:, 0]) < 0.5
        assert (places(points)[1:] == places(np.vstack([1.1 * points[0], points[1:]]))[1:]).all()


@pytest.mark.parametrize(
    "signed",
    [
        "{}. Regards, Zelda Quimby",
        "Zelda Quimby here: {}",
        "{}, says Quimby",
        "This is Zelda. {}",
        "{}. Quimby",
    ],
)
def test_a_customers_name_is_no_keyword_and_a_common_product_is(signed):
    texts = [signed.format(f"my parcel {i} is late") for i in range(8)]
    texts += [f"I cannot pay {i} with PayPal today" for i in range(40)]
    mine, others = keywords(texts, np.repeat([0, 1], [8, 40]), 2)
    assert "parcel" in mine and "zelda" not in mine and "quimby" not in mine and "paypal" in others


def test_german_nouns_are_keywords():
    texts = [f"Meine {noun} {i} ist leider falsch" for noun in ("Rechnung", "Lieferung") for i in range(8)]
    assert keywords(texts, np.repeat([0, 1], 8), 2) == ["rechnung", "lieferung"]
