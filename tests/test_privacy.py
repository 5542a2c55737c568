"""Files made to be passed on hold nothing about one person."""

import base64
import json
import re
import zlib

import numpy as np
import pandas as pd
import pytest

from whichk.cli import main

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
