"""Each format gives the same table, and what a file or frame declares reaches it."""

import datetime
import gzip
import io
import json
import sys
import zipfile
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from scipy import sparse
from scipy.io import mmwrite

from whichk.compute.threads import Run
from whichk.io.joining import as_sql
from whichk.io.levels import Levels
from whichk.io.sources import open_table
from whichk.io.spelling import Spelling
from whichk.io.table import Declared, ReadOptions, TextCounts
from whichk.io.writers import write_labels

N = 12
PLAIN = pd.DataFrame(
    {"town": ["Ayr", "Évry, Sud", None] * 4, "x": np.arange(N) * 1.5, "y": np.arange(N) ** 2}
)
TYPED = PLAIN.assign(
    town=PLAIN.town.astype("category"),
    branch=pd.Categorical([41, 2, 7] * 4),
    mood=pd.Categorical(["high", "low"] * 6, ["low", "middling", "high"], ordered=True),
    stars=pd.Categorical([3, 1, 2] * 4, ordered=True),
    wait=pd.to_timedelta(np.arange(N), "min"),
    month=pd.period_range("2020-01", periods=N, freq="M"),
).set_axis(pd.Index(np.arange(N) ** 3, name="key"))
LABELS = [np.arange(N, dtype=np.int32) % 3 - 1]
ARFF = """% towns, and more
@RELATION t
@attribute town {Ayr,'Évry, Sud'}
@attribute\tx\tinteger [0,99]
@attribute 'y' NUMERIC
@attribute class {1,2}
@attribute 'seen on' date "yyyy-MM-dd"
@attribute remark string
@data
""" + "".join(
    f"{t!r},{x},{y},{y % 2 + 1},2020-01-01,'a b'\n".replace("None", "?") for t, x, y in PLAIN.values
)


def opened(data, **options):
    return open_table(data, ReadOptions(**options), Run.of())


def numbers(table, *names):
    return table.read(dict.fromkeys(names, Spelling()))


def zipped(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def as_stream(path):
    with pa.ipc.new_stream(path, pa.table(PLAIN).schema) as writer:
        writer.write_table(pa.table(PLAIN))


FORMS = {
    "t.feather": PLAIN.to_feather,
    "t.arrows": as_stream,
    "polars.arrow": lambda path: pl.from_pandas(PLAIN).write_ipc(path, compression="zstd"),
    "t.sav": lambda path: pyreadstat.write_sav(PLAIN.fillna(""), path),
    "t.zsav": lambda path: pyreadstat.write_sav(PLAIN.fillna(""), path, compress=True),
    "t.dta": lambda path: PLAIN.fillna("").to_stata(path, write_index=False, version=118),
    "old.dta": lambda path: PLAIN.fillna("").to_stata(path, write_index=False, version=114),
    "t.arff": lambda path: path.write_text(ARFF, "utf-8"),
    "arff.txt": lambda path: path.write_bytes(gzip.compress(ARFF.encode("cp1252"))),
    "csv.zip": lambda path: zipped(path, **{"a/t.csv": PLAIN.to_csv(index=False), "__MACOSX/._t.csv": "x"}),
    "json.zip": lambda path: zipped(path, **{"README.txt": "Hello", "t.json": PLAIN.to_json()}),
    "parquet.zip": lambda path: zipped(path, t=PLAIN.to_parquet()),
    "lists.json": lambda path: path.write_text(json.dumps(PLAIN.to_dict("list"), indent=1)),
    "wrapped.json": lambda path: path.write_text(json.dumps({"n": N, "rows": PLAIN.to_dict("records")})),
    "indented.json": lambda path: path.write_text(
        "\n".join(json.dumps(row, indent=1) for row in PLAIN.to_dict("records"))
    ),
} | {
    f"{orient}.json": lambda path, orient=orient: PLAIN.to_json(path, orient=orient)
    for orient in ("columns", "index", "records", "split", "table")
}


@pytest.mark.parametrize("name", FORMS)
def test_each_format_gives_the_same_table(name, tmp_path):
    FORMS[name](tmp_path / name)
    table = opened(tmp_path / name)
    np.testing.assert_array_equal(numbers(table, "x", "y"), PLAIN[["x", "y"]])
    assert table.texts("town") == PLAIN.town.tolist()
    assert "index" not in table.kinds or table.declared["index"].role == "index"
    write_labels(table, LABELS, tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    pd.testing.assert_frame_equal(written[list(PLAIN)].fillna(""), PLAIN.fillna(""))


@pytest.mark.parametrize("name", ["t.feather", "t.sav", "t.dta", "csv.zip", "columns.json", "t.arff"])
def test_a_file_cut_short_gets_a_message(name, tmp_path):
    FORMS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 3])
    with pytest.raises(ValueError, match=f"Cannot read {name}"):
        opened(path)


