"""How often the prompt hook speaks on model-labelled prompts that do, and do not, concern what is stored."""

import argparse
import json
from pathlib import Path
from typing import Any

from benchmarks import embedded


def score(caller: Any, name: str) -> dict[str, int]:
    from brain import indexing
    from brain.hooks.operations import recall_in_session
    from brain.notes.operations.saves import save_contexts

    labelled = json.loads((Path(__file__).with_name("labelled") / f"prompts_{name}.json").read_text(encoding="utf-8"))
    saved = save_contexts(caller, project=name, contexts=[{"content": text} for text in labelled["contexts"]]).contexts
    indexing.work_through_pending()
    answers = [
        (recall_in_session(caller, project=name, text=one["prompt"]).text, one["context"])
        for one in labelled["related"]
    ]
    return {
        "silent on unrelated": sum(
            not recall_in_session(caller, project=name, text=text).text for text in labelled["unrelated"]
        ),
        "speaks on related": sum(bool(text) for text, _ in answers),
        "gives the labelled context": sum(saved[number].id in text for text, number in answers),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["tuning", "held_out"])
    options, caller = parser.parse_args(), embedded.start()
    for name in options.sets:
        print(f"{name}, of 100 each: {score(caller, name)}")


if __name__ == "__main__":
    main()
