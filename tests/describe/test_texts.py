"""Texts, with the real default embedder. It is downloaded once, and the tests skip where it cannot be."""

import json
import sys

import numpy as np
import pandas as pd
import pytest

import whichk
from whichk.compute.threads import Run
from whichk.io.embedding import DEFAULT_MODEL, SentenceModel
from whichk.io.embedding.files import DownloadError
from whichk.views.terminal import result_screen

TOPICS = {
    "parcel": ["has not arrived", "is late", "was lost in the post", "went to the wrong address"],
    "password": ["does not work", "needs a reset", "is forgotten", "has expired"],
    "invoice": ["shows the wrong amount", "was charged twice", "lacks the tax", "is too high"],
}
ENDINGS = ["", " again", ", please help", " today", " this week", " and I am cross", " it seems", ", thanks"]


@pytest.fixture(scope="module")
def embedder():
    try:
        return SentenceModel(DEFAULT_MODEL, download=True)
    except DownloadError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def tickets():
    rows = [
        (f"My {topic} {what}{end}", topic) for topic in TOPICS for what in TOPICS[topic] for end in ENDINGS
    ]
    return pd.DataFrame([*rows, (" ", None)], columns=["body", "team"])


def test_a_vector_does_not_depend_on_the_other_texts(embedder, tickets):
    texts = [*tickets.body[::9], "word " * 2000, tickets.body[0]]
    together, run = embedder.embed(texts, Run.of()), Run.of()
    np.testing.assert_allclose(together, [embedder.embed([text], run)[0] for text in texts], atol=1e-5)
    assert (together[0] == together[-1]).all()


def test_topics_are_found_described_saved_and_predicted(embedder, tickets, tmp_path):
    result = whichk.choose_k(tickets, text="body")
    topics = result.at(3)
    assert topics.labels[-1] == -1 and topics.sizes.tolist() == [32, 32, 32]
    assert {phrase.split(", ")[0] for phrase in topics.profile().phrases} == set(TOPICS)
    assert "My parcel" in result_screen(result, 100, k=3)
    assert "My parcel" not in json.dumps(result.to_dict(3))
    topics.save(tmp_path / "m.json")
    model = whichk.load(tmp_path / "m.json")
    assert json.loads((tmp_path / "m.json").read_text())["embedder"]["model"] == DEFAULT_MODEL
    new = pd.DataFrame({"body": ["I cannot log in", "Where is my package?", None]})
    assert model.predict(new).tolist() == [topics.labels[32], topics.labels[0], -1]
    with pytest.raises(ValueError, match="cannot embed"):
        model.to_sql("tickets")


def test_a_dask_frame_of_texts_is_labelled(embedder, tickets):
    from dask.dataframe import from_pandas

    topics = whichk.choose_k(from_pandas(tickets, 2), text="body").at(3)
    assert topics.labelled().compute().cluster.tolist() == topics.labels.tolist()


def test_texts_beside_vectors_give_keywords(tickets):
    rows = tickets[:-1]
    vectors = np.repeat(np.eye(3, 32), 32, axis=0) + np.random.default_rng(0).normal(0, 0.03, (96, 32))
    result = whichk.choose_k(pd.DataFrame({"body": rows.body, "embedding": list(vectors)}))
    assert {phrase.split(", ")[0] for phrase in result.profile().phrases} == set(TOPICS)


def test_a_missing_extra_or_model_is_one_sentence(tickets, tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"needs the files tokenizer\.json"):
        whichk.choose_k(tickets, text="body", embedder=tmp_path)
    with pytest.raises(ValueError, match="not on this machine"):
        SentenceModel("nobody/no-such-model", download=False)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ValueError, match=r"whichk\[text\]"):
        whichk.choose_k(tickets, text="body")


def test_a_table_of_texts_alone_is_pointed_to_the_option(tickets):
    with pytest.raises(ValueError, match="add --text body"):
        whichk.choose_k(tickets[["body"]])


def test_non_answers_and_a_few_texts_in_other_scripts_get_no_label(embedder, tickets):
    others = ["No comment", "nothing to add.", "N/A", "idk"] * 10 + [
        "我的快递还没有送到",
        "Моя посылка не пришла",
    ]
    result = whichk.choose_k(pd.DataFrame({"body": [*tickets.body[:-1], *others]}), text="body").at(3)
    assert result.sizes.tolist() == [32, 32, 32] and (result.labels[96:] == -1).all()
    assert result.predict(pd.DataFrame({"body": others[-3:]})).tolist() == [-1] * 3


@pytest.mark.parametrize(
    "text",
    [
        *(
            "我的快递还没有送到",
            "พัสดุของฉันยังมาไม่ถึง",
            "荷物がまだ届いていません",
            "택배가 아직 도착하지 않았어요",
        ),
        *("Моя посылка до сих пор не пришла", "δεν έχει φτάσει ακόμα", "لم يصل الطرد الخاص بي بعد"),
    ],
)
def test_a_script_that_the_embedder_lacks_stops_the_fit(text, embedder):
    with pytest.raises(ValueError, match=r"--embedder \S+multilingual"):
        whichk.choose_k(pd.DataFrame({"body": [f"{text} {i}" for i in range(30)]}), text="body")


def test_accents_symbols_and_quoted_names_are_read(embedder):
    texts = [
        "Ça n’a pas été livré",
        "Late again 😡😡😡",
        "The parcel to 北京 is late",
        "Đơn hàng chưa đến",
        "£5 €6",
    ]
    assert all(map(embedder.reads, texts))


def test_a_broad_topic_opens_into_its_parts(embedder, tickets):
    topics = whichk.choose_k(tickets, text="body").at(3)
    parts = topics.merged(0, 1).divided(0, k=2)
    assert len(set(zip(topics.labels, parts.labels, strict=True))) == 4
    assert parts.predict(tickets).tolist() == parts.labels.tolist()
    assert sorted(parts.profile().phrases) == sorted(topics.profile().phrases)
    with pytest.raises(ValueError, match="texts have none"):
        parts.tree()
