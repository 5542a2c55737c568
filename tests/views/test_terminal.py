"""The screen that the command line prints."""

from dataclasses import replace

import numpy as np
import pandas as pd

import whichk
from whichk.views.terminal import result_screen


def test_notes_name_the_range_by_its_flags_and_leave_columns_alone(result):
    notes = ("Try a smaller k_min or a larger k_max.", "Left out stock_max, k_minutes.")
    screen = result_screen(replace(result, remarks=notes), 100)
    assert "a smaller --min-k or a larger --max-k." in screen and notes[1] in screen


def test_a_series_is_shown_from_end_to_end():
    slopes = np.repeat([-1, 0, 1], 60)[:, None] * np.linspace(1, 5, 41)
    noise = np.random.default_rng(0).normal(0, 0.2, slopes.shape)
    result = whichk.choose_k(pd.DataFrame(10 + slopes + noise, columns=map(str, range(1980, 2021))))
    years = [line[:4] for line in result_screen(result, 100).splitlines() if line[:4].isdigit()]
    assert years == ["1980", "1990", "2000", "2010", "2020"]


def test_a_number_is_set_off_from_its_share_and_from_its_column():
    rng, group = np.random.default_rng(0), np.repeat([0, 1], [200, 100])
    orders = np.where(group, rng.integers(30, 50, 300), 1)
    frame = pd.DataFrame({"x": rng.normal(10 * group), "col2": orders, "channel": 1 + group})
    screen = result_screen(whichk.choose_k(frame, columns=["x", "col2"]), 100, k=2)
    assert "1 (100%)  2 (100%)" in screen and "col2: 1" in screen


def test_the_probabilities_of_latent_classes_are_not_called_separation():
    rng = np.random.default_rng(0)
    answers = rng.normal(size=(400, 1)) + rng.normal(size=(400, 8)) > 0
    screen = result_screen(whichk.choose_k(pd.DataFrame(answers).add_prefix("q"), geometry="classes"), 100)
    assert "mean probability" in screen and "separation" not in screen