def test_an_archive_of_two_tables_names_them(tmp_path):
    zipped(tmp_path / "t.zip", **{"a.csv": "1", "b.csv": "2"})
    with pytest.raises(ValueError, match=r"a\.csv, b\.csv.*Unpack"):
        opened(tmp_path / "t.zip")


@pytest.mark.parametrize("form", ["pandas", "arrow", "t.parquet", "t.feather", "folder"])
def test_types_are_declared(form, tmp_path):
    data = {"pandas": TYPED, "arrow": pa.table(TYPED), "folder": tmp_path}.get(form, tmp_path / form)
    TYPED.to_parquet(tmp_path / "t.parquet")
    if form == "t.feather":
        TYPED.to_feather(data)
    table = opened(data)
    assert table.declared == {
        "town": Declared("category"),
        "branch": Declared("category"),
        "mood": Declared("rating", ("low", "middling", "high")),
        "stars": Declared("rating", ("1", "2", "3")),
    } | ({} if form == "pandas" else {"key": Declared("index")})
    assert [table.kinds[name] for name in ("branch", "mood", "wait")] == ["number", "text", "date"]
    assert table.kinds["month"] != "number"
    whole = as_sql(table)
    assert numbers(whole, "branch")[:3, 0].tolist() == [41, 2, 7]
    assert whole.texts("wait")[1] == "00:01:00"


@pytest.mark.parametrize("form", ["frame", "arrow", "write_parquet", "write_ipc", "write_ipc_stream"])
def test_polars_declares_too(form, tmp_path):
    frame = pl.DataFrame(
        {"a": ["hi", None], "b": ["x", "y"], "c": [["p"], []], "d": [{"e": "f"}, None]},
        schema_overrides={"a": pl.Enum(["lo", "hi"]), "b": pl.Categorical, "c": pl.List(pl.Categorical)},
    )
    if form.startswith("write"):
        getattr(frame, form)(tmp_path / "t")
    views = frame.to_arrow(compat_level=pl.CompatLevel.newest())
    table = opened({"frame": frame, "arrow": views}.get(form, tmp_path / "t"))
    assert table.declared == {"a": Declared("rating", ("lo", "hi")), "b": Declared("category")}
    assert table.texts("a") == ["hi", None] and table.examples(["b"]) == {"b": ["x", "y"]}
    for suffix in ("csv", "xlsx", "jsonl", "parquet"):
        write_labels(table, [np.arange(2)], tmp_path / f"out.{suffix}")
    assert pl.read_parquet(tmp_path / "out.parquet").drop("cluster").rows() == frame.rows()


def test_arff_declares_its_nominal_attributes(save):
    table = opened(save(ARFF))
    assert table.declared == dict.fromkeys(["town", "class"], Declared("category"))
    assert (table.kinds["class"], table.texts("seen on")[0]) == ("number", "2020-01-01")


@pytest.mark.parametrize(
    ("style", "cell"), [("", "2020-01-01T10:00:00"), ('"yyyyMMdd"', "20200101"), ("'D'", "7")]
)
def test_arff_dates_in_any_format(style, cell, save):
    table = opened(
        save(f"@relation t\n@attribute x real\n@ATTRIBUTE\tat DATE {style}\n@data\n1,{cell}\n2,?\n")
    )
    assert (table.kinds, table.texts("at")) == ({"x": "number", "at": "date"}, [cell, None])


SPSS_DAY = (datetime.date(2023, 4, 1) - datetime.date(1582, 10, 14)).days * 86_400


