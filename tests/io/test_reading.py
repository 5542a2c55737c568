"""Every form that people save a table in gives the same numbers as its clean twin."""

import gzip
import io
import json
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from whichk.io.readers import encoding
from whichk.io.table import MAX_COLUMNS

RANDOM = np.random.default_rng(1)
NAMES = ["income", "height", "balance"]
VALUES = np.round(RANDOM.normal([40_000, 1.7, 0], [9000, 0.1, 900], (40, 3)), 2)
TOWNS = [("Zürich", "Málaga", "São Paulo", "Orléans")[i % 4] for i in range(40)]
FRAME = pd.DataFrame({"town": TOWNS} | dict(zip(NAMES, VALUES.T, strict=True)))


def text(delimiter=",", spell=str, town=str, header=("town", *NAMES)):
    rows = [[town(t), *map(spell, row.tolist())] for t, row in zip(TOWNS, VALUES, strict=True)]
    return "".join(delimiter.join(row) + "\n" for row in [header, *rows] if row)


def european(value, thousands="."):
    return f"{value:,.2f}".translate({44: thousands, 46: ","})


def with_line(content, position, line):
    lines = content.splitlines(keepends=True)
    return "".join([*lines[:position], line, *lines[position:]])


CLEAN = text()
TOTALS = "Total,{:.2f},{:.2f},{:.2f}\n".format(*VALUES.sum(axis=0))
MEANS = "Mean,{:.0f},{:.2f},{:.1f}\n".format(*VALUES.mean(axis=0))
TWINS = {
    "tabs": text("\t"),
    "bars": text("|"),
    "semicolons": text(";"),
    "spaces": text(" ", town=lambda t: f'"{t}"'),
    "aligned spaces": text("  ", lambda v: f"{v:12}", lambda t: f'  "{t}"'),
    "stray tabs": text("\t").replace("Zürich\t", "Zürich\t\t"),
    "space after comma": text(", "),
    "all quoted": text(",", lambda v: f'"{v}"', lambda t: f'"{t}"'),
    "decimal commas": text(";", lambda v: european(v, "")),
    "quoted decimal commas": text(",", lambda v: f'"{european(v, "")}"'),
    "thousands commas": text(",", lambda v: f'"{v:,.2f}"'),
    "thousands points": text(";", european),
    "thousands spaces": text(";", lambda v: european(v, "\u202f")),
    "thousands apostrophes": text(";", lambda v: f"{v:,.2f}".replace(",", "'")),
    "dollars": text("\t", lambda v: f"{'-' * (v < 0)}${abs(v):,.2f}"),
    "accounting": text("\t", lambda v: f"(${-v:,.2f})" if v < 0 else f"${v:,.2f}"),
    "euros": text(";", lambda v: f"{european(v)} €"),
    "percent": text(",", lambda v: f"{v}%"),
    "units": text(",", lambda v: f"{v} kg"),
    "typeset minus": CLEAN.replace("-", "−"),
    "full-width digits": CLEAN.replace("7", "\uff17"),
    "nul in a cell": text(";").replace("Zürich", "Zürich\0").replace("ü", "u"),
    "dashes for units": with_line(CLEAN, 1, ",-,-,-\n"),
    "one unit": with_line(CLEAN, 1, ",,m,\n"),
    "exponents": text(",", lambda v: f"{v:.8E}"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 7),
    "no final newline": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": text("\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Customers, as of March\n\n" + CLEAN,
    "quotes in a title": '"Nails" by size\n' + CLEAN,
    "padded title": "Customers,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2024-03-01\nRows,40\n\n" + CLEAN,
    "comments": "# made by a script\n# version 2\n" + CLEAN,
    "sep line": "sep=;\n" + text(";"),
    "group names": ",Money,Body,Money\n" + CLEAN,
    "units row": with_line(CLEAN, 1, ",EUR,m,EUR\n"),
    "empty rows": with_line(with_line(CLEAN, 9, "\n,,,\n  \n"), 1, "\n") + ",,,\n\n",
    "footer": CLEAN + "\nSource: a survey, 2024, of forty, or so, people\n",
    "padded footer": CLEAN + ",,,\nSource: survey,,,\n",
    "totals": CLEAN + TOTALS,
    "header one short": text(header=NAMES),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows only": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "line break in a cell": CLEAN.replace("São Paulo", '"São\nPaulo"'),
    "line break in the last row": CLEAN.replace("Orléans", '"Orléans,\nLoiret"'),
    "inch marks": CLEAN.replace("Orléans", 'A 5" nail').replace("São Paulo", 'A 3" nail'),
    "footer of two lines": CLEAN + '"Source: a survey,\nof forty people"\n',
    "a category called average": CLEAN.replace("Orléans", "average"),
    "totals and means": CLEAN + TOTALS + MEANS,
    "two rows under the header": with_line(CLEAN, 1, "Where?,What pay?,How tall?,What debt?\nQ1,Q2,Q3,Q4\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "json lines": FRAME.to_json(orient="records", lines=True),
    "parquet": FRAME.to_parquet(),
}


def assert_clean(dataset):
    assert dataset.features == NAMES
    values = dataset.parts.sources[0].features
    np.testing.assert_allclose(values[:40], VALUES, rtol=1e-12)
    assert np.isnan(values[40:]).all() and (
        len(values) == 40 or any("totals" in note for note in dataset.notes)
    )


@pytest.mark.parametrize("form", TWINS)
def test_each_form_equals_the_clean_file(form, save, prepared):
    assert_clean(prepared(save(TWINS[form])))


@pytest.mark.parametrize(
    "form",
    [
        "semicolons",
        "bom",
        "crlf",
        "cr",
        "mixed line ends",
        "title",
        "quotes in a title",
        "totals",
        "spaces",
        "line break in a cell",
    ],
)
def test_a_large_file_is_read_in_place_to_the_same_effect(form, save, prepared, monkeypatch):
    monkeypatch.setattr(encoding, "LARGE_BYTES", 0)
    path = save(TWINS[form])
    before = path.read_bytes()
    assert_clean(prepared(path))
    assert path.read_bytes() == before


def test_a_large_file_in_another_encoding_names_the_option(save, prepared, monkeypatch):
    monkeypatch.setattr(encoding, "LARGE_BYTES", 0)
    with pytest.raises(ValueError, match="--encoding"):
        prepared(save(TWINS["cp1252"]))
    assert_clean(prepared(save(TWINS["cp1252"]), encoding="cp1252"))


@pytest.mark.parametrize("form", ["cp1252", "utf-16", "bom"])
def test_accents_survive(form, save, prepared):
    assert prepared(save(TWINS[form])).table.texts("town") == TOWNS


@pytest.mark.parametrize("form", ["semicolons", "gzip", "parquet", "json lines"])
def test_standard_input(form, prepared, monkeypatch):
    content = TWINS[form] if isinstance(TWINS[form], bytes) else TWINS[form].encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert_clean(prepared("-"))


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        pd.DataFrame.convert_dtypes,
        pl.from_pandas,
        pa.table,
        lambda f: pl.from_pandas(f).lazy(),
        lambda f: f.astype(str),
        lambda f: f.astype(object),
        lambda f: f.assign(income=f.income.map("${:,.2f}".format)),
    ],
)
def test_frames(convert, prepared):
    assert_clean(prepared(convert(FRAME)))


