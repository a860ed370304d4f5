"""The embedding model: a vector for a passage, and a one-bit vector for each of its words."""

import logging
import math
import mmap
import os
import threading
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from wakeiq import llm
from wakeiq.config import config
from wakeiq.errors import Unavailable
from wakeiq.storage import db
from wakeiq.text.terms import is_filler

logger = logging.getLogger(__name__)

ENABLED = config.embedding_model.lower() != "none"
_MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256
_RETRY_SECONDS = 300
# The tokenizer keeps 4 MB for every thread that has ever used it.
_tokenizing = ThreadPoolExecutor(1, thread_name_prefix="tokenizer")


@dataclass(frozen=True, slots=True)
class Embedding:
    vector: np.ndarray  # of unit length
    words: list[str]
    word_bits: np.ndarray  # a row for each word
    # Characters per token. Gibberish, and scripts that the model does not know, fall into tiny pieces.
    familiarity: float


class Model(Protocol):
    name: str  # stored with each vector, so that vectors of two models never meet
    size: int

    def embed(self, texts: list[str]) -> list[Embedding]: ...

    def __hash__(self) -> int: ...


def sign_bits(vectors: np.ndarray) -> np.ndarray:
    """Each row's signs, packed into 64-bit numbers. The share of differing bits estimates an angle."""
    bits = np.packbits(vectors > 0, axis=-1)
    if spare := -bits.shape[-1] % 8:
        bits = np.pad(bits, ((0, 0), (0, spare)))
    return bits.view(np.uint64)


class OnnxModel:
    def __init__(self, model_file: Path, tokenizer_file: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        with model_file.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            checksum = zlib.crc32(content)
        options = onnxruntime.SessionOptions()
        # A second thread cuts a query's time by a third, but spins, and a team's server has no core to spare.
        options.intra_op_num_threads = min(2, os.cpu_count() or 1) if db.IS_SQLITE else 1
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.add_session_config_entry("session.dynamic_block_base", "4")
        # Both keep memory for good: the one at its peak, the other a plan for each length of text.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(model_file, options, providers=["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        tokenizer = Tokenizer.from_file(tokenizer_file)
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._special = {token.content.lower() for token in self._tokenizer.added_tokens.values()}
        self._marks_word_starts = self._tokenizer.tokenize("a", add_special_tokens=False)[0][0] in "▁Ġ"
        self.name = f"{Path(config.embedding_model).name[:60]}:{checksum:08x}"
        self.size = len(self._embed("size").vector)

    def embed(self, texts: list[str]) -> list[Embedding]:
        # Each by itself: padding costs more than batching gains, and would make a vector depend on its batch.
        return list(map(self._embed, texts))

    def _embed(self, text: str) -> Embedding:
        token_ids = _tokenizing.submit(self._tokenizer.encode, text).result().ids or [0]
        ids = np.array([token_ids])
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        vector = states.sum(axis=0)
        words, starts = self._words(token_ids)
        kept = [number for number, word in enumerate(words) if word not in self._special and not is_filler(word)]
        ends = [*starts[1:], len(token_ids)]
        pieces = sum(ends[number] - starts[number] for number in kept)
        return Embedding(
            vector / (np.linalg.norm(vector) or 1),
            [words[number] for number in kept],
            sign_bits(np.add.reduceat(states, starts)[kept]),
            sum(len(words[number]) for number in kept) / max(pieces, 1),
        )

    def _words(self, token_ids: list[int]) -> tuple[list[str], list[int]]:
        """Join tokens back into words, with the position at which each starts."""
        words: list[str] = []
        starts: list[int] = []
        for position, token_id in enumerate(token_ids):
            token = self._tokenizer.id_to_token(token_id) or ""
            continues = token[:1].isalnum() and token[0] != "Ġ" if self._marks_word_starts else token.startswith("##")
            if continues and words:
                words[-1] += token.removeprefix("##")
            else:
                words.append(token.lstrip("▁Ġ").lower())
                starts.append(position)
        return words, starts


class ProviderModel:
    """The LLM provider's embeddings. They have no word vectors, so ranking leans on words instead."""

    def __init__(self) -> None:
        if not llm.is_configured():
            raise Unavailable("LLM_PROVIDER is not set")
        self.size = len(llm.embed(["size"])[0])
        self.name = f"{config.llm_provider}:{config.openai_embedding_model[:70]}:{self.size}"

    def embed(self, texts: list[str]) -> list[Embedding]:
        made = [vector for batch in db.batches(texts, 64) for vector in np.array(llm.embed(batch), np.float32)]
        if any(len(vector) != self.size for vector in made):
            raise llm.LlmError("sent embeddings of another size than before")
        return [Embedding(one / (np.linalg.norm(one) or 1), [], np.zeros((0, 1), np.uint64), math.inf) for one in made]


_model: Model | None = None
_problem = "is not loaded"
_tried_at = -float("inf")
_loading = threading.Lock()
_reading_from_disk = threading.Lock()


def current(*, wait: bool = False) -> Model | None:
    """The model if it is ready. `wait` allows for one that is being read from disk, never for a download."""
    if wait and not _model:
        with _reading_from_disk:
            pass
    return _model


def embed_one(model: Model, text: str) -> Embedding | None:
    """For a request, which goes on by words alone if the model is a service that does not answer."""
    try:
        return _lately_embedded(model, text)
    except Unavailable:
        return None


@lru_cache(maxsize=128)  # one task is often primed, searched for and then reported on
def _lately_embedded(model: Model, text: str) -> Embedding:
    return model.embed([text])[0]


def notices() -> list[str]:
    return [f"Searching by words only: the embedding model {_problem}."] if ENABLED and not _model else []


def start_loading(then: Callable[[], None]) -> None:
    """Off the main thread, so that the server answers while the model downloads."""

    def load_then() -> None:
        load()
        then()

    threading.Thread(target=load_then, name="model", daemon=True).start()


def load() -> Model | None:
    """Load the model, downloading it on first use. A failure is tried again after a while."""
    global _model, _problem, _tried_at
    if not ENABLED or _model or time.monotonic() < _tried_at + _RETRY_SECONDS or not _loading.acquire(blocking=False):
        return current(wait=True)
    try:
        with _reading_from_disk:
            _model = _open(download=False)
        if not _model:
            _problem = "is still downloading"
            _model = _open(download=True)
        if not _model:
            raise FileNotFoundError(f"no tokenizer.json and {_MODEL_FILES[1]} could be fetched")
    except Exception as error:  # the hub, the runtime and the tokenizer share no base class
        _problem = f"`{config.embedding_model}` could not be loaded ({str(error).partition(chr(10))[0][:200]})"
        logger.warning(*notices())
    finally:
        _tried_at = time.monotonic()
        _loading.release()
    return _model


def _open(*, download: bool) -> Model | None:
    if config.embedding_model == "llm":
        return ProviderModel()
    tokenizer_file = _file("tokenizer.json", download)
    model_file = tokenizer_file and next(filter(None, (_file(name, download) for name in _MODEL_FILES)), None)
    return OnnxModel(model_file, tokenizer_file) if model_file and tokenizer_file else None


def _file(name: str, download: bool) -> Path | None:
    if (folder := Path(config.embedding_model).expanduser()).is_dir():
        return folder / name if (folder / name).exists() else None
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(config.embedding_model, name, local_files_only=not download))
    except errors.EntryNotFoundError:
        return None