@pytest.mark.parametrize(
    ("styles", "number", "text"),
    [
        ("%td %tdDD/NN/CCYY %-td %d %dD_m_Y", 23101, "2023-04-01"),
        ("%tc %tC %tcDDmonCCYY_HH:MM", 23101 * 86_400_000 + 90_000, "2023-04-01 00:01:30"),
        ("%tw", 63 * 52 + 1, "2023-01-08"),
        ("%tm %tmCCYY-NN", 63 * 12 + 3, "2023-04-01"),
        ("%tq", -1, "1959-10-01"),
        ("%th", 127, "2023-07-01"),
        ("%ty", 2023, "2023-01-01"),
        ("%tbsimple %tg", 12, "12"),
        ("%td %tm %ty", 99_999_999, "99999999"),
        ("DATE9 ADATE8 EDATE10 JDATE7 SDATE10 QYR8 MOYR8 WKYR10", SPSS_DAY, "2023-04-01"),
        ("DATETIME23.2 YMDHMS19", SPSS_DAY + 90, "2023-04-01 00:01:30"),
        ("TIME8 MTIME5", 90, "00:01:30"),
        ("TIME8 DTIME12", 2 * 86_400 + 90, "2 days, 0:01:30"),
        ("WKDAY3 MONTH3", 3, "3"),
    ],
)
def test_dates_in_any_format_of_spss_and_stata(styles, number, text, tmp_path):
    formats = {f"v{i}": style for i, style in enumerate(styles.split())}
    write = pyreadstat.write_dta if "%" in styles else pyreadstat.write_sav
    write(
        pd.DataFrame({name: [number, np.nan] * 6 for name in formats}),
        tmp_path / "t",
        variable_format=formats,
    )
    table = opened(tmp_path / "t")
    assert table.kinds == dict.fromkeys(formats, "date")
    assert [table.texts(name)[:2] for name in formats] == [[text, None]] * len(formats)
    for suffix in ("csv", "xlsx", "parquet", "jsonl"):
        write_labels(table, LABELS, tmp_path / f"out.{suffix}")
    assert pd.read_csv(tmp_path / "out.csv").v0.notna().tolist() == [True, False] * 6


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_variable_labels(write, tmp_path):
    write(PLAIN.fillna(""), tmp_path / "t", column_labels={"town": "Where do you live?", "x": "Your age "})
    assert opened(tmp_path / "t").declared == {
        "town": Declared(label="Where do you live?"),
        "x": Declared(label="Your age"),
    }