def test_workbook(tmp_path, prepared):
    path = tmp_path / "book.XLSX"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("About").write(0, 0, "A cover sheet")
        sheet = book.add_worksheet("People")
        rows = [["Our customers"], [], list(FRAME), *FRAME.values.tolist(), [], ["Source: survey"]]
        for i, row in enumerate(rows):
            sheet.write_row(i + 1, 1, row)
    for sheet in (None, "people", 2):
        assert_clean(prepared(path, sheet=sheet))
    with pytest.raises(ValueError, match="Did you mean 'People'"):
        prepared(path, sheet="Peple")


@pytest.mark.parametrize("zero", [" $-   ", "$ -", "- €"])
def test_an_accounting_dash_is_zero_and_a_bare_one_is_missing(zero, save, prepared):
    cells = [zero, "$1.50", zero, "-", "($2.25)", zero]
    content = "fee\tn\n" + "".join(f"{cell}\t{i}\n" for i, cell in enumerate(cells))
    values = prepared(save(content), columns="fee").parts.sources[0].features
    np.testing.assert_array_equal(values[:, 0], [0, 1.5, 0, np.nan, -2.25, 0])


def test_npy_is_an_array(tmp_path, prepared):
    np.save(tmp_path / "a.npy", VALUES)
    np.testing.assert_array_equal(prepared(tmp_path / "a.npy").rows.X, VALUES)


