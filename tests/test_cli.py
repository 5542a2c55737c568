import gzip
import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import whichk
from whichk.cli import main
from whichk.cli.choose import choose
from whichk.rules.table import RULES
from whichk.views.text import column_chart

RANDOM = np.random.default_rng(0)
TRUTH = np.repeat([0, 1, 2], [60, 40, 20])
POINTS = np.array([[0, 0], [12, 0], [0, 12]])[TRUTH] + RANDOM.normal(size=(120, 2))
TABLE = pd.DataFrame(
    {"id": [f"{i:04}" for i in range(120)], "age": POINTS[:, 0], "spend": POINTS[:, 1] * 100}
)
KEYS = "k verdict confidence segments method rows features left_out standardised ks inertia votes notes"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    TABLE.to_csv("t.csv", index=False)

    def call(line, code=0):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        printed = capsys.readouterr()
        assert stop.value.code == code, printed.err
        return printed

    return call


def test_json_is_one_object(run):
    answer = json.loads(run("t.csv --json --max-k 8").out)
    assert set(KEYS.split()) <= set(answer)
    assert (answer["k"], answer["rows"], answer["left_out"], answer["ks"][-1]) == (3, 120, {"id": "id"}, 8)


def test_the_screen_starts_with_the_verdict_and_is_clean_when_piped(run):
    screen = run("t.csv --method calinski_harabasz").out
    assert screen.startswith("k = 3 by the rule calinski_harabasz") and "\x1b" not in screen
    assert all(part in screen for part in ("Inertia by k", "high age", "Standardised"))
    assert max(map(len, screen.splitlines())) <= 80


def test_the_screen_has_no_votes_and_only_the_counts_near_the_answer(run):
    lines = run("t.csv").out.splitlines()
    assert lines[0].startswith("k = 3: clear") and not any("kneedle" in line for line in lines)
    [axis] = [lines[i - 1] for i, line in enumerate(lines) if line.strip() == "^^"]
    assert axis.split() == [str(k) for k in range(1, 11)]


def test_the_screen_says_each_thing_once(run):
    pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3))).to_csv("t.csv", index=False)
    for line in ("t.csv", "t.csv --min-k 2", "t.csv --method chord --max-k 2"):
        text = " ".join(run(line).out.split())
        sentences = [each.strip("- ") for each in text.split(". ")]
        assert len(set(sentences)) == len(sentences) and text.count("practical") <= 1


def test_users_text_cannot_steer_the_terminal(run):
    towns = np.array(["\x1b[2J", "[bold]b", "c\x07"])[TRUTH]
    TABLE.assign(town=towns).rename(columns={"age": "\x1b]0;a\u202e"}).to_csv("t.csv", index=False)
    screen = run("t.csv --method calinski_harabasz").out
    assert all(line.isprintable() for line in screen.splitlines())
    assert r"\x1b[2J" in screen and "[bold]b" in screen
    assert "\x1b" not in run("t.csv --columns zzz", 2).err


def test_labels_save_and_predict_agree(run):
    run("t.csv --method calinski_harabasz --labels a.csv --save m.json")
    assert json.loads(run("predict m.json t.csv --labels b.csv --json").out)["sizes"] == [60, 40, 20]
    assert (
        Path("a.csv").read_text()
        == Path("b.csv").read_text()
        == TABLE.assign(cluster=TRUTH).to_csv(index=False)
    )


def test_outputs_follow_segments_where_k_is_one(run):
    pd.DataFrame(RANDOM.normal(size=(400, 3))).to_csv("t.csv", index=False)
    printed = run("t.csv --json --labels a.csv --save m.json")
    answer = json.loads(printed.out)
    assert answer["k"] == 1 and printed.err.count(f"{answer['segments']} segments, as k is 1") == 2
    assert pd.read_csv("a.csv").cluster.nunique() == answer["segments"] > 1


def test_k_by_hand(run):
    assert json.loads(run("t.csv --method chord -k 25 --json --labels a.csv").out)["k"] == 25
    assert pd.read_csv("a.csv").cluster.nunique() == 25
    assert run("t.csv --method chord -k 25").out.startswith("k = 25, as asked")


@pytest.mark.parametrize("at", [3, 300])
def test_a_long_curve_fits_the_screen_with_its_mark(at):
    xs = np.arange(1, 501)
    *lines, axis, mark = map(click.unstyle, column_chart("y", xs, 1 / xs, at, 60))
    assert max(map(len, [*lines, axis])) <= 60 and "█" in lines[1]
    assert axis[mark.index("^") :].split()[0] == str(at)


