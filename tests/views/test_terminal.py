"""The screen that the command line prints."""

from dataclasses import replace

from whichk.views.terminal import result_screen


def test_notes_name_the_range_by_its_flags_and_leave_columns_alone(result):
    notes = ("Try a smaller k_min or a larger k_max.", "Left out stock_max, k_minutes.")
    screen = result_screen(replace(result, remarks=notes), 100)
    assert "a smaller --min-k or a larger --max-k." in screen and notes[1] in screen
