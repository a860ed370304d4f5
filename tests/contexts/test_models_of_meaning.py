"""The default embedding model, others, a broken one, and one after another."""

import json
import shutil
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import onnx
import pytest
from huggingface_hub import try_to_load_from_cache
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

from benchmarks import embedded
from brain import indexing
from brain.indexing import index_contexts
from contexts import backlog
from contexts.models import Context, Passage
from tests.doors import ago, eventually, ids
from tests.review.conftest import settle, settled, waiting
from wakeiq.config import DEFAULT_EMBEDDING_MODEL
from wakeiq.index import embedding
from wakeiq.jobs.schedule import all_jobs

WORDS = ["[UNK]", "kitten", "feline", "lorry", "truck", "size"]
COMMIT = "1" * 40
CHINESE = [
    "数据库连接池的大小是二十",
    "前端按钮的颜色统一使用蓝色",
    "部署之前需要先备份日志文件",
    "用户的密码必须加密以后再保存",
    "每周五下午进行代码评审",
    "发票需要保留十年",
]


def tiny_model(folder, size, seed, synonyms, *, words=WORDS, shared=0):
    """A model in which each pair of synonyms has one vector. All words have `shared` added to theirs."""
    table = np.random.default_rng(seed).normal(size=(len(words), size)).astype(np.float32) + np.float32(shared)
    for word, same in synonyms:
        table[words.index(word)] = table[words.index(same)]
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, [1, None, size])],
        [numpy_helper.from_array(table, "table")],
    )
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), folder / "model.onnx"
    )
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, "[UNK]"))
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


@pytest.fixture
def hub(needs_model):
    """Serves the default model, as Hugging Face does."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.partition("/resolve/")[2].partition("/")[2]
            self.file = Path(try_to_load_from_cache(DEFAULT_EMBEDDING_MODEL, name))
            self.send_response(200)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", f'"{self.file.resolve().name}"')
            self.send_header("Content-Length", str(self.file.stat().st_size))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            with self.file.open("rb") as content:
                shutil.copyfileobj(content, self.wfile)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_an_upgrade_goes_on_with_the_former_model_until_it_can_download(install, tmp_path, hub):
    former = tmp_path / "cache/hub/models--Xenova--all-MiniLM-L6-v2"
    tiny_model(former / "snapshots" / COMMIT, 200, 1, [("feline", "lorry")])
    (former / "refs").mkdir()
    (former / "refs/main").write_text(COMMIT)
    wakeiq = install(WAKEIQ_EMBEDDING_MODEL=DEFAULT_EMBEDDING_MODEL)

    agent = wakeiq.start(HF_HOME=str(tmp_path / "cache"), HF_HUB_OFFLINE="1")
    kitten, lorry = agent.save_all(["kitten", "lorry"])
    agent.save("The request timeout is 30 seconds", timestamp=ago(days=9))
    agent.save("The request timeout is now 60 seconds")
    agent.indexed()
    assert agent.search("feline")[0] == lorry
    eventually(lambda: "Going on with Xenova/all-MiniLM-L6-v2" in wakeiq.log.read_text())
    (item,) = waiting(agent)
    settle(agent, item, "both_hold")
    wakeiq.stop()

    def is_upgraded():
        assert agent.search("lorry")[0] == lorry
        return not wakeiq.sql("SELECT id FROM contexts_context WHERE pending OR embedded_with NOT LIKE 'granite%'")

    agent = wakeiq.start(HF_HUB_OFFLINE="0", HF_ENDPOINT=hub)
    eventually(is_upgraded, 120)
    assert agent.search("feline")[0] == kitten
    assert "(50% of 214 MB)" in wakeiq.log.read_text()
    assert (waiting(agent), [one["id"] for one in settled(agent)]) == ([], [item["id"]])


def test_a_model_that_puts_all_texts_close_together_still_tells_them_apart(install, tmp_path):
    yardstick = json.loads(Path(embedding.__file__).with_name("yardstick.json").read_text(encoding="utf-8"))
    words = list(dict.fromkeys([*WORDS, *" ".join(yardstick).split()]))
    folder = tiny_model(tmp_path / "model", 384, 1, [("feline", "kitten")], words=words, shared=1)
    agent = install().start(WAKEIQ_EMBEDDING_MODEL=folder)
    kitten, _, _ = agent.save_all(["kitten", "lorry", "truck"])
    agent.indexed()
    assert agent.search("feline") == [kitten]


def test_a_note_is_found_from_other_languages(agent, needs_model):
    invoices, tokens, mail = agent.save_all(
        [
            "Rechnungen werden zehn Jahre lang aufbewahrt",
            "刷新令牌三十天后过期",
            "Mail is sent through the company's relay",
        ]
    )
    agent.indexed()
    asked = {
        "how long do we keep invoices": invoices,
        "請求書の保存期間は何年ですか": invoices,
        "when does a refresh token expire": tokens,
        "Когда истекает токен обновления?": tokens,
        "¿Cómo se envían los correos?": mail,
        "메일은 어떻게 보내나요?": mail,
    }
    assert {query: agent.search(query)[:1] for query in asked} == {query: [one] for query, one in asked.items()}


def test_notes_that_only_share_a_script_are_neither_matched_nor_paired(agent, needs_model):
    notes = [agent.save(text, timestamp=ago(days=20 - number)) for number, text in enumerate(CHINESE)]
    correction = agent.save("数据库连接池的大小改为五十")
    agent.indexed()
    assert [ids(agent.get_context(snapshot_id=one), "later") for one in notes] == [[correction], [], [], [], [], []]
    assert agent.search("今晚吃饺子还是面条") == []


def test_the_newest_get_their_vectors_first(team, agent, needs_model, monkeypatch):
    agent.indexed()
    for days in (5, 1, 9, 3):
        agent.save(f"Written {days} days ago", timestamp=ago(days=days))
    model, texts = embedding.current(), []
    embed = model.embed
    monkeypatch.setattr(backlog, "_BATCH", 1)
    monkeypatch.setattr(model, "embed", lambda some: texts.extend(some) or embed(some))
    agent.indexed()
    assert [text.split()[1] for text in texts if text.startswith("Written")] == ["1", "3", "5", "9"]


def test_a_fitter_refuses_contexts_without_vectors(agent, needs_model, monkeypatch):
    agent.save("Carts are stored in PostgreSQL")
    monkeypatch.setattr(indexing, "work_through_pending", lambda: None)
    with pytest.raises(SystemExit, match="not embedded"):
        embedded.finish_indexing()
