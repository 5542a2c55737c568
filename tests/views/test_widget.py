"""The widget's Python side. test_jupyterlab.py has the rest."""

import numpy as np
import pytest

import whichk

pytest.importorskip("anywidget")


def test_setting_it_from_python(result):
    widget, seen = result.widget(), []
    widget.observe(lambda change: seen.append(change["new"]), "k")
    widget.k = 7
    assert widget.mode == "manual" and widget.names is None
    np.testing.assert_array_equal(widget.labels, result.at(7).labels)
    widget.mode = "auto"
    assert seen == [7, result.k]
    widget.rule, widget.max_k = "chord", 2
    assert (widget.mode, widget.k) == ("auto", None)
    with pytest.raises(ValueError, match="chose no k"):
        _ = widget.labels
    widget.mode = "manual"
    assert widget.k == 1
    for name, value in {"k": 51, "max_k": 1, "rule": "gap"}.items():
        with pytest.raises(ValueError, match=name):
            setattr(widget, name, value)


def test_the_clustering_is_what_is_on_show_with_its_names(result):
    widget = result.named(["Ash", "Birch", "Cedar", "Elm"]).widget()
    assert widget.clustering.names == ["Ash", "Birch", "Cedar", "Elm"]
    widget.set_state({"_names": {"5": ["", "Yew", "", "", ""]}})
    assert widget.clustering.names is None
    widget.k = 5
    rows = widget.clustering.labelled()
    np.testing.assert_array_equal(rows["cluster"], result.at(5).labels)
    assert set(rows["cluster_name"][rows["cluster"] == 1]) == {"Yew"}


def test_it_has_a_summary_for_hosts_without_widgets(result):
    widget = result.named(["Ash", "Birch", "Cedar", "Elm"]).widget(k=4)
    data, _ = widget._repr_mimebundle_()
    assert widget.names[1] == "Birch" and "1 Birch" in data["text/html"]
    assert data["text/plain"] == "Chooser(mode='manual', rule='auto', max_k=20, k=4)"


def test_the_labels_are_those_on_show_where_min_share_cannot_hold(table):
    widget = whichk.choose_k(table, min_share=0.08).widget()
    widget.max_k = 3
    assert widget.k <= 3
    widget.k = 20
    assert len(set(widget.labels) - {-1}) == 20


def edit(widget, key, *asked):
    """As the page asks for one. Gives Python's complaint, if it has any."""
    replies = []
    widget.send = replies.append
    widget._reply(widget, {"edit": list(asked), "key": key}, [])
    return replies[-1]["problem"]


def test_edits_follow_each_other_keep_their_names_and_can_be_undone(result):
    widget = result.named(["Ash", "Birch", "Cedar", "Elm"]).widget()
    assert not edit(widget, "4", "merge", 2, 3) and (widget.mode, widget.k, widget.shown) == ("manual", 4, 3)
    assert sorted(widget.names) == ["Ash", "Birch", "Cedar + Elm"]
    widget.set_state({"_names": widget._names | {"4e": ["", "Yew", "Oak"]}})
    assert not edit(widget, "4e", "divide", 0)
    expected = result.merged(2, 3).divided(0)
    np.testing.assert_array_equal(widget.labels, expected.labels)
    assert widget.shown == expected.k and {"Yew", "Oak"} < set(widget.clustering.names)
    assert "2 and 3 were merged, then 0 was divided" in widget._repr_mimebundle_()[0]["text/html"]
    widget.mode = "auto"
    np.testing.assert_array_equal(widget.labels, result.labels)
    widget.mode = "manual"
    assert not edit(widget, "4e", "undo") and widget.names == ["0", "Yew", "Oak"]
    assert not edit(widget, "4e", "undo") and widget.names == ["Ash", "Birch", "Cedar", "Elm"]


def test_an_edit_that_cannot_be_made_or_comes_too_late_changes_nothing():
    widget = whichk.choose_k(np.repeat([[0.0, 0], [5, 9], [9, 0]], [30, 20, 10], axis=0)).widget()
    assert "alike" in edit(widget, "3", "divide", 0)
    assert not edit(widget, "2", "merge", 0, 1) and (widget.mode, widget.shown) == ("auto", 3)
    assert not edit(widget, "3", "merge", 0, 1) and not edit(widget, "3e", "merge", 0, 1)
    assert set(widget.labels) == {0}
