"""The embedding model: a vector for a passage, and a one-bit vector for each of its words."""

import json
import logging
import math
import os
import threading
import time
import unicodedata
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from wakeiq import llm
from wakeiq.config import DEFAULT_EMBEDDING_MODEL, config
from wakeiq.errors import Unavailable
from wakeiq.index import model_files
from wakeiq.index.encoders import Encoded
from wakeiq.index.model_files import ModelFiles
from wakeiq.storage import db
from wakeiq.text.terms import is_filler, is_unspaced

logger = logging.getLogger(__name__)

ENABLED = config.embedding_model.lower() != "none"
# The default of earlier releases. It stands in for as long as today's cannot be downloaded.
_FORMER_DEFAULT = "Xenova/all-MiniLM-L6-v2"
AT_ONCE = 16  # texts of a backlog. Fewer are never taken for long work.
_RETRY_SECONDS = 300
# Texts that have nothing to do with each other. To change them is to make every installation embed everything again.
_YARDSTICK = Path(__file__).with_name("yardstick.json")
_USUAL_COSINE_TO_TAKE_AWAY = 0.2
_TELLS_NOTHING_APART = 0.99  # a model that knows none of the yardstick's words
_TRANSLATED = ("The server stopped because the disk was full.", "服务器因为磁盘已满而停止了。")
_AS_CLOSE_AS_A_TRANSLATION = 0.5
_FOREIGN_LETTER = 3  # it counts as this many


@dataclass(frozen=True, slots=True)
class Embedding:
    vector: np.ndarray  # of unit length
    words: list[str]
    word_bits: np.ndarray  # a row for each word
    # Letters per token. Gibberish, and scripts that the model does not know, fall into tiny pieces.
    familiarity: float


class Model(Protocol):
    name: str  # stored with each vector, so that vectors of two models never meet
    size: int

    def embed(self, texts: list[str]) -> list[Embedding]: ...

    def rest(self) -> None:
        """After long work."""

    def __hash__(self) -> int: ...


def sign_bits(vectors: np.ndarray) -> np.ndarray:
    """Each row's signs, packed into 64-bit numbers. The share of differing bits estimates an angle."""
    bits = np.packbits(vectors > 0, axis=-1)
    if spare := -bits.shape[-1] % 8:
        bits = np.pad(bits, ((0, 0), (0, spare)))
    return bits.view(np.uint64)


class LocalModel:
    """Its cosines are on the scale that every threshold assumes: unrelated texts lie about 0.

    Many models put all texts on one side of the space, so that even unrelated ones have a cosine of 0.5 or more.
    For those, what the texts of the yardstick have in common is taken from every vector.
    """

    def __init__(self, files: ModelFiles) -> None:
        # A second thread spins, and a team's server has no core to spare.
        self._encoder = files.encoder(threads=min(2, os.cpu_count() or 1) if db.IS_SQLITE else 1)
        self._pools_first_token = files.pools_first_token
        yardstick = json.loads(_YARDSTICK.read_text(encoding="utf-8"))
        encoded = list(map(self._encoder.encode, yardstick))
        self._centre = np.mean([self._pooled(one) for one in encoded], axis=0)
        self._word_centre = np.concatenate([one.word_states[1:-1] for one in encoded]).mean(axis=0)
        self.size = len(self._centre)

        # Whatever changes the vectors changes the name.
        recipe = ["first token"] if self._pools_first_token else []
        if _USUAL_COSINE_TO_TAKE_AWAY < self._centre @ self._centre < _TELLS_NOTHING_APART:
            recipe += yardstick
        else:
            self._centre = self._word_centre = np.zeros(self.size, np.float32)
        self.name = f"{files.name[:60]}:{zlib.crc32(''.join(recipe).encode(), self._encoder.checksum):08x}"

        one, other = (_unit(self._pooled(self._encoder.encode(text)) - self._centre) for text in _TRANSLATED)
        self._is_multilingual = one @ other > _AS_CLOSE_AS_A_TRANSLATION

    def embed(self, texts: list[str]) -> list[Embedding]:
        # Each by itself: padding costs more than batching gains, and would make a vector depend on its batch.
        return [self._embedding(self._encoder.encode(text, is_long_work=len(texts) >= AT_ONCE)) for text in texts]

    def rest(self) -> None:
        self._encoder.runner.rest()

    def _embedding(self, encoded: Encoded) -> Embedding:
        words, starts = _words(encoded.tokens)
        kept = [number for number, word in enumerate(words) if not is_filler(word)]
        ends = [*starts[1:], len(encoded.tokens)]
        pieces = sum(ends[number] - starts[number] for number in kept)
        return Embedding(
            _unit(self._pooled(encoded) - self._centre),
            [words[number] for number in kept],
            sign_bits(np.add.reduceat(encoded.word_states - self._word_centre, starts)[kept]),
            sum(self._letters(words[number]) for number in kept) / max(pieces, 1),
        )

    def _letters(self, word: str) -> int:
        """A multilingual model needs more tokens for other scripts than for English, though it reads them well."""
        return len(word) * (_FOREIGN_LETTER if self._is_multilingual and not word.isascii() else 1)

    def _pooled(self, encoded: Encoded) -> np.ndarray:
        return _unit(encoded.states[0] if self._pools_first_token else encoded.states.sum(axis=0))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.linalg.norm(vector) or 1)


def _words(tokens: list[str]) -> tuple[list[str], list[int]]:
    """Join tokens back into words, with the position at which each starts."""
    words: list[str] = []
    starts: list[int] = []
    for position, token in enumerate(tokens):
        if words and _joins_up(words[-1][-1:]) and _joins_up(token[:1]):
            words[-1] += token.lower()
        else:
            words.append(token.lstrip("▁").lower())
            starts.append(position)
    return words, starts


@lru_cache(maxsize=4096)
def _joins_up(character: str) -> bool:
    """A letter, an accent or a digit. In a script without spaces, each token counts as a word."""
    return bool(character) and unicodedata.category(character)[0] in "LMN" and not is_unspaced(character)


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
        return [Embedding(_unit(one), [], np.zeros((0, 1), np.uint64), math.inf) for one in made]

    def rest(self) -> None:
        pass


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


def stand_in_notice() -> str | None:
    """For the operator, if the former default is in use because today's is not here."""
    if _model and _problem:
        return f"Going on with {_FORMER_DEFAULT}, which reads only English: the new embedding model {_problem}."
    return None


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
            _model = wanted = _from_disk(config.embedding_model)
            if not wanted and config.embedding_model == DEFAULT_EMBEDDING_MODEL:
                _model = _from_disk(_FORMER_DEFAULT)
        if not wanted:
            _problem = "is still downloading"
            _model = LocalModel(model_files.download(config.embedding_model, _show_progress))
        _problem = ""
    except Exception as error:  # the hub, the runtime and the tokenizer share no base class
        _problem = f"`{config.embedding_model}` could not be loaded ({str(error).partition(chr(10))[0][:200]})"
        logger.warning(stand_in_notice() or notices()[0])
    finally:
        _tried_at = time.monotonic()
        _loading.release()
    return _model


def _from_disk(name: str) -> Model | None:
    if name == "llm":
        return ProviderModel()
    files = model_files.on_disk(name)
    return LocalModel(files) if files else None


def _show_progress(percent: int, megabytes: int) -> None:
    global _problem
    _problem = f"is still downloading ({percent}% of {megabytes} MB)"
    logger.warning("The embedding model %s.", _problem)
