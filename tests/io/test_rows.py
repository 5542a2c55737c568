"""A line leaves the table only on proof."""

import numpy as np
import pandas as pd
import pytest

from whichk.compute.threads import Run
from whichk.io import splitting, sql
from whichk.io.joining import as_sql
from whichk.io.readers import encoding
from whichk.io.sources import open_table
from whichk.io.table import ReadOptions
from whichk.io.writers import write_labels
from whichk.words import public

NAMES = ["Total", "Average", "Mean", "Sum", "Source: us", "Note", "#12", "* star", "a b c d e f g", "Ayr"]
WORDS = ["", "", "pending", "n/a", "not measured yet", "-"]
FORMS = ["small", "large", "workbook", "folder"]


def opened(path, **options):
    return open_table(path, ReadOptions(**options), Run.of())


def saved(frame, form, folder, monkeypatch, **options):
    if form == "large":
        monkeypatch.setattr(encoding, "LARGE_BYTES", 0)
        monkeypatch.setattr(sql, "HELD_VALUES", 10)
        monkeypatch.setattr(splitting, "_PART_VALUES", 500)
    if form == "workbook":
        frame.to_excel(folder / "t.xlsx", index=False)
        return folder / "t.xlsx"
    (folder / "in").mkdir(exist_ok=True)
    frame.to_csv(folder / "in" / "t.csv", index=False, **options)
    return folder / "in" if form == "folder" else folder / "in" / "t.csv"


def n_rows(table):
    whole = as_sql(table)
    return len(whole.texts(next(iter(whole.kinds))))


def shops(rng, n=300):
    numbers = {
        "a": rng.lognormal(5, 1, n).round(2),
        "b": rng.integers(90, size=n),
        "c": rng.normal(size=n).round(3),
    }
    return pd.DataFrame({"name": rng.choice(NAMES, n)} | numbers)


@pytest.mark.parametrize("seed", range(40))
def test_every_row_of_the_tables_shape_reaches_the_labels_file(seed, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    n, width, form = rng.choice([12, 40, 260]), rng.integers(1, 5), FORMS[seed % 4]
    draws = [
        lambda: rng.integers(1, 6, n),
        lambda: rng.normal(50, 9, n).round(1),
        lambda: rng.poisson(0.2, n),
    ]
    frame = pd.DataFrame({f"x{j}": draws[rng.integers(3)]() for j in range(width)}).astype(object)
    for i in (0, 1, -3, -2, -1):
        if rng.random() < 0.5:
            frame.iloc[i] = rng.choice(WORDS)
    frame.insert(rng.choice([0, width]), "name", np.sort(rng.choice(NAMES, n))[:: rng.choice([1, -1])])
    table = opened(saved(frame, form, tmp_path, monkeypatch))
    write_labels(table, [np.arange(n)], tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    assert written.name.tolist() == frame.name.tolist() and written.cluster.tolist() == list(range(n))


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        (",q1,q2\nann,bus,bus\nbo,car,bus\ncy,bus,car\n", ["col1", "q1", "q2"], 3),
        ("Trips\n\nq1,q2,q3\nbus,bus,car\ncar,walk,bus\nSource: us\n", ["q1", "q2", "q3"], 2),
        ("p,x,s\ne,x,y\np,b,s\ne,b,y\n", ["col1", "col2", "col3"], 4),
        ("1,2,3\n1,5,2\n4,2,2\n5,1,3\n3,3,1\n", ["col1", "col2", "col3"], 5),
        ("ann,,\nbo,1.5,2\ncy,2.5,1\ndi,4,4\n", ["col1", "col2", "col3"], 4),
        ("a,b\npending,pending\n1.5,2\n2.5,1\n4,4\n", ["a", "b"], 4),
        ("a,b\nmm,kg/m²\n1.5,2\n2.5,1\n4,4\n", ["a", "b"], 3),
        ("n,a,b\n\nw,1,2\n\nx,2,1\n\ny,4,4\n\nz,,\n", ["n", "a", "b"], 4),
    ],
)
def test_the_edges_of_small_tables(content, names, rows, save):
    table = opened(save(content))
    assert (list(table.kinds), n_rows(table)) == (names, rows)