def test_every_rule_side_by_side(run):
    rows = [line.split() for line in run("t.csv --method all --max-k 5").out.splitlines() if line]
    assert set(RULES) <= {row[0] for row in rows} and ["silhouette", "3"] in [row[:2] for row in rows]


def test_transposed_labels_and_predictions(run):
    TABLE.set_index("id").add_prefix("s", axis=0).T.to_csv("t.csv")
    run("t.csv --transpose --method calinski_harabasz --labels a.csv --save m.json")
    run("predict m.json t.csv --transpose --labels b.csv")
    assert pd.read_csv("a.csv").cluster.tolist() == pd.read_csv("b.csv").cluster.tolist() == TRUTH.tolist()


CURVE = [1000, 600, 300, 50, 45, 41, 38, 36, 35]


@pytest.mark.parametrize(
    ("text", "options", "elbow"),
    [
        ("".join(f"{y}\n" for y in CURVE), "", 4),
        (",".join(map(str, CURVE)), "", 4),
        ("".join(f"{10 * x},{y}\n" for x, y in enumerate(CURVE, 1)), "", 40),
        (pd.DataFrame({"k": range(2, 11), "sse": CURVE}).to_csv(), "--method kneedle --option S=1", 5),
        (pd.DataFrame({"sse": CURVE, "k": range(2, 11), "t": 1}).to_csv(), "--x k --y sse", 5),
    ],
    ids=range(5),
)
def test_curve(text, options, elbow, run):
    Path("c.csv").write_text(text)
    assert json.loads(run(f"curve c.csv --json {options}").out)["x"] == elbow
    assert f"= {elbow} (" in run(f"curve c.csv {options}").out.splitlines()[0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nothing.csv", "nothing.csv"),
        ("t.csv --method elbo", "Did you mean"),
        ("t.csv --ignore aeg", "Did you mean 'age'"),
        ("t.csv --max-k 0", "--max-k"),
        ("t.csv --labels t.csv", "is an input"),
        ("t.csv --save ./t.csv", "is an input"),
        ("t.csv --labels a.csv --save a.csv", "its own"),
        ("t.csv --labels no/a.csv", "folder"),
        ("t.csv --labels a.doc", ".parquet"),
        ("t.csv --sheet 2", "not a workbook"),
        ("t.csv --encoding klingon", "--encoding"),
        ("t.csv --option labels=1", "no option"),
        ("t.csv --method chord -k 500", "number of rows"),
        ("t.csv -k 2001", "-k"),
        ("t.csv --option method=gap", "no option 'method'"),
        ("t.csv --method kneedle --option S=high", "'S' of kneedle must be a number"),
        ("t.csv --method kneedle --option online=no", "true or false"),
        ("curve t.csv --option x=1", "no option 'x'"),
        ("~old.csv", "Cannot read ~old.csv"),
        ("t.csv --save ~old/m.json", "folder"),
        pytest.param("a" * 300, "Cannot read", id="long input"),
        pytest.param(f"t.csv --save {'a' * 300}", "Cannot write", id="long output"),
        ("palette t.csv --error nan", "--error"),
        ("predict t.csv t.csv", "not a whichk model"),
        ("curve t.csv", "--x and --y"),
    ],
)
def test_bad_input_exits_with_2_and_loses_nothing(line, message, run):
    printed = run(line, 2)
    assert message in printed.err and not printed.out
    assert [path.name for path in Path().iterdir()] == ["t.csv"]
    assert Path("t.csv").read_text() == TABLE.to_csv(index=False)


def written(write, *arguments, **options):
    buffer = io.BytesIO()
    write(buffer, *arguments, **options)
    return buffer.getvalue()


def npz(**changes):
    parts = {"format": "csr", "shape": [2, 2], "data": [1.0, 2.0], "indices": [0, 1], "indptr": [0, 1, 2]}
    return written(np.savez, **parts | changes)


