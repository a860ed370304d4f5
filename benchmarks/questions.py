"""Store every data set that has questions, and say which contexts answer each. Import this after `embedded.start`."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import cycle
from pathlib import Path

from django.utils import timezone

from benchmarks import data, embedded
from brain.notes.operations.saves import save_contexts
from brain.recall.prompts import LONGEST_PROMPT
from contexts.models import Context
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.language import reader
from wakeiq.language.reader import Kind, Speaker

_EVERY_NTH_PROMPT = 3
_WORDINGS = ("question", "task", "abroad")


@dataclass(frozen=True)
class Asked:
    data_set: str
    project: str
    group: str  # questions of one group are left out of a fit together
    text: str
    evidence: set[int] = field(default_factory=set)  # none, if the project holds no answer
    any_will_do: bool = False
    answers: tuple[str, ...] = ()  # a reply must hold one of these


def load(caller: Caller, folder: Path) -> list[Asked]:
    """What the data folder of WakeIQ holds already is not stored again."""
    asked = [*_conversations(caller, folder), *_transcripts(caller, folder), *_notes(caller, folder), *_prompts(caller)]
    embedded.finish_indexing()
    return [*asked, *_in_the_wrong_place(asked)]


def plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def stored(caller: Caller, project: str, contexts: list[data.Row]) -> list[int]:
    if not projects.lookup(caller, project):
        for start in range(0, len(contexts), 500):
            save_contexts(caller, project=project, contexts=contexts[start : start + 500])
    saved = Context.objects.filter(project__name=project).values_list("content", "id")
    by_text = {plain(content): context_id for content, context_id in saved}
    return [by_text.get(plain(context["content"]), 0) for context in contexts]  # 0 if masking has changed it


def updates(caller: Caller, folder: Path) -> Iterator[tuple[str, list[data.Row]]]:
    """Each project's pairs of notes, with `old_id` and `new_id`. Half of those that outdate nothing are left out."""
    everything, now = data.json_lines(folder / "updates.jsonl"), timezone.now()
    for project in sorted({pair["project"] for pair in everything}):
        pairs = [pair for pair in everything if pair["project"] == project]
        unpaired = [pair for pair in pairs if not pair["outdates"]][::2]
        later = sorted((pair for pair in pairs if pair not in unpaired), key=lambda pair: pair["new"])
        notes = [(pair, "old") for pair in pairs] + [(pair, "new") for pair in later]
        contexts = [
            {"content": pair[side], "timestamp": now - timedelta(hours=9 * (len(notes) - number))}
            for number, (pair, side) in enumerate(notes)
        ]
        for (pair, side), context_id in zip(notes, stored(caller, project, contexts), strict=True):
            pair[f"{side}_id"] = context_id
        yield project, pairs


def _conversations(caller: Caller, folder: Path) -> Iterator[Asked]:
    for suffix, source in (("", folder), ("-more", folder / "more")):
        for name, project, contexts, questions in data.conversations(source):
            spellings = {suffix: list(contexts.values())}
            if name == "locomo":
                spellings[f"{suffix}-bare"] = [
                    {"content": one["content"], "timestamp": one["timestamp"]} for one in contexts.values()
                ]
            for ending, turns in spellings.items():
                ids = dict(zip(contexts, stored(caller, project + ending, turns), strict=True))
                for one in questions:
                    evidence = {ids[turn] for turn in one["evidence"]}
                    yield Asked(name + ending, project + ending, project + suffix, one["question"], evidence)


def _transcripts(caller: Caller, folder: Path) -> Iterator[Asked]:
    for archive in sorted((folder / "sessions").glob("*.tar.xz")):
        project = archive.name.partition(".")[0]
        if not projects.lookup(caller, project):
            embedded.import_transcripts(caller, archive, project)
        turns = Context.objects.filter(project__name=project).values_list("id", "content")
        texts = {context_id: plain(content) for context_id, content in turns}
        for one in data.json_lines(archive.with_name(f"{project}_questions.jsonl")):
            answers = tuple(map(plain, one["answers"]))
            evidence = {context_id for context_id, text in texts.items() if any(part in text for part in answers)}
            for wording in filter(one.get, _WORDINGS):
                name = f"sessions-{wording}" if answers else "sessions-absent" + "-task" * (wording == "task")
                yield Asked(name, project, one["session"] or one["question"], one[wording], evidence, True, answers)


def _notes(caller: Caller, folder: Path) -> Iterator[Asked]:
    for project, pairs in updates(caller, folder):
        for pair in pairs:
            evidence = {pair[side] for side in ("old_id", "new_id") if side in pair}
            yield Asked("notes", project, project, pair["question"], evidence)


def _in_the_wrong_place(asked: list[Asked]) -> Iterator[Asked]:
    """What people really type is longer and vaguer than a set's questions. Another project has no answer to it."""
    of_notes = sorted({one.project for one in asked if one.data_set in ("notes", "prompts")})
    typed = Context.objects.turns().filter(author_type="human").order_by("id").values_list("content", flat=True)
    for text, project in zip(typed[::_EVERY_NTH_PROMPT], cycle(of_notes)):
        if not reader.read(text, Speaker.PERSON).says(Kind.ROUTINE):
            yield Asked("prompts-elsewhere", project, text, text[:LONGEST_PROMPT])


def _prompts(caller: Caller) -> Iterator[Asked]:
    labelled = json.loads((Path(__file__).with_name("labelled") / "prompts_tuning.json").read_text(encoding="utf-8"))
    ids = stored(caller, "prompts", [{"content": text} for text in labelled["contexts"]])
    for one in labelled["related"]:
        yield Asked("prompts", "prompts", str(one["context"]), one["prompt"], {ids[one["context"]]})
    for text in labelled["unrelated"]:
        yield Asked("prompts-absent", "prompts", text, text)
