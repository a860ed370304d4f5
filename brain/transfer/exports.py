"""Write an export: JSON Lines that loses nothing, or Markdown and CSV for people."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from django.db.models import Q

from brain.transfer.archive import dump
from contexts.models import STATED, Context, Link
from timeline.models import NUMERIC_TYPES, Observation
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.replies import Layout, counted
from wakeiq.errors import Refused, with_hint
from wakeiq.jobs import write_behind
from wakeiq.models import Project

Progress = Callable[[int], object]
Writer = Callable[[Caller, Project | None, Progress], Iterator[str]]
_CSV_COLUMNS = [
    "project",
    "entity",
    "observed_at",
    "observation_type",
    "value",
    "unit",
    "source",
    "confidence",
    "chat_id",
]


def left_out(caller: Caller, project_name: str = "", *, all_members: bool = False) -> list[str]:
    """What a JSON Lines export will lack, in sentences for whoever asks for one."""
    project = projects.find(caller, project_name) if project_name else None
    notes: list[str] = []
    if not all_members and (withheld := dump.withheld_sessions(caller, project).count()):
        notes.append(
            with_hint(
                f"Withheld {counted(withheld, 'session')} that other members keep private.",
                "The server's operator can export them with `wakeiq export --all-members`.",
            )
        )
    crossing = Q(context__project=project) ^ Q(target__project=project)
    if project and (lost := Link.objects.within(caller).filter(crossing, kind__in=STATED).count()):
        notes.append(
            f"Left out {counted(lost, 'link')} with other projects, so a context that was superseded from there "
            "imports as current. An export of all projects keeps them."
        )
    return notes


def run(
    caller: Caller,
    path: Path,
    project_name: str = "",
    on_progress: Progress = lambda count: None,
    *,
    all_members: bool = False,
) -> None:
    """The file appears whole or not at all. `all_members` is for the operator's command alone."""
    writers: dict[str, Writer] = {
        ".jsonl": partial(dump.lines, all_members=all_members),
        ".md": _markdown,
        ".csv": _csv,
    }
    if not (writer := writers.get(path.suffix.lower())):
        raise Refused("End the file's name in .jsonl (everything), .md (current notes) or .csv (observations).")
    if all_members:
        caller.require_manage()
        if path.suffix.lower() != ".jsonl":
            raise Refused("Only a .jsonl file holds sessions, so --all-members needs one.")
    project = projects.find(caller, project_name) if project_name else None
    write_behind.flush_all()
    unfinished = path.with_name(f"{path.name}.unfinished")
    try:
        unfinished.touch(0o600)
        with unfinished.open("w", encoding="utf-8-sig" if writer is _csv else "utf-8", newline="") as file:
            file.writelines(writer(caller, project, on_progress))
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _markdown(caller: Caller, project: Project | None, on_progress: Progress) -> Iterator[str]:
    layout = Layout(caller.zone)
    for one in [project] if project else caller.projects():
        yield f"# {one.name}\n\n"
        current = Context.objects.within(caller).filter(project=one).current().notes().order_by("timestamp", "id")
        for context in current.defer("terms", "metadata").iterator(100):
            facts = [layout.time(context.timestamp), context.action_type, context.source, *context.tags, context.uid]
            why = f"Why: {context.rationale}\n\n" if context.rationale else ""
            yield f"## {' '.join(context.summary.split())}\n\n{' · '.join(facts)}\n\n{context.content.strip()}\n\n{why}"
            on_progress(1)


def _csv(caller: Caller, project: Project | None, on_progress: Progress) -> Iterator[str]:
    rows = Observation.objects.within(caller).filter(retracted=False)
    rows = (rows.filter(entity__project=project) if project else rows).order_by("entity_id", "observed_at", "id")
    yield _csv_line(_CSV_COLUMNS)
    columns = rows.values_list("entity__project__name", "entity__name", *_CSV_COLUMNS[2:])
    for project_name, entity, at, kind, value, *rest in columns.iterator(2000):
        time = at.astimezone(caller.zone).isoformat()
        if kind not in NUMERIC_TYPES:  # a number may begin with a minus
            value = _inert(value)
        yield _csv_line([_inert(project_name), _inert(entity), time, kind, value, *(_inert(str(one)) for one in rest)])
        on_progress(1)


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text[:1] in ("=", "+", "-", "@", "\t", "\r") else text


def _csv_line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()
