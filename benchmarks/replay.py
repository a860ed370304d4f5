"""Replay real transcripts in order of time, and print the briefings that some sessions would have begun with.

Beside the conversations, a second project gets a note for each session that changed files, as a diligent agent would
leave. It shows how often priming offers a note on a file that the next session changes, beside the newest notes.
"""

import argparse
import json
import statistics
import tarfile
import tempfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks import embedded

_OFFERED = 5


@dataclass
class Recorded:
    copy: Path
    rows: list[tuple[datetime, str]]
    branch: str
    written: int = 0

    @classmethod
    def read(cls, path: Path, folder: Path) -> "Recorded | None":
        lines = [(json.loads(line), line) for line in path.read_text(encoding="utf-8").split("\n") if line]
        rows = [(datetime.fromisoformat(row["timestamp"]), line) for row, line in lines if "timestamp" in row]
        branch = next((row["gitBranch"] for row, _ in lines if row.get("gitBranch")), "")
        return cls(folder / path.name, rows, branch) if rows else None

    def grow_until(self, now: datetime) -> bool:
        """Returns whether it grew."""
        before = self.written
        with self.copy.open("a", encoding="utf-8") as file:
            while self.written < len(self.rows) and self.rows[self.written][0] < now:
                file.write(self.rows[self.written][1] + "\n")
                self.written += 1
        return self.written > before


def briefings(caller: Any, transcripts: list[Recorded]) -> dict[str, str]:
    """By session."""
    from django.utils import timezone

    from brain import indexing
    from brain.hooks.operations import start_session
    from brain.transfer import imports
    from brain.transfer.items import Options, Report

    found, end = {}, timezone.now()
    for starting in [*transcripts, None]:
        now = starting.rows[0][0] if starting else end
        with patch("django.utils.timezone.now", return_value=now):
            grown = [one.copy for one in transcripts if one.rows[0][0] < now and one.grow_until(now)]
            imports.run_transcripts(caller, grown, Options(caller.zone, project="replay"), Report(on_skip=print))
            indexing.work_through_pending()
            if starting:
                facts = {"session": starting.copy.stem, "branch": starting.branch, "client": "claude-code"}
                found[starting.copy.stem] = start_session(caller, project="replay", **facts).text
    return found


def hit_rates(caller: Any) -> dict[str, float]:
    from brain import indexing
    from brain.models import Session
    from brain.notes.operations.saves import save_context
    from brain.recall.operations.briefing import prime_context

    hits, files_of = [], dict[str, set[str]]()
    for session in Session.objects.filter(project__name="replay").order_by("started_at"):
        if not session.files_changed or not (asked := requests(session.label)):
            continue
        with patch("django.utils.timezone.now", return_value=session.started_at):
            if len(files_of) > 2 * _OFFERED:
                primed = prime_context(caller, project="notes", task=asked[0][:1000], limit=_OFFERED).contexts
                offers = ([card.id for card in primed], list(files_of)[-_OFFERED:])
                hits.append([[not files_of[one].isdisjoint(session.files_changed) for one in ids] for ids in offers])
            note = "\n".join([asked[0][:500], *(commit["subject"] for commit in session.commits)])
            saved = save_context(caller, project="notes", content=note, files=session.files_changed[:100])
            files_of[saved.id] = set(session.files_changed)
            indexing.work_through_pending()
    shares: dict[str, float] = {"sessions": len(hits)}
    for place, name in enumerate(("priming", "recency")):
        shares[f"{name}, any of {_OFFERED}"] = round(statistics.mean(any(one[place]) for one in hits), 2)
        shares[f"{name}, each"] = round(statistics.mean(statistics.mean(one[place]) for one in hits), 2)
    return shares


def requests(label: str) -> list[str]:
    from contexts.models import Context

    typed = Context.objects.turns().filter(session=label, author_type="human").order_by("id")
    return list(typed.values_list("content", flat=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="Claude Code's transcripts, as a tar file")
    parser.add_argument("--shown", type=int, default=30)
    parser.add_argument("--keep", type=Path, help="a new folder to leave the data in")
    options = parser.parse_args()
    caller = embedded.start(options.keep)
    from brain.models import Proposal

    with tempfile.TemporaryDirectory() as unpacked, tempfile.TemporaryDirectory() as growing:
        with tarfile.open(options.archive) as packed:
            packed.extractall(unpacked, filter="data")
        read = (Recorded.read(path, Path(growing)) for path in Path(unpacked).rglob("*.jsonl"))
        given = briefings(caller, sorted(filter(None, read), key=lambda one: one.rows[0][0]))
    given = {label: text for label, text in given.items() if requests(label)}
    for label in list(given)[:: len(given) // options.shown][: options.shown]:
        print(given[label], *(f"  THEN: {' '.join(one.split())[:200]}" for one in requests(label)[:3]), "", sep="\n")
    print(*(f"Proposed: {one.text}" for one in Proposal.objects.all()), sep="\n")
    print(f"{len(given)} briefings, of a median of {statistics.median(map(len, given.values())):.0f} characters")
    print("Notes on a file that the session went on to change:", hit_rates(caller))


if __name__ == "__main__":
    main()
