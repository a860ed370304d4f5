"""Find a model's files in a folder or in Hugging Face's cache, or download them."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from wakeiq.config import DEFAULT_EMBEDDING_MODEL
from wakeiq.index.encoders import Encoder, OnnxEncoder, XlmRobertaEncoder

_ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# The largest last, so that whoever finds it has the rest.
_WEIGHT_FILES = ("config.json", "sentencepiece.bpe.model", "model.safetensors")
_POOLING_FILE = "1_Pooling/config.json"
_MEGABYTE = 10**6
_WORTH_SHOWING = 10 * _MEGABYTE
_PERCENT_STEP = 10

Progress = Callable[[int, int], None]  # the percentage, and the megabytes in all


@dataclass(frozen=True)
class ModelFiles:
    name: str
    encoder: Callable[..., Encoder]  # takes `threads`
    pools_first_token: bool


def on_disk(name: str) -> ModelFiles | None:
    return _find(name, progress=None)


def download(name: str, progress: Progress) -> ModelFiles:
    if files := _find(name, progress):
        return files
    raise FileNotFoundError(f"it has neither tokenizer.json and model.onnx, nor {', '.join(_WEIGHT_FILES)}")


def _find(name: str, progress: Progress | None) -> ModelFiles | None:
    file = partial(_file, name, progress)
    pooling = file(_POOLING_FILE)
    pools_first_token = bool(pooling and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token"))
    # The default model's own weights are run in far less memory than any ONNX file of it would be.
    tokenizer = None if name == DEFAULT_EMBEDDING_MODEL else file("tokenizer.json")
    if tokenizer and (onnx_file := next(filter(None, map(file, _ONNX_FILES)), None)):
        return ModelFiles(Path(name).name, partial(OnnxEncoder, onnx_file, tokenizer), pools_first_token)
    config, pieces = file(_WEIGHT_FILES[0]), file(_WEIGHT_FILES[1])
    if config and pieces and (weights := file(_WEIGHT_FILES[2])):
        encoder = partial(XlmRobertaEncoder, weights, pieces, config, pools_first_token=pools_first_token)
        return ModelFiles(Path(name).name, encoder, pools_first_token)
    return None


def _file(model: str, progress: Progress | None, name: str) -> Path | None:
    """It downloads only if there is someone to tell of its progress."""
    if (folder := Path(model).expanduser()).is_dir():
        return folder / name if (folder / name).exists() else None
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import errors, hf_hub_download

    if not progress:
        try:
            return Path(hf_hub_download(model, name, local_files_only=True))
        except errors.LocalEntryNotFoundError:
            return None
    try:
        return Path(hf_hub_download(model, name, tqdm_class=_bar_that_tells(progress)))
    except errors.RemoteEntryNotFoundError:
        return None


def _bar_that_tells(progress: Progress) -> Any:
    """The hub's own bar is drawn only on a terminal, and a server seldom has one."""
    from tqdm import tqdm

    class Bar(tqdm):
        told = -1  # shared, since the hub may make two bars for one file

        def __init__(self, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), disable=True)

        def update(self, more: float | None = 1) -> None:
            self.n += more or 0
            if self.total and self.total >= _WORTH_SHOWING:
                percent = int(100 * self.n / self.total) // _PERCENT_STEP * _PERCENT_STEP
                if percent > Bar.told:
                    Bar.told = percent
                    progress(percent, round(self.total / _MEGABYTE))

    return Bar
