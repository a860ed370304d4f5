"""Write what a fitter has found, with the model that it was fitted on and its figures on data that was left out."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from benchmarks import embedded

_LIST_OF_NUMBERS = re.compile(r"\[[-\d\s.,]+\]")


def fitter_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the weights that ship")
    return parser


def report(path: Path, fitted: dict[str, Any], left_out: dict[str, Any], *, write: bool) -> None:
    text = json.dumps(fitted | {"model": embedded.model().name, "left_out": left_out}, indent=2)
    text = _LIST_OF_NUMBERS.sub(lambda numbers: json.dumps(json.loads(numbers[0])), text)  # each on one line
    print(text)
    if write:
        path.write_text(f"{text}\n", encoding="utf-8")
