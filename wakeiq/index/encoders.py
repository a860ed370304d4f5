"""Run a model's files: text in, and a state for each of its tokens out."""

import json
import os
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from wakeiq.index import graph_files
from wakeiq.index.tensors import Tensors

_MOST_TOKENS = 256
# The tokenizer keeps 4 MB for every thread that has ever used it.
_tokenizing = ThreadPoolExecutor(1, thread_name_prefix="tokenizer")


class Encoded(NamedTuple):
    tokens: list[str]  # "▁" marks the start of a word, and a special token is empty
    states: np.ndarray  # a row for each token that is pooled, at least
    word_states: np.ndarray  # a row for each token


class Runner:
    """Runs a graph. A second thread makes it faster, but long work must leave the machine a core."""

    def __init__(self, graph: Callable[[], Path], threads: int) -> None:
        self._graph = graph
        self._takes_every_core = threads > 1 and threads >= (os.cpu_count() or 1)
        self._usual = _session(graph(), threads)
        self._on_one_thread: Any = None
        self.inputs = [entry.name for entry in self._usual.get_inputs()]

    def run(self, feed: dict[str, np.ndarray], *, is_long_work: bool) -> list[np.ndarray]:
        session = self._usual
        if is_long_work and self._takes_every_core:
            session = self._on_one_thread = self._on_one_thread or _session(self._graph(), 1)
        return session.run(None, feed)

    def rest(self) -> None:
        """Gives back the memory that long work took."""
        self._on_one_thread = None


class Encoder(Protocol):
    checksum: int
    runner: Runner

    def encode(self, text: str, *, is_long_work: bool = False) -> Encoded: ...


class OnnxEncoder:
    """Any model that comes with an ONNX file."""

    def __init__(self, model_file: Path, tokenizer_file: Path, threads: int) -> None:
        from tokenizers import Tokenizer, Truncation

        self.checksum = _checksum(model_file)
        self.runner = Runner(lambda: model_file, threads)
        tokenizer = Tokenizer.from_file(tokenizer_file)
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._special = {token.content for token in self._tokenizer.added_tokens.values()}
        self._marks_word_starts = self._tokenizer.tokenize("a", add_special_tokens=False)[0][0] in "▁Ġ"

    def encode(self, text: str, *, is_long_work: bool = False) -> Encoded:
        token_ids = _tokenizing.submit(self._tokenizer.encode, text).result().ids or [0]
        ids = np.array([token_ids])
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self.runner.run({name: feed[name] for name in self.runner.inputs}, is_long_work=is_long_work)[0][0]
        return Encoded(list(map(self._token, token_ids)), states, states)

    def _token(self, token_id: int) -> str:
        token = self._tokenizer.id_to_token(token_id)
        if not token or token in self._special:
            return ""
        if self._marks_word_starts:
            return token.replace("Ġ", "▁")
        return token.removeprefix("##") if token.startswith("##") else f"▁{token}"


class XlmRobertaEncoder:
    """A multilingual model, straight from its makers' weights.

    Nine tenths of it is the table of words, which stays on disk. Its tokenizer takes a fifth of the memory when
    `sentencepiece` reads it, rather than `tokenizers`.
    """

    _START, _END, _UNKNOWN = 0, 2, 3

    def __init__(
        self, weights_file: Path, pieces_file: Path, config_file: Path, threads: int, *, pools_first_token: bool
    ) -> None:
        from sentencepiece import SentencePieceProcessor

        config = json.loads(config_file.read_text(encoding="utf-8"))
        if (kind := config.get("model_type")) != "xlm-roberta":
            raise ValueError(f"a model of the type {kind} needs an ONNX file")
        self.checksum = _checksum(weights_file)
        self._tensors = Tensors(weights_file)
        graph = partial(graph_files.of, weights_file, self.checksum, config, pools_first_token=pools_first_token)
        self.runner = Runner(graph, threads)
        self._pieces = SentencePieceProcessor(model_file=str(pieces_file))
        first = config["pad_token_id"] + 1
        self._positions = self._tensors.whole("embeddings.position_embeddings.weight")[first : first + _MOST_TOKENS]
        self._positions += self._tensors.whole("embeddings.token_type_embeddings.weight")[0]

    def encode(self, text: str, *, is_long_work: bool = False) -> Encoded:
        pieces = self._pieces.encode(text)[: _MOST_TOKENS - 2]
        # The model numbers each piece one higher than the tokenizer does, whose 0 is the unknown piece.
        ids = [self._START, *(piece + 1 if piece else self._UNKNOWN for piece in pieces), self._END]
        words = self._tensors.rows("embeddings.word_embeddings.weight", ids)
        feed = {"words": words[None], "positions": self._positions[None, : len(ids)]}
        last_but_one, last = self.runner.run(feed, is_long_work=is_long_work)
        tokens = ["", *(self._pieces.id_to_piece(piece) if piece else "" for piece in pieces), ""]
        # In the last layer, each token says more about the whole text than about its own word.
        return Encoded(tokens, last[0], word_states=last_but_one[0])


def _session(model: Path, threads: int) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.dynamic_block_base", "4")
    # Both keep memory for good: the one at its peak, the other a plan for each length of text.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    # That fused step takes nine times as long as the two that it replaces.
    return onnxruntime.InferenceSession(
        model, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