def test_one_column_of_sentences_is_not_split(rng, save):
    words = ["play", "some", "music", "now,", "for", "2", "of", "us", "in", "the", "old", "town", "hall"]
    texts = [" ".join(rng.choice(words, rng.integers(2, 12))) for _ in range(80)]
    texts[5] = "a; b | c"
    assert opened(save(pd.DataFrame({"text": texts}).to_csv(index=False))).texts("text") == texts


def test_a_folder_keeps_its_files_notes_and_names_what_it_does_not_read(rng, tmp_path):
    for name in ("a.csv", "b.csv", "_old.csv", "c.txt"):
        (tmp_path / name).write_text("By ann@example.org\n" + shops(rng, 20).to_csv(index=False))
    (tmp_path / "_SUCCESS").touch()
    notes = opened(tmp_path).notes
    assert list(map(public, notes)) == [
        "a.csv, b.csv: Skipped 1 line above the table.",
        "Did not read _old.csv, c.txt in the folder.",
    ]
    assert "example.org" in notes[0]
    shops(rng, 20).to_excel(tmp_path / "d.xlsx")
    with pytest.raises(ValueError, match=r"a\.csv and d\.xlsx"):
        opened(tmp_path)


def test_a_stored_column_may_be_called_file_row_number(tmp_path, monkeypatch):
    monkeypatch.setattr(sql, "HELD_VALUES", 10)
    monkeypatch.setattr(splitting, "_PART_VALUES", 50)
    pd.DataFrame({"file_row_number": np.arange(100) * 2}).to_parquet(
        tmp_path / "t.parquet", row_group_size=25
    )
    parts = list(opened(tmp_path / "t.parquet").parts.outcomes(Run.of(), ""))
    assert len(parts) > 1
    assert [int(cell) for part in parts for cell in part.texts("file_row_number")] == list(range(0, 200, 2))


@pytest.mark.parametrize("form", FORMS)
def test_rows_of_bare_separators_leave_files_of_any_size(form, rng, tmp_path, monkeypatch):
    frame = shops(rng)
    table = opened(saved(frame.reindex([*range(99), -1, *range(99, 300)]), form, tmp_path, monkeypatch))
    write_labels(table, [np.arange(300)], tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    assert written.a.tolist() == frame.a.tolist() and written.cluster.tolist() == list(range(300))


def test_a_column_that_only_a_later_file_has_is_not_passed_over(rng, tmp_path, prepared):
    shops(rng).drop(columns="c").to_csv(tmp_path / "a.csv", index=False)
    shops(rng).to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(ValueError, match=r"b\.csv has more columns"):
        prepared(tmp_path)
    assert prepared(tmp_path, columns=["a", "b"]).n_rows == 600


@pytest.mark.parametrize("packing", ["gz", "bz2", "xz"])
def test_packed_files_are_read_whole_or_refused(packing, rng, tmp_path):
    shops(rng).to_csv(path := tmp_path / f"t.csv.{packing}", index=False)
    assert n_rows(opened(path)) == 300
    path.write_bytes(path.read_bytes()[:-200] + bytes(200))
    with pytest.raises(ValueError, match="cut short or damaged"):
        opened(path)


def test_a_long_codebook_is_not_taken_for_the_data(rng, tmp_path):
    codebook = pd.DataFrame({key: [f"{key} {i}" for i in range(150)] for key in ("name", "label", "note")})
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        codebook.to_excel(book, sheet_name="about", index=False)
        shops(rng).to_excel(book, sheet_name="data", index=False)
    assert n_rows(opened(tmp_path / "t.xlsx")) == 300