CSV = TABLE.to_csv(index=False).encode()
PNG = written(Image.fromarray(POINTS.astype(np.uint8)).save, "PNG")
WHOLE = {
    "csv.gz": gzip.compress(CSV),
    "parquet": TABLE.to_parquet(),
    "xlsx": written(TABLE.to_excel),
    "jsonl": TABLE.to_json(orient="records", lines=True).encode(),
    "npy": written(np.save, POINTS),
    "npz": npz(),
}
BAD_FILES = {
    f"cut.{kind}": ("", content[:-30], "Fetch|whole|Save|Write") for kind, content in WHOLE.items()
} | {
    "cut.csv": ("", CSV[: CSV.rindex(b",")], "middle of a row"),
    "empty.jsonl": ("", b"", "is empty"),
    "empty.npy": ("", written(np.save, POINTS[:0]), "is empty"),
    "text.npy": ("", written(np.save, [["a", "b"]]), "Save real numbers"),
    "cube.npy": ("", written(np.save, np.ones((2, 2, 2))), "one row for each"),
    "gaps.npy": ("", written(np.save, np.where(POINTS > 12, np.nan, POINTS)), "--gaps"),
    "indices.npz": ("", npz(indices=[0, 10**6]), "save_npz"),
    "format.npz": ("", npz(format=3), "save_npz"),
    "wide.npz": ("", npz(shape=[2, 10**12]), "the limit is"),
    "curve.npz": ("curve", npz(), "not a curve"),
    "image.png": ("", PNG, "whichk palette"),
    "cut.png": ("palette", PNG[:60], "cut short"),
    "header.csv": ("predict m.json", b"age,spend\n", "is empty"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_named_with_its_cure(name, run):
    command, content, cure = BAD_FILES[name]
    Path(name).write_bytes(content)
    shutil.copy(Path(__file__).parent / "data" / "model-v1.json", "m.json")
    message = run(f"{command} {name}", 2).err
    assert name in message and re.search(cure, message) and message.count("\n") == 1


@pytest.mark.parametrize(
    ("arguments", "shown", "heavy"),
    [(["--help"], "whichk predict", "numpy duckdb numba"), (["demo"], "setosa", "sklearn pandas matplotlib")],
)
def test_start_up_leaves_heavy_libraries_alone(arguments, shown, heavy):
    script = (
        "import atexit, sys; from whichk.cli import main;"
        f"atexit.register(lambda: print('loaded:', *set({heavy.split()}) & set(sys.modules)));"
        f"main({arguments})"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert shown in output and output.endswith("loaded:\n")


def test_the_first_run_says_that_it_compiles_and_the_next_uses_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    def python(*arguments):
        return subprocess.run([sys.executable, "-m", *arguments], capture_output=True, text=True, check=True)

    def cached():
        return {path.name for path in tmp_path.rglob("*.nbc")}

    python("whichk.cli.precompile")
    early = cached()
    first, second = python("whichk", "demo"), python("whichk", "demo")
    assert "Compiling" in first.stderr and not second.stderr and first.stdout == second.stdout
    assert {name.split("-")[0] for name in cached() - early} == {"layout.lay_tiles", "walk.walk"}


def test_without_a_writable_cache_it_works_and_says_how_to_get_one():
    script = (
        "from numba.core import caching; caching.CacheImpl._locator_classes = [];"
        "from whichk.cli import main; main(['demo'])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "NUMBA_CACHE_DIR" in done.stderr and done.stdout.startswith("k = 3")


def test_running_without_the_compiler_is_refused_in_a_sentence(monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    done = subprocess.run([sys.executable, "-m", "whichk", "demo"], capture_output=True, text=True)
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and "NUMBA_DISABLE_JIT" in done.stderr


def test_edits_apply_in_the_order_given_and_before_the_names(run):
    screen = run(
        "t.csv --divide 0:2 --merge 1,2 --divide 1:2 --names a,b,c,c --labels out.csv --tree t.sql"
    ).out
    expected = whichk.choose_k("t.csv").divided(0, 2).merged(1, 2).divided(1, 2)
    labelled = pd.read_csv("out.csv")
    assert labelled.cluster.tolist() == expected.labels.tolist() and "k = 4, as edited" in screen
    assert set(labelled.cluster_name) == set("abc") and "cluster_name" in Path("t.sql").read_text()
    summary = json.loads(run("t.csv --merge 1,2 --json --report r.html --plot p.png --tree t.txt").out)
    assert (summary["k"], summary["edits"], summary["clusters"][1]["size"]) == (2, [["merge", 1, 2]], 60)
    assert "→ cluster 1" in Path("t.txt").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--merge 1", "form A,B"),
        ("--divide x", "N:PARTS"),
        ("--merge 1,5", "0 to 2"),
        ("--tree t.png", ".txt"),
    ],
)
def test_edits_and_trees_that_are_refused(run, options, message):
    assert message in run(f"t.csv {options} --labels out.csv", 2).err and not Path("out.csv").exists()


def test_help_lists_each_option_once_and_the_usual_ones_first(run):
    shown = re.findall(r"^  (-[-\w]+)", run("--help").out, re.MULTILINE)
    options = [each.opts[0] for each in choose.params if each.opts[0] != "file"]
    assert sorted(shown[:-1]) == sorted(options) and shown[:2] == ["--labels", "--report"]
