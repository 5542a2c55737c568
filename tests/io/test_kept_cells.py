"""Cells reach the labels file as they were, in every pair of formats."""

import csv
import datetime
import gc
import gzip
import json
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from whichk.compute.threads import Run
from whichk.io import sql
from whichk.io.readers import encoding
from whichk.io.sources import open_table
from whichk.io.table import ReadOptions
from whichk.io.writers import write_labels

N = 12
TEXTS = [
    ["250.10", "250.1", "401.90"],
    ["250", "250.0"],
    ["12E3", "45E1", "7E10"],
    ["00501", "10001"],
    ["12345678901234567", "89014103211118510720"],
    ["3:03", "10:15"],
    ["6F9619FF-8B86-D011-B42D-00C04FC964FF"],
    ["2024-03-01T10:00:00Z", "1850-01-02"],
    ["12.5%", "#N/A", "NaN", "null", "true", " padded "],
    ["Dvořák", "Щукина", "山田", "😀"],
    ['say "hi"', "a,b;c", "two\nlines", "two\r\nlines", "<r>a & b</r>", "back\\slash", "_x0041_"],
]


pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")  # from pandas


def labelled(path, out, n=N, **options):
    write_labels(open_table(path, ReadOptions(**options), Run.of()), [np.arange(n) % 2], out)
    return out


def write(rows, path):
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for i, row in enumerate([list(rows[0]), *(list(row.values()) for row in rows)]):
                sheet.write_row(i, 0, row)
    else:
        (pq.write_table if path.suffix == ".parquet" else pa.feather.write_feather)(
            pa.Table.from_pylist(rows), path
        )
    return path


def read(path):
    if path.suffix == ".csv":
        with path.open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))
    if path.suffix == ".jsonl":
        return [json.loads(line, parse_constant=pytest.fail) for line in path.read_bytes().splitlines()]
    if path.suffix == ".xlsx":
        return pd.read_excel(path, engine="calamine", dtype=object, na_filter=False).to_dict("records")
    return pq.read_table(path).to_pylist()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("target", ["csv", "parquet", "jsonl", "xlsx"])
@pytest.mark.parametrize("source", ["csv", "parquet", "jsonl", "xlsx", "feather", "folder"])
def test_cells_survive_each_pair_of_formats(source, target, seed, tmp_path):
    rng = np.random.default_rng(seed)
    pools = [[text for text in pool if source != "xlsx" or "<r>" not in text] for pool in TEXTS]
    columns = {f"t{j}": rng.permutation(np.resize(pool, N)).tolist() for j, pool in enumerate(pools)}
    floats = rng.normal(size=N) * 10.0 ** rng.integers(-8, 12, N)
    columns["x"] = [float(f"{x:.15g}") if source == "xlsx" else x for x in floats.tolist()]
    columns["n"] = rng.integers(-(10**14), 10**14, N).tolist()
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if source == "folder":
        (path := tmp_path / "in").mkdir()
        write(rows[:5], path / "1.csv")
        write([dict(reversed(row.items())) for row in rows[5:]], path / "2.csv")
    else:
        path = write(rows, tmp_path / f"in.{source}")
    expected = [row | {"cluster": i % 2} for i, row in enumerate(rows)]
    written = read(labelled(path, tmp_path / f"out.{target}"))
    if target == "csv":
        written = [
            row | {"x": float(row["x"]), "n": int(row["n"]), "cluster": int(row["cluster"])}
            for row in written
        ]
    assert written == expected


@pytest.mark.parametrize(
    ("code_page", "name"),
    [
        ("cp1250", "Šťastný Wałęsa"),
        ("cp1251", "Пётр Щукин"),
        ("cp1252", "Zoë’s €"),
        ("cp1253", "Παπαδόπουλος"),
        ("cp866", "Щукина"),
        ("mac-roman", "Ångström"),
        ("utf-8-sig", "Zoë"),
        ("utf-16", "山田"),
    ],
)
@pytest.mark.parametrize("form", ["file", "folder", "gzip"])
def test_text_is_written_in_the_inputs_encoding(code_page, name, form, tmp_path):
    lines = [f"name,{name}", *(f"{name},{i * i}" for i in range(N))]
    (tmp_path / "in").mkdir()
    (path := tmp_path / "in" / "t.csv").write_text("\n".join(lines), code_page)
    out = labelled(path.parent if form == "folder" else path, tmp_path / ("o.csv" + ".gz" * (form == "gzip")))
    expected = "".join(f"{line},{label}\n" for line, label in zip(lines, ["cluster", *"01" * 6], strict=True))
    assert (gzip.decompress if form == "gzip" else bytes)(out.read_bytes()) == expected.encode(code_page)