@pytest.mark.parametrize("delimiter", [",", "\t", " "])
def test_no_header(delimiter, save, prepared):
    dataset = prepared(save(text(delimiter, town=lambda t: t[0], header=())))
    assert dataset.features == ["col2", "col3", "col4"]
    np.testing.assert_array_equal(dataset.parts.sources[0].features, VALUES)


@pytest.mark.parametrize("header", ["0,1,2", "1990,1995,2000"])
def test_numbers_as_column_names(header, save, prepared):
    path = save(header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in VALUES.tolist()))
    assert prepared(path).features == header.split(",")
    assert prepared(path, header=False).n_rows == 41


@pytest.mark.parametrize("header", ["", "height\n", "body height\n", "Survey\n\nheight\n"])
@pytest.mark.parametrize("mark", ".,")
def test_one_column(header, mark, save, prepared):
    heights = [2.0, *VALUES[:, 1]]
    dataset = prepared(save(header + "".join(f"{v:g}\n".replace(".", mark) for v in heights)))
    np.testing.assert_array_equal(dataset.parts.sources[0].features[:, 0], heights)


@pytest.mark.parametrize("token", ["", "NA", "n/a", "NaN", "null", "?", "-", "#N/A", " "])
def test_spellings_of_missing(token, save, prepared):
    dataset = prepared(save(CLEAN.replace(str(VALUES[0, 0]), token)))
    assert np.argwhere(np.isnan(dataset.parts.sources[0].features)).tolist() == [[0, 0]]
    assert not any("usable number" in note for note in dataset.notes)


@pytest.mark.parametrize("word", ["about 5", "#DIV/0!", "inf"])
def test_a_stray_word_is_reported_and_does_not_cost_the_column(word, save, prepared):
    dataset = prepared(save(CLEAN.replace(str(VALUES[6, 0]), word)))
    assert dataset.features == NAMES
    assert any(word in note and "row 7" in note for note in dataset.notes)


@pytest.mark.filterwarnings("error")
def test_the_largest_double_marks_a_gap(save, prepared):
    dataset = prepared(save(CLEAN + "Ayr,-1.79e308,1.7,5\n" * 3))
    assert np.isnan(dataset.parts.sources[0].features[-3:, 0]).all() and np.abs(dataset.rows.X).max() < 5


def test_mixed_units_are_not_read_as_one(save, prepared):
    dataset = prepared(save(TWINS["units"].replace(f"{VALUES[3, 0]} kg", "300 g")))
    assert np.isnan(dataset.parts.sources[0].features[3, 0])


@pytest.mark.parametrize(("late", "value"), [("1.6", 1.6), ('"1,234.5"', 1234.5), ("$7", 7)])
def test_a_spelling_that_first_appears_late(late, value, save, prepared):
    body = "".join(f"{i % 97},{i % 89}\n" for i in range(3000))
    assert prepared(save(f"a,b\n{body}{late},3\n")).parts.sources[0].features[-1, 0] == value


