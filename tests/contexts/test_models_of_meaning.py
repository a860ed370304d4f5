"""Running with no embedding model, a broken one, and one after another."""

import sqlite3
from contextlib import closing

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

from brain.indexing import index_contexts
from contexts.models import Context, Passage
from tests.doors import eventually
from wakeiq.jobs.schedule import all_jobs

WORDS = ["[UNK]", "kitten", "feline", "lorry", "truck", "size"]


def tiny_model(folder, size, seed, synonyms):
    """A model in which each pair of synonyms has one vector."""
    table = np.random.default_rng(seed).normal(size=(len(WORDS), size)).astype(np.float32)
    for word, same in synonyms:
        table[WORDS.index(word)] = table[WORDS.index(same)]
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, [1, None, size])],
        [numpy_helper.from_array(table, "table")],
    )
    folder.mkdir(exist_ok=True)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), folder / "model.onnx"
    )
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(folder / "tokenizer.json")
    return str(folder)


def test_words_alone_find_the_reason(install, tmp_path):
    agent = install(WAKEIQ_EMBEDDING_MODEL=str(tmp_path)).start()
    wanted = agent.save("Retries are capped at five because the gateway throttles us")
    agent.save_all(["The gateway moved to Frankfurt", "Uploads are capped at 2 GiB", "Why we chose Go"])
    assert agent.search("why are retries capped")[0] == wanted
    assert "words only" in agent.text("search_context", query="gateway")
    assert agent.get_memory_stats()["pending_index"] == 4


def test_vectors_of_two_models_never_mix(install, tmp_path):
    wakeiq, folder = install(), tmp_path / "model"
    agent = wakeiq.start(WAKEIQ_EMBEDDING_MODEL=tiny_model(folder, 200, 1, [("feline", "kitten")]))
    kitten, lorry = agent.save_all(["kitten", "lorry"])
    agent.indexed()
    assert agent.search("feline") == [kitten]
    for size, seed, same, expected in ((320, 2, "lorry", lorry), (200, 3, "kitten", kitten)):
        wakeiq.stop(kill=True)
        agent = wakeiq.start(WAKEIQ_EMBEDDING_MODEL=tiny_model(folder, size, seed, [("feline", same)]))
        assert agent.search("lorry") == [lorry]
        agent.indexed()
        assert agent.search("feline") == [expected]
        with closing(sqlite3.connect(wakeiq.data_dir / "wakeiq.sqlite3")) as database:
            assert list(database.execute("SELECT length(vector) FROM contexts_passage")) == [(size,)] * 2


@pytest.mark.parametrize("project", ["shop", "other"])
def test_a_note_gets_its_vector_while_a_long_text_is_embedded(team, agent, needs_model, project, monkeypatch):
    monkeypatch.setitem(all_jobs(), index_contexts.name, index_contexts)  # in the background, as in real use
    long = agent.save(" ".join(f"Sentence {number} of the handbook." for number in range(30_000)))
    own = Context.objects.within(team.caller)
    eventually(Passage.objects.filter(context__in=own).exists)
    note = agent.save("Carts are stored in PostgreSQL", project=project)
    eventually(lambda: own.get(uid=note).embedded_with)
    assert not own.get(uid=long).embedded_with
    agent.update_context(snapshot_id=long, content="Cut short, to spare the other tests")
    eventually(lambda: not own.filter(pending=True).exists())
