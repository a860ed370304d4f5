"""Import repositories or folders of transcripts, and print a random sample of the contradictions in the queue."""

import argparse
import random
from pathlib import Path
from unittest.mock import patch

from benchmarks import embedded

_CHARS_AROUND = 700


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--shown", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder to leave the data in")
    options = parser.parse_args()
    caller = embedded.start(options.keep)
    from brain import indexing
    from brain.reviews.queue import pairs
    from brain.transfer import imports
    from brain.transfer.items import Options, Report

    for source in options.sources:
        # Commits are in no contradiction, and would take most of the time.
        with patch("brain.transfer.sources.commits.read", return_value=()):
            imports.run(caller, source, Options(caller.zone, no_errors=True), Report(on_skip=lambda why: None))
        indexing.work_through_pending()
    waiting = list(pairs.Pairs().waiting(caller).order_by("id"))
    for project in caller.projects():
        count = sum(pair.earlier.project_id == project.id for pair in waiting)
        print(f"{project.name}: {count} among {project.contexts.count():,} contexts")
    sample = random.Random(options.seed).sample(waiting, min(options.shown, len(waiting)))
    for number, pair in enumerate(sample, 1):
        print(f"\n## {number}. {pair.earlier.project.name}: {pair.conflict}")
        for context, excerpt in zip((pair.earlier, pair.later), pairs.excerpts(pair), strict=True):
            middle = max(0, context.content.find(excerpt.text.rpartition("\n… ")[2][:40]))
            text = context.content[max(0, middle - _CHARS_AROUND) : middle + _CHARS_AROUND]
            print(f"\n{excerpt.role}, {context.timestamp:%Y-%m-%d}, {context.origin} {context.files[:1]}")
            print(f"Differs in: {' '.join(excerpt.differs)}\n> " + text.replace("\n", "\n> "))


if __name__ == "__main__":
    main()
