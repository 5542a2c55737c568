import csv
import datetime
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from whichk.io.files import open_file
from whichk.io.output import atomically, check_output
from whichk.io.readers import encoding
from whichk.io.table import ReadOptions
from whichk.io.writers import write_labels

ROWS = [
    ["", 'it\'s "x"', "Cluster", "note", "note"],
    ["0042", "1.50", "7", "=1+1", "a,b"],
    ["0043", "20.25", "8", "NA", "two\nlines"],
    ["0044", "", "9", "é", ""],
]
LABELS = [np.array([1, 0], np.int32), np.array([-1], np.int32)]


@pytest.fixture
def table(tmp_path):
    with (tmp_path / "in.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(ROWS)
    return open_file(tmp_path / "in.csv", ReadOptions())


def sheet(path):
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


@pytest.mark.parametrize(("name", "delimiter"), [("o.csv", ","), ("o.TSV", "\t"), ("o.csv.gz", ",")])
def test_text_keeps_every_cell(name, delimiter, table, tmp_path):
    assert write_labels(table, LABELS, tmp_path / name) == "cluster_2"
    with (gzip.open if name.endswith("gz") else open)(
        tmp_path / name, "rt", newline="", encoding="utf-8"
    ) as file:
        written = list(csv.reader(file, delimiter=delimiter))
    assert written == [[*row, label] for row, label in zip(ROWS, ["cluster_2", "1", "0", ""], strict=True)]


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_order_and_semicolons_are_kept(large, end, save, tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "LARGE_BYTES", 0 if large else 10**9)
    lines = [f"{i};{i % 7},5" for i in range(150_000)]
    table = open_file(save(end.join(["Title", "a;b", *lines, ""])), ReadOptions())
    write_labels(table, np.array_split(np.arange(150_000, dtype=np.int32), 3), tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_text().splitlines() == [
        "a;b;cluster",
        *(f"{x};{i}" for i, x in enumerate(lines)),
    ]


@pytest.mark.parametrize(
    "middle",
    ["5%,%s,1\n", '"a",2,3\n', '"a,b",2,3\n', '"a\nb,,",2,3\n', "\n", "a,2,3,\n", "\na,2,3,,\n", ",,3\n"],
)
@pytest.mark.parametrize("start", ["", "\ufeff", "\ufeffname,x,y\n", '"Two\nlines"\nname,x,y\n'])
def test_extending_lines_equals_writing_cells(start, middle, save, tmp_path, monkeypatch):
    body = "".join(f"n{i},{i % 7}.5,{i % 5}\n" for i in range(210))
    path, written = save(start + body + middle + body.rstrip()), []
    for limit in (0, 10**9):
        monkeypatch.setattr(encoding, "LARGE_BYTES", limit)
        table = open_file(path, ReadOptions())
        write_labels(
            table, [np.arange(420 + bool(middle.strip()), dtype=np.int32) % 13 - 1], tmp_path / "o.csv"
        )
        with (tmp_path / "o.csv").open(newline="", encoding="utf-8") as file:
            written.append(list(csv.reader(file)))
    assert written[0] == written[1]


def test_parquet_has_numbers_where_no_cell_changes(table, tmp_path):
    write_labels(table, LABELS, tmp_path / "o.parquet")
    written = pd.read_parquet(tmp_path / "o.parquet")
    assert list(written) == ["col1", 'it\'s "x"', "Cluster", "note", "note_2", "cluster_2"]
    assert written.col1.tolist() == ["0042", "0043", "0044"]
    np.testing.assert_array_equal(
        written.iloc[:, [1, 2, 5]].astype(float), [[1.5, 7, 1], [20.25, 8, 0], [np.nan, 9, np.nan]]
    )


def test_a_sheet_holds_no_formula(table, tmp_path):
    write_labels(table, LABELS, tmp_path / "o.xlsx")
    assert sheet(tmp_path / "o.xlsx")[1] == ["0042", 1.5, 7, "=1+1", "a,b", 1]
    with zipfile.ZipFile(tmp_path / "o.xlsx") as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")


def test_a_workbook_keeps_its_types_and_its_text_stays_text_in_csv(tmp_path):
    rows = [["42", 1.5, datetime.date(2024, 3, i + 1), t] for i, t in enumerate(["=A1", "-5", "@x"])]
    with xlsxwriter.Workbook(
        tmp_path / "in.xlsx", {"strings_to_formulas": False, "default_date_format": "d/m/yy"}
    ) as book:
        page = book.add_worksheet()
        for i, row in enumerate([["a", "b", "c", "=d"], *rows]):
            page.write_row(i, 0, row)
    table = open_file(tmp_path / "in.xlsx", ReadOptions())
    write_labels(table, LABELS, tmp_path / "o.xlsx")
    assert [row[:4] for row in sheet(tmp_path / "o.xlsx")[1:]] == rows
    write_labels(table, LABELS, tmp_path / "o.csv")
    assert [line.split(",")[3] for line in (tmp_path / "o.csv").read_text().splitlines()] == [
        "'=d",
        "'=A1",
        "-5",
        "'@x",
    ]


def test_json_lines_keep_their_dates_and_mixed_cells(save, tmp_path):
    lines = [f'{{"at":"2024-03-01T10:00:0{i}Z","v":{v}}}' for i, v in enumerate(["1.5", '"n/a"', "2"])]
    write_labels(open_file(save("\n".join(lines)), ReadOptions()), LABELS, tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_text().splitlines()[1:3] == [
        "2024-03-01T10:00:00Z,1.5,1",
        "2024-03-01T10:00:01Z,n/a,0",
    ]


def test_arrays(tmp_path):
    np.save(tmp_path / "in.npy", np.arange(6.0).reshape(3, 2))
    table = open_file(tmp_path / "in.npy", ReadOptions())
    write_labels(table, LABELS, tmp_path / "o.npy")
    write_labels(table, LABELS, tmp_path / "o.csv")
    assert np.load(tmp_path / "o.npy").tolist() == [1, 0, -1]
    assert (tmp_path / "o.csv").read_text().splitlines()[:2] == ["x0,x1,cluster", "0.0,1.0,1"]


def test_no_output_replaces_the_input_under_any_name(table, tmp_path):
    (tmp_path / "soft.csv").symlink_to(table.path)
    (tmp_path / "hard.csv").hardlink_to(table.path)
    for name in ("in.csv", "soft.csv", "hard.csv"):
        with pytest.raises(ValueError, match="is an input"):
            write_labels(table, LABELS, tmp_path / name)


def test_labels_must_match_the_rows(table, tmp_path):
    with pytest.raises(ValueError, match="changed"):
        write_labels(table, LABELS[:1], tmp_path / "o.csv")
    assert not (tmp_path / "o.csv").exists()


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(save, tmp_path):
    old = save("old")
    with pytest.raises(KeyboardInterrupt), atomically(old) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert old.read_text() == "old" and list(tmp_path.iterdir()) == [old]


def test_unusable_outputs(table, tmp_path):
    with pytest.raises(ValueError, match="folder does not exist"):
        check_output(tmp_path / "no" / "o.csv")
    with pytest.raises(ValueError, match="is a folder"):
        check_output(tmp_path)
    with pytest.raises(ValueError, match=r"\.parquet"):
        write_labels(table, LABELS, tmp_path / "o.doc")


def test_digits_that_a_double_would_lose_stay_text(save, tmp_path):
    times = [f"170000000{i}.123456789" for i in range(3)]
    content = "time,x\n" + "".join(f"{time},0.00030000000000000003\n" for time in times)
    write_labels(open_file(save(content), ReadOptions()), LABELS, tmp_path / "out.parquet")
    written = pd.read_parquet(tmp_path / "out.parquet")
    assert (written.time.tolist(), written.x[0]) == (times, 0.00030000000000000003)


def test_a_short_row_is_padded_though_a_quoted_comma_makes_up_for_it(save, prepared, tmp_path):
    lines = [f"{i},{i % 7},Ayr" for i in range(600)]
    lines[300:302] = ["300,6", '301,0,"Ely, Cambs"']
    write_labels(prepared(save("\n".join(["a,b,c", *lines]))).table, [np.ones(600, int)], tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_text().splitlines()[301:303] == ["300,6,,1", '301,0,"Ely, Cambs",1']


@pytest.mark.parametrize("seed", range(12))
def test_extended_lines_hold_the_cells_that_a_query_writes(seed, save, tmp_path):
    rng, content = np.random.default_rng(seed), io.StringIO()
    texts = ["Ayr", "5% %s", "é", " x ", "=1+1", "\\", 'a "b"', "", "a,b", "a\nb"][: 5 + seed // 2]
    rows = [["a", "b", "c"], *([str(i), *rng.choice(texts, 2)] for i in range(40))]
    csv.writer(content, lineterminator=["\n", "\r\n"][seed % 2]).writerows(rows)
    table, labels = open_file(save(content.getvalue()), ReadOptions()), rng.integers(-1, 12, 40)
    added = ["cluster", *(str(label) if label >= 0 else "" for label in labels)]
    for lines in (table.lines, None):
        table.lines = lines
        write_labels(table, [labels], tmp_path / "out.csv")
        with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as out:
            assert list(csv.reader(out)) == [[*row, own] for row, own in zip(rows, added, strict=True)]
