"""Read the public data sets. docs/benchmarks.md gives the folder's layout."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def json_lines(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def conversations(folder: Path) -> Iterator[tuple[str, str, dict[Any, Row], list[Row]]]:
    """For each conversation: its data set, a project name, save_context's arguments by turn id, and its questions."""
    for path in sorted((folder / "recall").glob("*_turns.jsonl")):
        name = path.name.removesuffix("_turns.jsonl")
        turns, questions = json_lines(path), json_lines(path.with_name(f"{name}_questions.jsonl"))
        for conversation in dict.fromkeys(turn["conv"] for turn in turns):
            contexts = {
                turn["id"]: {
                    "content": f"{turn['speaker']}: {turn['text']}",
                    "source": turn["speaker"],
                    "session": str(turn["session"]),
                    "timestamp": f"{turn['time']}Z",
                }
                for turn in turns
                if turn["conv"] == conversation
            }
            yield name, f"{name}-{conversation}", contexts, [one for one in questions if one["conv"] == conversation]


def traces(folder: Path) -> Iterator[tuple[str, list[Row]]]:
    for path in sorted((folder / "traces").glob("*.jsonl")):
        yield path.stem, json_lines(path)