def test_an_ambiguous_mark_is_named_with_its_option(save, prepared):
    path = save("a\tb\n" + "".join(f"{i % 9 + 1},{100 + 7 * i}\t{i * i % 31}\n" for i in range(30)))
    assert prepared(path).parts.sources[0].features[0, 0] == 1100
    assert any("--decimal ','" in note for note in prepared(path).notes)
    assert prepared(path, decimal=",").parts.sources[0].features[0, 0] == 1.1


def test_whole_numbers_beside_groups_of_three_prove_thousands(save, prepared):
    amounts = [635, 1012, 88, 426, 1493, 173, 520, 11, 2045, 76]
    path = save("a;b\n" + "".join(f"{european(a)[:-3]};{a % 17}\n" for a in amounts))
    assert prepared(path).parts.sources[0].features[:, 0].tolist() == amounts


def test_a_last_row_with_only_a_name_is_a_row(save, prepared):
    assert prepared(save(CLEAN + "Zagreb,,,\n")).n_rows == 41


def test_file_names_are_not_patterns_or_sql(save, prepared, monkeypatch):
    monkeypatch.setattr(encoding, "LARGE_BYTES", 0)
    save("a,b\n1,2\n", "it's 1 x.csv")
    for content in (CLEAN, TWINS["parquet"]):
        assert_clean(prepared(save(content, "it's [1] *.csv")))


def test_a_wide_table_of_mixed_spellings(save, prepared, rng):
    values = rng.normal(size=(20, 90)).round(4)
    values[3, 4] = np.nan
    frame = pd.DataFrame(values).add_prefix("v").assign(v7=[f"{v}%" for v in values[:, 7]])
    for content in (frame.to_csv(index=False), frame.to_parquet()):
        np.testing.assert_array_equal(prepared(save(content)).parts.sources[0].features, values)


