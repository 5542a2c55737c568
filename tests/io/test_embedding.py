"""Sentence models as sentence-transformers saves them, on a tiny network whose vectors are known."""

import json
import os
import shutil
import stat
import zlib

import huggingface_hub
import numpy as np
import pytest

from whichk.compute.threads import Run
from whichk.io.embedding import Embedder, SentenceModel, cache
from whichk.io.embedding.files import DownloadError
from whichk.io.embedding.non_answers import says_nothing
from whichk.words import public

WORDS = ["[UNK]", "[CLS]", "[SEP]", "topic", "late", "parcel", "no", "comment"]
TOKENS = np.random.default_rng(0).normal(size=(len(WORDS), 4)).astype(np.float32)
POSITIONS = np.random.default_rng(1).normal(size=(256, 4)).astype(np.float32)
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"


def tokens_of(*words):
    ids = [WORDS.index(word) for word in ("[CLS]", *words, "[SEP]")]
    return TOKENS[ids] + POSITIONS[: len(ids)]


def unit(vector):
    return vector / np.linalg.norm(vector)


def write_network(path, position_input):
    onnx = pytest.importorskip("onnx")
    make = onnx.helper
    inputs = [
        make.make_tensor_value_info(name, onnx.TensorProto.INT64, ["b", "n"])
        for name in ("input_ids", position_input)
    ]
    nodes = [
        make.make_node("Gather", ["tokens", "input_ids"], ["a"]),
        make.make_node("Gather", ["positions", position_input], ["b"]),
        make.make_node("Add", ["a", "b"], ["out"]),
    ]
    tables = [onnx.numpy_helper.from_array(*each) for each in ((TOKENS, "tokens"), (POSITIONS, "positions"))]
    output = make.make_tensor_value_info("out", onnx.TensorProto.FLOAT, ["b", "n", 4])
    graph = make.make_graph(nodes, "tiny", inputs, [output], tables)
    network = make.make_model(graph, opset_imports=[make.make_opsetid("", 14)], ir_version=8)
    onnx.save(network, path, save_as_external_data=True, location="model.onnx_data")


@pytest.fixture
def saved(tmp_path):
    def save(files=(), position_input="position_ids"):
        folder = tmp_path / "tiny"
        shutil.rmtree(folder, ignore_errors=True)
        vocabulary = {word: i for i, word in enumerate(WORDS)}
        tokenizer = {
            "version": "1.0",
            "added_tokens": [],
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
            "model": {
                "type": "WordPiece",
                "vocab": vocabulary,
                "unk_token": "[UNK]",
                "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100,
            },
        }
        for name, document in {"tokenizer.json": tokenizer, "config.json": {}, **dict(files)}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(json.dumps(document))
        write_network(folder / "model.onnx", position_input)
        return str(folder)

    return save


def vector_of(folder, text="late parcel", **options):
    return Embedder("body", folder, **options).embed([text], True, Run())[1][0]


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({}, lambda tokens: tokens.mean(axis=0)),
        ({"pooling_mode": "cls"}, lambda tokens: tokens[0]),
        ({"pooling_mode_cls_token": True}, lambda tokens: tokens[0]),
        ({"pooling_mode_lasttoken": True, "pooling_mode_mean_tokens": False}, lambda tokens: tokens[-1]),
        ({"pooling_mode_max_tokens": True}, lambda tokens: tokens.max(axis=0)),
        ({"pooling_mode": "weightedmean"}, lambda tokens: np.array([1, 2, 3, 4]) @ tokens),
        (
            {"pooling_mode": ["mean_sqrt_len_tokens", "cls"]},
            lambda tokens: np.r_[tokens.sum(axis=0) / 2, tokens[0]],
        ),
    ],
)
def test_each_pooling(pooling, pool, saved):
    np.testing.assert_allclose(
        vector_of(saved({POOLING: pooling})), unit(pool(tokens_of("late", "parcel"))), atol=1e-6
    )


@pytest.mark.parametrize(
    "prompts",
    [
        {"prompts": {"a": "topic ", "b": "no "}, "default_prompt_name": "a"},
        {"prompts": {"Clustering": "topic "}},
    ],
)
@pytest.mark.parametrize(("included", "start"), [(True, 0), (False, 2)])
def test_prompts(prompts, included, start, saved):
    folder = saved({PROMPTS: prompts, POOLING: {"include_prompt": included}})
    np.testing.assert_allclose(
        vector_of(folder), unit(tokens_of("topic", "late", "parcel")[start:].mean(axis=0)), atol=1e-6
    )