def test_spss_declares_open_ranges_and_the_gaps_of_texts_and_dates(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame(
            {"q": [1.0, 2, 3] * 4, "sex": ["f", "x", "o"] * 4, "seen": [SPSS_DAY, 0.0, SPSS_DAY] * 4}
        ),
        tmp_path / "t.sav",
        missing_ranges={"q": [{"lo": -np.inf, "hi": -1}], "sex": ["x"], "seen": [0]},
        variable_value_labels={"sex": {"f": "Female", "x": "Refused"}},
        variable_format={"seen": "DATE11"},
    )
    table = opened(tmp_path / "t.sav")
    assert table.declared == {"q": Declared(missing=((-np.inf, -1),))}
    assert table.texts("sex")[:3] == ["Female", None, "o"] and table.texts("seen")[:2] == ["2023-04-01", None]
    write_labels(table, LABELS, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split()[1:3] == ["1,f,2023-04-01,", "2,x,1582-10-14,0"]


@pytest.mark.parametrize("form", ["zip", "npz", "packed npz", "mtx", "sparse mtx", "sparse mtx.gz"])
def test_one_array_however_it_is_saved(form, tmp_path, rng):
    X, content = rng.poisson(1, (N, 3)), io.BytesIO()
    if form == "zip":
        np.save(content, X)
        zipped(tmp_path / "t", **{"data/X.npy": content.getvalue(), "README.md": "Hello"})
    else:
        save = {"npz": np.savez, "packed npz": np.savez_compressed}.get(form, mmwrite)
        save(content, sparse.coo_array(X) if "sparse" in form else X)
        (tmp_path / "t").write_bytes((gzip.compress if "gz" in form else bytes)(content.getvalue()))
    table = opened(tmp_path / "t")
    np.testing.assert_array_equal(table.matrix.toarray() if "sparse" in form else table.array, X)


def test_arrays_that_are_not_one_table_get_the_right_reason(tmp_path, save):
    np.savez(tmp_path / "t.npz", X=np.ones((3, 2)), y=np.ones(3))
    with pytest.raises(ValueError, match=r"X\.npy, y\.npy, not of one table"):
        opened(tmp_path / "t.npz")
    with pytest.raises(ValueError, match="as Matrix Market"):
        opened(save("%%MatrixMarket matrix coordinate real general\n3 3 2\n1 1 5\n"))
    with pytest.raises(ValueError, match="complex"):
        opened(save("%%MatrixMarket matrix coordinate complex general\n3 3 1\n1 1 5 1\n"))


@pytest.mark.parametrize(("prefix", "ending"), [("", ""), ("GSM1_", ".gz")])
def test_a_10x_folder_has_a_row_for_each_cell(prefix, ending, tmp_path, rng):
    X, matrix = rng.poisson(1, (N, 4)), io.BytesIO()
    mmwrite(matrix, sparse.coo_array(X.T))
    kinds = ["\tGene Expression"] * 3 + ["\tAntibody Capture"] if ending else [""] * 4
    files = {
        "matrix.mtx": matrix.getvalue(),
        "barcodes.tsv": "".join(f"AC{i}-1\n" for i in range(N)).encode(),
        "features.tsv" if ending else "genes.tsv": "".join(
            f"E{j}\tG{j}{k}\n" for j, k in enumerate(kinds)
        ).encode(),
    }
    for name, content in files.items():
        (tmp_path / f"{prefix}{name}{ending}").write_bytes(gzip.compress(content) if ending else content)
    for path in (tmp_path, tmp_path / f"{prefix}matrix.mtx{ending}"):
        table = opened(path)
        assert table.texts("barcode")[-1] == "AC11-1" and table.genes[:2] == ["G0", "G1"]
        np.testing.assert_array_equal(table.expression().toarray(), X[:, :3] if ending else X)


def test_spss_labels_and_missing_codes(tmp_path):
    answers = pd.DataFrame({"q": [1, 5, 98, 99, -1, np.nan] * 2})
    pyreadstat.write_sav(
        answers,
        tmp_path / "t.sav",
        missing_ranges={"q": [{"lo": 97, "hi": 99}, -1]},
        variable_value_labels={"q": {1: "low", 98: "refused"}},
    )
    table = opened(tmp_path / "t.sav")
    assert table.declared == {"q": Declared(labels={1: "low", 98: "refused"}, missing=((97, 99), (-1, -1)))}
    write_labels(table, LABELS, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split()[1:7] == ["1,", "5,0", "98,1", "99,", "-1,0", ",1"]


def test_statas_lettered_codes_are_gaps_and_are_written_back(tmp_path):
    answers = pd.DataFrame({"q": [1, "a", 3] * 4})
    labels = {"q": {1: "low", "a": "refused"}}
    pyreadstat.write_dta(
        answers, tmp_path / "t.dta", missing_user_values={"q": ["a"]}, variable_value_labels=labels
    )
    table = opened(tmp_path / "t.dta")
    np.testing.assert_array_equal(numbers(table, "q")[:3, 0], [1, np.nan, 3])
    assert table.declared["q"].labels == {1: "low"}
    write_labels(table, LABELS, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split()[1:4] == ["1,", ".a,0", "3,1"]


@pytest.mark.parametrize(
    ("module", "start", "extra"), [("pyreadstat", b"$FL2@(#)", "stats"), ("anndata", b"\x89HDF\r\n", "cells")]
)
def test_a_missing_extra_gives_its_command(module, start, extra, save, monkeypatch):
    monkeypatch.delitem(sys.modules, module, raising=False)
    monkeypatch.setattr("whichk.io.sources.is_anndata", lambda _: False)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ValueError, match=rf"pip install 'whichk\[{extra}\]'"):
        opened(save(start))


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("form", ["X_pca", "X", "sparse"])
def test_anndata(form, saved, tmp_path, rng):
    import anndata

    X, obs = rng.normal(size=(N, 4)), TYPED[["town", "x"]].set_axis([f"c{i}" for i in range(N)])
    cells = anndata.AnnData(X if form == "X" else sparse.csr_matrix(X), obs=obs)
    if form == "X_pca":
        cells.obsm["X_pca"] = X = X[:, :2] + 1
    cells.write_h5ad(tmp_path / "t.h5ad")
    table = opened(tmp_path / "t.h5ad" if saved else cells)
    if form == "X_pca":
        table.add_embedding(table.usual)
        assert (numbers(table, *table.find([form])) == X).all()
    else:
        assert table.usual == "X" and (table.expression(np.array([1, 4])).toarray() == X[[1, 4]]).all()
    assert table.declared == {"obs_names": Declared("index"), "town": Declared("category")}
    write_labels(table, LABELS, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().startswith("obs_names,town,x,cluster\nc0,Ayr,0.0,\n")
    assert list(cells.obs) == ["town", "x"]


def test_odd_columns_of_frames():
    frame = pd.DataFrame(
        {
            "mixed": [1, "two", None, 4.5],
            "huge": [2**70, 1, 2, 3],
            "bins": pd.cut([1, 2, 3, 4], 2),
            "empty": [None] * 4,
            "ragged": [[1], [1, 2], None, []],
            "v": [np.ones(2, "f4"), np.ones(2), None, np.zeros(2)],
            "at": pd.to_datetime(["2020-01-01 10:00"] * 4).tz_localize("Europe/Oslo"),
        }
    )
    table = opened(frame)
    assert table.texts("mixed") == ["1", "two", None, "4.5"] and table.texts("bins")[3] == "(2.5, 4.0]"
    assert [table.kinds[name] for name in ("ragged", "v[1]", "at")] == ["nested", "number", "date"]
    assert numbers(table, "huge", "v[1]")[0].tolist() == [2.0**70, 1]
    assert as_sql(table).texts("huge")[0] == str(2**70)
    assert numbers(opened(pa.table({"id": [2**60 + 1]})), "id")[0, 0] == 2.0**60


@pytest.mark.parametrize("convert", [pd.DataFrame, lambda f: f.astype("category"), pl.from_pandas, pa.table])
def test_coded_texts_agree_with_plain_python(convert, rng):
    cells = rng.choice(np.array([*map(str, range(30)), "x", " Y", None]), 200).tolist()
    table, rows = opened(convert(pd.DataFrame({"a": cells}))), Counter(filter(None, cells))
    for limit in (5, 100):
        assert table.count(["a"], limit) == {"a": TextCounts.of(rows, rows.total(), limit)}
    expected = [np.nan if c is None else float(c) if c.isdigit() else np.inf for c in cells]
    np.testing.assert_array_equal(numbers(table, "a")[:, 0], expected)
    levels = Levels(("y", "3"), (0.0, 1.0))
    np.testing.assert_array_equal(table.read({"a": levels})[:, 0], levels.of_texts(c or "" for c in cells))
    assert table.misfits({"a": Spelling()}) == {"a": [" Y", "x"]}


@pytest.mark.parametrize("form", ["t.csv", "t.parquet", "folder", "pandas", "polars", "dask"])
def test_any_table_can_be_aggregated_in_sql_and_labelled(form, tmp_path):
    import dask.dataframe as dd

    log = pd.DataFrame({"who": ["a", "b", "c"] * 4, "paid": [f"{i},5" for i in range(N)]})
    log.to_csv(tmp_path / "t.csv", index=False)
    log.to_parquet(tmp_path / "t.parquet")
    (tmp_path / "folder").mkdir()
    for i in (0, 6):
        log[i : i + 6].to_csv(tmp_path / "folder" / f"{i}.csv", index=False)
    frames = {"pandas": log, "polars": pl.from_pandas(log), "dask": dd.from_pandas(log, npartitions=3)}
    whole = as_sql(opened(frames.get(form, tmp_path / form)))
    who, paid = whole.text_sql("who"), whole.number_sql("paid", Spelling(","))
    table = whole.derive(
        f"SELECT {who} AS who, sum({paid}) AS paid FROM {whole.relation} GROUP BY 1 ORDER BY 1"
    )
    assert numbers(table, "paid")[:, 0].tolist() == [20, 24, 28]
    write_labels(table, [np.array([0, 1, 0])], tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet").values.tolist() == [
        ["a", 20, 0],
        ["b", 24, 1],
        ["c", 28, 0],
    ]
    assert table.path == (None if form in frames else tmp_path / form)


@pytest.mark.parametrize("source", ["t.csv", "t.feather", "t.xlsx"])
@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl", "xlsx"])
def test_names_and_further_columns(source, suffix, tmp_path):
    frame = PLAIN.assign(strength=1)
    save = {"t.csv": frame.to_csv, "t.feather": frame.to_feather, "t.xlsx": frame.to_excel}[source]
    save(tmp_path / source)
    extras = {"strength": np.array_split(np.arange(N) / 4, 5), "outlier": [np.arange(N) % 2 == 1]}
    out = tmp_path / f"out.{suffix}"
    write_labels(opened(tmp_path / source), LABELS, out, names=["It's", "B"], extras=extras)
    read = {"csv": pd.read_csv, "parquet": pd.read_parquet, "xlsx": pd.read_excel}.get(suffix)
    written = (read(out) if read else pd.read_json(out, lines=True)).iloc[:, -4:]
    assert list(written) == ["cluster", "cluster_name", "strength_2", "outlier"]
    assert written.iloc[0].isna().all()
    assert written[1:3].values.tolist() == [[0, "It's", 0.25, True], [1, "B", 0.5, False]]
