"""The header rows of survey tools are no respondents, and no respondent is taken for one."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

from whichk.compute.threads import Run
from whichk.io import sql
from whichk.io.joining import as_sql
from whichk.io.readers import encoding
from whichk.io.sources import open_table
from whichk.io.table import ReadOptions
from whichk.io.writers import write_labels

N = 40
AGREE = np.array(["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"])
QUESTIONS = [
    "How was it? - The food",
    "How was it? - The staff",
    'I like the "new" menu,\nall in all',
    "Your view:",
]
WORDING = [" ".join(question.split()) for question in QUESTIONS]
CODES = ["Q1_1", "Q1_2", "Q2", "Q3"]
FORMS = ["csv", "semicolons", "utf-16", "xlsx", "large", "folder", "titled"]


@pytest.fixture(params=["words", "numbers"])
def answers(request, rng):
    values = rng.integers(5, size=(N, 4))
    return (AGREE[values] if request.param == "words" else values + 1).tolist()


@pytest.fixture(params=FORMS)
def exported(request, tmp_path, monkeypatch):
    def write(*rows):
        form, path = request.param, tmp_path / "in" / "t.csv"
        path.parent.mkdir(exist_ok=True)
        if form == "xlsx":
            pd.DataFrame(rows).to_excel(path := tmp_path / "t.xlsx", header=False, index=False)
            return opened(path)
        if form == "large":
            monkeypatch.setattr(encoding, "LARGE_BYTES", 0)
            monkeypatch.setattr(sql, "HELD_VALUES", 10)
        with path.open("w", encoding="utf-16" if form == "utf-16" else "utf-8-sig", newline="") as file:
            writer = csv.writer(file, delimiter={"utf-16": "\t", "semicolons": ";"}.get(form, ","))
            writer.writerows([["Our survey"], [], *rows] if form == "titled" else rows)
        return opened(path.parent if form == "folder" else path)

    return write


def opened(path):
    return open_table(path, ReadOptions(), Run.of())


def labels(table):
    return {name: declared.label for name, declared in table.declared.items()}


def holds(table, name, cells):
    return as_sql(table).texts(name) == [str(cell) or None for cell in cells]


def with_own_columns(answers):
    return [[f"2026-03-{1 + i % 28:02} 10:00:00", f"R_{i}x", 200 + i, *row] for i, row in enumerate(answers)]


@pytest.mark.parametrize("ids", [json.dumps, str, None])
@pytest.mark.parametrize("own", [True, False])
def test_qualtrics(ids, own, answers, exported, tmp_path):
    names = ["StartDate", "ResponseId", "Duration (in seconds)", *CODES]
    header = [names, ["Start Date", "Response ID", "Duration (in seconds)", *QUESTIONS]]
    header += [[ids({"ImportId": name}) for name in names]] if ids else []
    table = exported(*(row[0 if own else 3 :] for row in [*header, *with_own_columns(answers)]))
    assert list(table.kinds) == names[0 if own else 3 :]
    assert holds(table, "Q1_1", [row[0] for row in answers])
    assert [labels(table)[code] for code in CODES] == WORDING
    write_labels(table, [np.arange(N)], tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet").cluster.tolist() == list(range(N))


def test_qualtrics_with_its_older_names_and_a_trailing_separator(answers, exported):
    header = [["V8", "V1", "V10", *CODES], ["StartDate", "ResponseID", "Finished", *QUESTIONS]]
    table = exported(*([*row, ""] for row in [*header, *with_own_columns(answers)]))
    assert holds(table, "Q3", [row[3] for row in answers])
    assert labels(table).items() >= {"V1": "ResponseID", "Q2": WORDING[2]}.items()


def test_qualtrics_with_a_long_text_to_read_first(answers, exported):
    consent = "\n".join(f"Clause {i}; please read it, slowly" for i in range(90))
    ids = [json.dumps({"ImportId": code, "timeZone": "Z"}) for code in CODES]
    table = exported(CODES, [consent, *QUESTIONS[1:]], ids, *answers)
    assert list(table.kinds) == CODES and holds(table, "Q3", [row[3] for row in answers])


def test_qualtrics_without_its_wording(answers, exported):
    table = exported(CODES, [json.dumps({"ImportId": code}) for code in CODES], *answers)
    assert holds(table, "Q3", [row[3] for row in answers]) and not labels(table)


@pytest.mark.parametrize("columns", [range(9), range(1, 9), [0, 1, 2, 5, 6], [0, 3], [0, 5, 6]])
def test_surveymonkey(columns, answers, exported):
    top = ["Respondent ID", "How was it?", "", "Your view:", "Why?", "Hobbies", "", "Sex", ""]
    parts = [
        "",
        "The food",
        "The staff",
        "Response",
        "Open-Ended Response",
        "Golf",
        "Chess",
        "Response",
        "Other",
    ]
    names = ["Respondent ID", "How was it? - The food", "How was it? - The staff", "Your view:", "Why?"]
    names += ["Hobbies - Golf", "Hobbies - Chess", "Sex", "Sex - Other"]
    rows = [
        [118_000 + i, *row[:3], f"Reason {i}", "Golf" * (i % 2), "Chess" * (i % 3 == 0), "FM"[i % 2], ""]
        for i, row in enumerate(answers)
    ]
    table = exported(*([row[j] for j in columns] for row in [top, parts, *rows]))
    assert list(table.kinds) == [names[j] for j in columns]
    assert holds(table, names[columns[0]], [row[columns[0]] for row in rows])


def test_google_forms(answers, exported):
    names = [
        "Timestamp",
        "What do you do?",
        "How was it? [The food]",
        "How was it? [The staff]",
        *QUESTIONS[2:],
    ]
    ticks = [";".join(["Golf", "Chess", "Jazz"][: 1 + i % 3]) for i in range(N)]
    rows = [[f"2026/03/01 9:{i + 10}:00 AM GMT+1", ticks[i], *row] for i, row in enumerate(answers)]
    table = exported(names, *rows)
    assert list(table.kinds) == names and holds(table, names[1], ticks) and not labels(table)


def test_limesurvey_with_codes_before_the_wording(answers, exported):
    names = [
        "id. Response ID",
        "Q1[SQ001]. How was it? [The food]",
        "Q1[SQ002]. How was it? [The staff]",
        "Q2.",
        "Q3. Why?",
    ]
    table = exported(names, *([i + 1, *row] for i, row in enumerate(answers)))
    assert holds(table, names[0], range(1, N + 1))
    assert list(labels(table).values()) == [
        "Response ID",
        "How was it? [The food]",
        "How was it? [The staff]",
        "Why?",
    ]


def test_limesurvey_with_codes_below_the_wording(answers, exported):
    names = ["Date submitted", "Token", "Last page", "Seed", *WORDING]
    rows = [[*row[:3], 7 * row[2], *row[3:]] for row in with_own_columns(answers)]
    table = exported(names, ["submitdate", "token", "lastpage", "seed", *CODES], *rows)
    assert list(table.kinds) == names and holds(table, "Your view:", [row[3] for row in answers])
    assert not labels(table)


@pytest.mark.parametrize(
    "first",
    [
        ["Reykjavik", "Capital", "Iceland"],
        ["I would rather not say", "I would rather not say", "I would rather not say"],
        ["Why do you ask?", "What is this for?", "North"],
        ["Why do you ask?", "What is this for?", 3],
        ["", "Response", ""],
        ["n/a", "?", "-"],
    ],
)
def test_an_odd_first_respondent_stays(first, exported, rng):
    rows = [
        [rng.choice(["Ayr", "Hull"]), rng.choice(["Coast", "Hills"]), rng.choice(["North", "South"])]
        for _ in range(N)
    ]
    table = exported(["town", "area", "country"], first, *rows)
    assert holds(table, "town", [row[0] for row in [first, *rows]])


@pytest.mark.parametrize("above", [["Customers", "", "", ""], ["", "Money", "", "Outcome"]])
@pytest.mark.parametrize("index", ["", "id"])
def test_a_title_over_a_column_called_response_is_no_question(above, index, save):
    rows = [
        above,
        [index, "income", "spend", "Response"],
        *([i, 7 * i % 13, i * i % 11, i % 2] for i in range(N)),
    ]
    table = opened(save("".join(",".join(map(str, row)) + "\n" for row in rows)))
    assert list(table.kinds) == [index or "col1", "income", "spend", "Response"]