def test_a_limit_on_tokens_and_lower_case(saved):
    folder = saved({"sentence_bert_config.json": {"max_seq_length": 3, "do_lower_case": True}})
    np.testing.assert_allclose(
        vector_of(folder, "LATE parcel"), unit(tokens_of("late").mean(axis=0)), atol=1e-6
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"files": {POOLING: {"pooling_mode": "median"}}}, "pooling 'median'"),
        ({"files": {"modules.json": [{"type": "models.Pooling", "path": "1_Pooling"}]}}, "lacks 1_Pooling"),
        ({"files": {"modules.json": [{"type": "models.Dense", "path": "2_Dense"}]}}, "module Dense"),
        ({"position_input": "task_id"}, "input task_id"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(options, cause, saved):
    with pytest.raises(ValueError, match=cause):
        vector_of(saved(**options))


def test_a_saved_model_notices_other_settings_and_other_external_weights(saved, tmp_path):
    fitted = Embedder("body", saved()).embed(["late"], False, Run())[0]
    assert Embedder.from_dict(fitted.to_dict()) == Embedder("body", "tiny", fitted.checksum)
    (tmp_path / "tiny" / "model.onnx_data").write_bytes(bytes(POSITIONS.nbytes))
    with pytest.raises(ValueError, match="not the embedder"):
        fitted.embed(["late"], False, Run())
    saved({POOLING: {"pooling_mode": "max"}})
    with pytest.raises(ValueError, match="not the embedder"):
        fitted.embed(["late"], False, Run())


def test_an_older_saved_model_embeds_as_it_did(saved, tmp_path):
    folder = saved(
        {POOLING: {"pooling_mode_max_tokens": True}, PROMPTS: {"prompts": {"clustering": "topic "}}}
    )
    checksum = zlib.crc32((tmp_path / "tiny" / "model.onnx").read_bytes())
    older = Embedder.from_dict({"column": "body", "model": folder, "checksum": checksum})
    [vector] = older.embed(["no comment"], False, Run())[1]
    np.testing.assert_allclose(vector, unit(tokens_of("no", "comment").mean(axis=0)), atol=1e-6)


def test_a_failed_download_of_the_pooling_is_tried_again(saved, tmp_path, monkeypatch):
    origin, local, failing = tmp_path / "tiny", tmp_path / "hub", {POOLING}
    saved({POOLING: {"pooling_mode": "cls"}})

    def download(name, file):
        if file in failing:
            raise OSError("The connection was reset")
        (local / file).parent.mkdir(parents=True, exist_ok=True)
        return shutil.copy(origin / file, local / file)

    listed = [path.relative_to(origin).as_posix() for path in origin.rglob("*.*")]
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda name: listed)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(
        huggingface_hub,
        "try_to_load_from_cache",
        lambda name, file: str(local / file) if (local / file).exists() else None,
    )
    for file in ("tokenizer.json", "model.onnx"):
        download("", file)
    with pytest.raises(DownloadError, match="reset"):
        vector_of("somebody/tiny")
    failing.clear()
    np.testing.assert_allclose(vector_of("somebody/tiny"), unit(tokens_of("late", "parcel")[0]), atol=1e-6)
    failing.update(listed)
    assert SentenceModel("somebody/tiny", download=False).width == 4


@pytest.fixture
def embedded(monkeypatch):
    """The texts that reach the network."""
    seen, embed = [], SentenceModel.embed
    monkeypatch.setattr(SentenceModel, "width", 4)
    monkeypatch.setattr(
        SentenceModel, "embed", lambda self, texts, run: seen.extend(texts) or embed(self, texts, run)
    )
    return seen


def test_a_text_is_embedded_once_and_kept_privately(saved, embedded, tmp_path, monkeypatch):
    monkeypatch.setenv("WHICHK_CACHE_DIR", str(folder := tmp_path / "cache"))
    embedder = Embedder("body", saved())
    first = embedder.embed(["late parcel", "topic", "topic "], False, Run())[1]
    _, again, [note] = embedder.embed(["topic", "parcel", "late parcel"], False, Run())
    assert embedded == ["topic", "late parcel", "parcel"]
    assert (again[[2, 0, 0]] == first).all()
    assert str(folder) in note and str(folder) not in public(note)
    assert b"parcel" not in (folder / "vectors.sqlite").read_bytes()
    if os.name == "posix":
        assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())] == [0o700, 0o600]
    vector_of(saved({POOLING: {"pooling_mode": "max"}}), "topic")
    assert embedded[3:] == ["topic"]


def test_the_cache_forgets_what_was_used_longest_ago(saved, embedded, tmp_path, monkeypatch):
    monkeypatch.setenv("WHICHK_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "MOST_BYTES", 40)
    folder = saved()
    for text in ("late", "topic", "late", "parcel", "late", "topic"):
        vector_of(folder, text)
    assert embedded == ["late", "topic", "parcel", "topic"]


@pytest.mark.parametrize("place", ["", "damaged", "damaged/vectors.sqlite/below"])
def test_without_a_usable_cache_texts_are_still_embedded(place, saved, embedded, tmp_path, monkeypatch):
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged" / "vectors.sqlite").write_text(
        "This is no database, but it is long enough for one."
    )
    monkeypatch.setenv("WHICHK_CACHE_DIR", place and str(tmp_path / place))
    folder = saved()
    for _ in range(2):
        np.testing.assert_allclose(vector_of(folder, "late"), unit(tokens_of("late").mean(axis=0)), atol=1e-6)
    assert len(embedded) == 2


@pytest.mark.parametrize(
    "text",
    [
        "No comment.",
        "no comments",
        "N/A",
        "n.a.",
        "-",
        "...",
        "?",
        "NONE",
        "nope",
        "idk",
        "I don’t know",
        "I'm not sure",
        "Not really",
        "No, thanks",
        "Nothing to add, thank you",
        "I have no further comments at this time",
        "Can't think of anything",
        "Keine Ahnung",
        "Rien à signaler",
        "Sin comentarios",
        "特になし",
    ],
)
def test_non_answers(text):
    assert says_nothing(text)


@pytest.mark.parametrize(
    "text",
    [
        "No parking",
        "No time",
        "Nothing works",
        "No reply",
        "No response",
        "Not working",
        "Not sure how to pay",
        "Price",
        "404",
        "I don't know my password",
        "No more queues",
    ],
)
def test_short_complaints_are_answers(text):
    assert not says_nothing(text)