def test_a_large_file_keeps_its_byte_order_mark(save, tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "LARGE_BYTES", 0)
    path = save("\ufeffa,b\r\n" + "é,1\r\n" * N)
    assert labelled(path, tmp_path / "o.csv").read_bytes().startswith("\ufeffa,b,cluster\né,1,0\n".encode())


def test_a_name_that_the_encoding_lacks_is_refused(save, tmp_path):
    table = open_table(save(("a,b\n" + "é,1\n" * N).encode("cp1252")), ReadOptions(), Run.of())
    with pytest.raises(ValueError, match="has no 'Щ'"):
        write_labels(table, [np.zeros(N, int)], tmp_path / "o.csv", names=["Щ"])


def test_decimals_of_one_scale_stay_numbers_with_their_zeros(save, tmp_path):
    path = save("n,price\n" + "x,250.10\nx,3.00\n" * 6)
    assert str(read(labelled(path, tmp_path / "o.parquet"))[0]["price"]) == "250.10"
    assert '"price":250.10' in labelled(path, tmp_path / "o.jsonl").read_text()
    cell = openpyxl.load_workbook(labelled(path, tmp_path / "o.xlsx")).active["B2"]
    assert (cell.value, cell.number_format) == (250.1, "0.00")


def test_a_workbooks_cells_keep_their_look(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([])
    book.active.append([None, "zip", "rate", "check", "day", "flag", "code"])
    for i in range(N):
        book.active.append([None, 501 + i, 0.125 * i * i, "#N/A", datetime.date(2024, 3, 1), True, "42"])
        for column, style in ((2, "00000"), (3, "0.0%"), (5, "d/m/yy")):
            book.active.cell(i + 3, column).number_format = style
    book.save(path := tmp_path / "t.xlsx")
    lines = labelled(path, tmp_path / "o.csv").read_text().splitlines()
    assert lines[2].replace('"', "") == "00502,12.5%,#N/A,2024-03-01,True,42,1"
    expected = ["00502", 0.125, "#N/A", datetime.date(2024, 3, 1), True, "42", 1]
    assert list(read(labelled(path, tmp_path / "o.parquet"))[1].values()) == expected
    cells = openpyxl.load_workbook(labelled(path, tmp_path / "o.xlsx")).active[3]
    assert [cell.value for cell in cells[:3]] == expected[:3]
    assert (cells[1].number_format, cells[3].number_format) == ("0.0%", "d/m/yy")


def test_a_workbooks_dates_before_1900(tmp_path):
    pd.DataFrame({"born": [datetime.date(1850, 1, 2)] * N, "x": 0.5}).to_excel(
        tmp_path / "t.xlsx", engine="openpyxl", index=False
    )
    for suffix in ("csv", "xlsx", "parquet"):
        assert str(read(labelled(tmp_path / "t.xlsx", tmp_path / f"o.{suffix}"))[0]["born"]) == "1850-01-02"


def test_hidden_sheets_and_codebooks_are_passed_over(tmp_path, rng):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx", engine="openpyxl") as book:
        for name, shape in {
            "lookup": (500, 3),
            "about": (12, 3),
            "answers": (60, 4),
            "more": (80, 4),
        }.items():
            pd.DataFrame(rng.normal(size=shape)).add_prefix(name).to_excel(book, sheet_name=name, index=False)
        book.book["lookup"].sheet_state = "hidden"
    assert "answers0" in open_table(path, ReadOptions(), Run.of()).kinds
    assert "lookup0" in open_table(path, ReadOptions(sheet="lookup"), Run.of()).kinds


TYPED = {
    "long": pa.array([2**60 + 1] * N),
    "money": pa.array([Decimal("12345678901234567890.10")] * N),
    "old": pa.array([datetime.date(1850, 1, 2)] * N),
    "wait": pa.array([90_000_001] * N, pa.duration("us")),
    "at": pa.array([1_700_000_000_123_456_789] * N, pa.timestamp("ns")),
    "single": pa.array([0.1] * N, pa.float32()),
    "gap": pa.array([np.nan, np.inf] * 6),
    "nested": pa.array([{"a": [np.nan, -1e-7, -np.inf], "b": 'NaN "NaN'}] * N),
}


@pytest.mark.parametrize("form", ["held", "streamed", "folder", "wide decimals"])
def test_typed_cells(form, tmp_path, monkeypatch):
    monkeypatch.setattr(sql, "HELD_VALUES", 0 if form == "streamed" else 10**6)
    cells = pa.table(TYPED | ({"huge": [Decimal("1" * 45 + ".5")] * N} if form == "wide decimals" else {}))
    (tmp_path / "in").mkdir()
    pq.write_table(cells, path := tmp_path / "in" / "t.parquet")
    path = path.parent if form == "folder" else path
    written = pq.read_table(labelled(path, tmp_path / "o.parquet")).drop_columns("cluster")
    assert written.schema.types == cells.schema.types and str(written.to_pylist()) == str(cells.to_pylist())
    texts = {
        "long": str(2**60 + 1),
        "money": "12345678901234567890.10",
        "old": "1850-01-02",
        "at": "2023-11-14 22:13:20.123456789",
    } | ({"huge": "1" * 45 + ".5"} if form == "wide decimals" else {})
    for suffix in ("csv", "xlsx"):
        row = read(labelled(path, tmp_path / f"o.{suffix}"))[0]
        assert {name: row[name] for name in texts} == texts
        assert str(row["single"]) == "0.1" and row["wait"].endswith("0:01:30.000001")
    first, second, *_ = read(labelled(path, tmp_path / "o.jsonl"))
    assert (first["long"], first["single"], first["gap"], second["gap"]) == (2**60 + 1, 0.1, None, "inf")
    assert first["nested"] == {"a": [None, -1e-7, None], "b": 'NaN "NaN'}


def test_a_pandas_index_stays_the_index(tmp_path):
    frame = pd.DataFrame({"x": np.arange(N), "c": pd.Categorical(["a", "b"] * 6)}, np.arange(N) ** 2)
    frame.to_parquet(tmp_path / "t.parquet")
    written = pd.read_parquet(labelled(tmp_path / "t.parquet", tmp_path / "o.parquet"))
    pd.testing.assert_frame_equal(written.drop(columns="cluster"), frame)


def test_json_keeps_its_own_types(tmp_path):
    row = {"id": 89014103211118510720, "n": {"time": "3:03", "k": [1]}, "mixed": "a", "x": 0.5, "it's": -1}
    for rows in ([row, row | {"mixed": 2, "it's": 2**60 + 1}] * 6, [row | {"X": "7", "": 1}] * N):
        path = write(rows, tmp_path / "t.jsonl")
        written = read(labelled(path, tmp_path / "o.jsonl"))
        assert [list(row.values())[:-1] for row in written] == [list(row.values()) for row in rows]
        first = read(labelled(path, tmp_path / "o.parquet"))[0]
        assert (first["id"], first["n"]) == (str(row["id"]), row["n"])


def test_parquet_parts_of_differing_types(tmp_path):
    folder = tmp_path / "x=7" / "parts"
    parts = {
        "year=2025": {"x": [1] * 6, "id": [2**60 + 1] * 6, "note": [None] * 6, "flag": [True] * 6},
        "year=2026": {"x": [2.5] * 6, "id": [0.5] * 6, "note": ["007"] * 6, "flag": [3] * 6},
    }
    for name, columns in parts.items():
        (folder / name).mkdir(parents=True)
        pq.write_table(pa.table(columns), folder / name / "a.parquet")
    assert read(labelled(folder, tmp_path / "o.parquet"))[::6] == [
        {"x": 1, "id": str(2**60 + 1), "note": None, "flag": "true", "year": 2025, "cluster": 0},
        {"x": 2.5, "id": "0.5", "note": "007", "flag": "3", "year": 2026, "cluster": 0},
    ]


@pytest.mark.filterwarnings("error")
def test_a_workbook_that_cannot_be_written_gets_a_message(save, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    path = save("a,b\n" + "x,1\n" * N)
    monkeypatch.setattr("zipfile.ZipFile.write", full)
    with pytest.raises(ValueError, match=r"Cannot write .* No space left"):
        labelled(path, tmp_path / "o.xlsx")
    gc.collect()  # an archive that was left open would complain here
    assert list(tmp_path.iterdir()) == [path]