@pytest.mark.parametrize("kind", ["parquet", "json", "pandas", "polars"])
def test_a_list_column_is_a_vector(kind, save, prepared, rng):
    vectors = rng.normal(size=(30, 80))
    rows = [{"doc": f"d{i}", "v": vector} for i, vector in enumerate(vectors.tolist())]
    data = {
        "parquet": lambda: save(pd.DataFrame(rows).to_parquet()),
        "json": lambda: save("\n".join(map(json.dumps, rows))),
        "pandas": lambda: pd.DataFrame(rows),
        "polars": lambda: pl.DataFrame(rows),
    }[kind]()
    np.testing.assert_allclose(prepared(data, columns="v").rows.X, vectors)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        ("\n \n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\nx,y\nz,w\n", "no column of varying numbers"),
        (bytes(range(256)) * 9, "--encoding"),
        (TWINS["gzip"][:-30], "cut short"),
        (TWINS["parquet"][:-30], "check that it is whole"),
        (b"PK\x03\x04 broken", "as a workbook"),
        (b"\x93NUMPY\x01\x00broken", "as an array"),
        (with_line(CLEAN, 5, "a,1,2,3,4\n"), "Line 6 .* number of fields"),
        (with_line(CLEAN, 30, '"open,1,2,3\n'), "quotation mark"),
        ("1," * MAX_COLUMNS + "1\n", "limit"),
        ("a,b\n1," + "x" * 8_000_001, "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_bad_files_get_a_message(content, message, save, prepared):
    with pytest.raises(ValueError, match=message):
        prepared(save(content))


def test_missing_file_and_folder(tmp_path, prepared):
    for path, cure in ((tmp_path / "nothing.csv", "Check the path"), (tmp_path, "Name a file")):
        with pytest.raises(ValueError, match=cure):
            prepared(path)


@pytest.mark.parametrize("header", ["", "x{}y\n", "Points\nMap\nx{}y\n"])
@pytest.mark.parametrize("mark", ", ")
def test_pairs_of_whole_numbers_are_two_columns(header, mark, save, prepared, rng):
    pairs = rng.integers(100, 999, (40, 2))
    path = save(header.format(mark) + "".join(f"{x}{mark}{y}\n" for x, y in pairs))
    np.testing.assert_array_equal(prepared(path).parts.sources[0].features, pairs)


def test_one_name_over_numbers_with_spaces_asks_for_the_delimiter(save, prepared):
    path = save("income\n" + "".join(f"{european(value, ' ')[:-3]}\n" for value in VALUES[:, 0]))
    with pytest.raises(ValueError, match="--delimiter tab"):
        prepared(path)
    np.testing.assert_allclose(
        prepared(path, delimiter="\t").parts.sources[0].features, VALUES[:, :1], atol=1
    )


@pytest.mark.parametrize("town", ["£5", "½", "Ã©", "Z\u00a0rich", "don’t"])
@pytest.mark.parametrize("code", ["utf-8", "cp1252", "utf-16-le"])
def test_a_single_odd_letter_at_the_end_is_read_rightly(town, code, save, prepared):
    content = text(town=lambda _: "Ayr") + f"{town} é,1,2,3\n"
    assert prepared(save(content.encode(code))).table.texts("town")[-1] == f"{town} é"


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_eighths_beside_whole_numbers_are_no_thousands(name, tmp_path, prepared):
    amounts = [63, 12.125, 88, 42, 14.375, 17, 52, 11, 20.625, 76]
    frame = pd.DataFrame({"a": amounts, "b": np.arange(10) ** 2 % 7})
    (frame.to_csv if name == "t.csv" else frame.to_excel)(tmp_path / name, index=False, float_format="%g")
    assert prepared(tmp_path / name).parts.sources[0].features[:, 0].tolist() == amounts


def test_words_between_spaces_ask_for_the_delimiter(save, prepared, rng):
    path = save("".join(" ".join(row) + "\n" for row in rng.choice(list("pqrs"), (80, 6))))
    with pytest.raises(ValueError, match="--delimiter space"):
        prepared(path)
    assert len(prepared(path, delimiter=" ").features) == 6


def test_marks_within_cells_spare_the_loading_of_the_sniffer(save, prepared, monkeypatch):
    monkeypatch.setitem(sys.modules, "clevercsv", None)
    assert_clean(prepared(save(text(";", european))))
    assert_clean(prepared(save(text(town=lambda town: f"{town} 18th district"))))


@pytest.mark.parametrize("mark", ".,")
def test_spaces_part_numbers_that_have_units(mark, save, prepared):
    assert_clean(prepared(save(text(" ", "{:.2f}kg".format, town=lambda town: "Ayr").replace(".", mark))))


def test_a_cell_of_many_lines_has_no_say_in_the_delimiter(save, prepared):
    letter = '"' + "Dear Sir; we have 3 cats\n" * 400 + '"'
    header, first, *rest = text(town=lambda town: "Ayr").splitlines(keepends=True)
    assert_clean(prepared(save("".join([header, first.replace("Ayr", letter), *rest]))))


def test_a_late_thousands_point_is_seen_after_negative_numbers(save, prepared, rng):
    balances = np.sort(rng.integers(-50, 1100, 3000))
    lines = (f"{balance:,};{i % 7}\n".replace(",", ".") for i, balance in enumerate(balances))
    dataset = prepared(save("balance;visits\n" + "".join(lines)), columns=["balance"])
    np.testing.assert_array_equal(dataset.sample.features[:, 0], balances)


def test_a_short_table_reads_as_a_long_one_does(save, prepared, rng, monkeypatch):
    kinds = [["1", "-2.5", "NA", ""], ["$1,200", "$3", "7", "?"], ["yes", "no", ""], ["4", "5", "1e400"]]
    path = save(pd.DataFrame({f"q{i}": rng.choice(kinds[i % 4], 90) for i in range(9)}).to_csv(index=False))
    short = prepared(path).planned.matrix.parts.sources[0]
    monkeypatch.setattr("whichk.io.sql._SHORT", 0)
    np.testing.assert_array_equal(short, prepared(path).planned.matrix.parts.sources[0])
    assert short.shape == (90, 9) and np.nanmax(short[:, 5]) == 1200
