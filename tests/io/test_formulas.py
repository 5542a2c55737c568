import duckdb
import pytest

from whichk.io.formulas import defused, defused_sql

RUN = [
    *("=A1", " =1", "\t=1", "@SUM(A1)", "-Åsa", "- item", "+A1", "-$A$1", "-(1)", '+"a"&B1', "--A1"),
    *("-2+3+cmd|' /C calc'!A0", "-20% * A1", "-1,5+A1", "-1e3+A1", "+1-555-0100", "-7z|a!b"),
]
LEFT = [
    *("", "-", "--", "++", "+/-", "-20% off", "-20% off!", "+44 20 7946 0000", "-3 (never)", "-2 to -1"),
    *("-1.5", "-1e-05", "-$5.00", "+18", "a=b", "'quoted'", "'-20% off"),
]


@pytest.mark.parametrize("text", RUN)
def test_a_formula_gets_an_apostrophe(text):
    assert defused(text) == f"'{text}"


@pytest.mark.parametrize("text", LEFT)
def test_other_text_is_left_alone(text):
    assert defused(text) == text


def test_no_two_texts_become_one_and_sql_agrees(rng):
    signs = list("''=@--++ \t\n\v\u00a0011.,e%$€Aé(|/")
    texts = [*RUN, *LEFT, *("".join(rng.choice(signs, rng.integers(7))) for _ in range(3000))]
    assert len(set(map(defused, texts))) == len(set(texts))
    found = duckdb.execute(f"SELECT {defused_sql('cell')} FROM unnest(?) AS t(cell)", [texts]).fetchall()
    assert [cell for (cell,) in found] == list(map(defused, texts))
