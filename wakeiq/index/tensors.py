"""Read a safetensors file piece by piece. The library maps the file, and each page once read would stay resident."""

import json
import threading
import weakref
from pathlib import Path

import numpy as np

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class Tensors:
    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        self._seeking = threading.Lock()
        header_bytes = int.from_bytes(self._file.read(8), "little")
        if header_bytes > path.stat().st_size:
            raise ValueError(f"{path.name} is not a safetensors file")
        self._header = json.loads(self._file.read(header_bytes))
        self._data_start = 8 + header_bytes

    def whole(self, name: str) -> np.ndarray:
        start, end = self._header[name]["data_offsets"]
        return self._read(name, [start], end - start).reshape(self._header[name]["shape"])

    def rows(self, name: str, numbers: list[int]) -> np.ndarray:
        start, end = self._header[name]["data_offsets"]
        row_bytes = (end - start) // self._header[name]["shape"][0]
        starts = [start + number * row_bytes for number in numbers]
        return self._read(name, starts, row_bytes).reshape(len(numbers), -1)

    def _read(self, name: str, starts: list[int], length: int) -> np.ndarray:
        parts = []
        with self._seeking:
            for start in starts:
                self._file.seek(self._data_start + start)
                parts.append(self._file.read(length))
        kind = self._header[name]["dtype"]
        stored = np.frombuffer(b"".join(parts), _STORED_AS[kind])
        if kind == "BF16":  # the upper half of a 32-bit float
            return (stored.astype(np.uint32) << 16).view(np.float32)
        return stored.astype(np.float32)
