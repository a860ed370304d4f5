"""Keep the graph that is made of a model's weights, so that a server starts sooner and never loads `onnx`."""

import os
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wakeiq import apart
from wakeiq.config import config
from wakeiq.index.tensors import Tensors


def of(weights_file: Path, checksum: int, layers: dict[str, Any], *, pools_first_token: bool) -> Path:
    """It is made on first use, and again once the code that makes it has changed."""
    recipe = Path(__file__).with_name("transformer.py").read_bytes() + repr((layers, pools_first_token)).encode()
    graph = config.data_dir / "graphs" / f"{zlib.crc32(recipe, checksum):08x}.onnx"
    if not graph.exists():
        apart.call(_write, graph, weights_file, layers, pools_first_token=pools_first_token)
    return graph


def _write(graph: Path, weights_file: Path, layers: dict[str, Any], *, pools_first_token: bool) -> None:
    """Whole or not at all. Another process may be making it too."""
    from wakeiq.index.transformer import layers_as_onnx

    graph.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=graph.parent) as scratch:
        with (unfinished := Path(scratch, graph.name)).open("wb") as file:
            file.write(layers_as_onnx(Tensors(weights_file), layers, pools_first_token=pools_first_token))
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(graph)
