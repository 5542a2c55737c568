import threading

import pytest

from whichk.compute.threads import Run


def test_items_run_side_by_side():
    meeting = threading.Barrier(3, timeout=60)
    assert sorted(Run(n_jobs=3).map(lambda _: meeting.wait(), range(3))) == [0, 1, 2]


def test_a_task_may_map_in_turn_however_busy_the_helpers_are():
    run = Run(n_jobs=2)

    def leaves(depth):
        return sum(run.map(leaves, [depth - 1] * 3)) if depth else 1

    assert leaves(5) == 3**5


def test_an_error_reaches_the_caller_and_the_helpers_go_on():
    run = Run(n_jobs=3)
    with pytest.raises(ZeroDivisionError):
        run.map(lambda number: 1 / number, [2, 1, 0, 4])
    assert run.map(lambda number: 1 / number, [2, 1, 4]) == [0.5, 1, 0.25]


def test_calls_with_different_numbers_of_jobs_share_their_helpers():
    before = threading.active_count()
    for n_jobs in range(2, 13):
        assert Run(n_jobs=n_jobs).map(abs, range(-20, 0)) == list(range(20, 0, -1))
    assert threading.active_count() <= before + 12
