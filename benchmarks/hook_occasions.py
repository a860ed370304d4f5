"""Ask the prompt hook's search everything that it is fitted on. Import this after `embedded.start`."""

import json
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from django.utils import timezone

from benchmarks import data, embedded, questions, rewording, teams
from benchmarks.teams import Said
from brain.recall import prompts
from brain.recall.matches import Matches
from brain.recall.offers import Prompt
from brain.sessions import capture
from brain.sessions.schemas import SessionFacts, Turn
from brain.transfer import imports
from brain.transfer.items import Options, Report
from contexts.search import Filters, Question
from wakeiq import projects
from wakeiq.accounts.access import Caller

LABELLED = Path(__file__).with_name("labelled")
_STEPS = 16  # in which a team's memory grows
_EVERY_NTH_ERROR = 8
_STRANGERS = 120  # prompts of other teams, for each project
_LEAST_WORDS_OF_A_STRANGER = 8
_NOTES_OF_A_SMALL_PROJECT = 8


@dataclass(frozen=True)
class Asked:
    kind: str
    source: str  # a team, or a set of notes: it is left out of a fit as a whole
    text: str
    answers: tuple[str, ...] = ()  # a reply that helps holds one of these
    uuid: str = ""  # of a real prompt or error
    is_error: bool = False
    row: str = ""  # the same for all wordings of one question


@dataclass(frozen=True)
class Occasion:
    asked: Asked
    prompt: Prompt
    found: Matches
    has_model: bool


def collect(caller: Caller, folder: Path) -> Iterator[Occasion]:
    said = list(teams.everything_said(folder).values())
    for project, asked in _of_notes(caller, folder, said):
        yield from _ask(caller, project, asked)
    for team, archive in teams.archives(folder).items():
        for asked in _as_it_grew(caller, team, archive, [one for one in said if one.team == team]):
            yield from _ask(caller, team, asked)
        yield from _ask(caller, team, [*_questions(folder, team, archive), *_strangers(said, team)])


def _ask(caller: Caller, project_name: str, asked: list[Asked]) -> Iterator[Occasion]:
    """Each with the embedding model, and as an installation without one would."""
    embedded.finish_indexing()
    project, filters = projects.find(caller, project_name), Filters(caller.member_id, with_turns=True)
    for one in asked:
        text = one.text[: prompts.LONGEST_PROMPT]
        for has_model, question in ((True, Question.read(text, timezone.now())), (False, Question.of_words(text))):
            found = prompts.candidates(project, question, filters, "claude-code")
            yield Occasion(one, Prompt.of(question, is_error=one.is_error), found, has_model)


def _as_it_grew(caller: Caller, team: str, archive: Path, said: list[Said]) -> Iterator[list[Asked]]:
    """The prompts and errors of the next few sessions, while only the earlier ones are in memory."""
    by_session = defaultdict(list)
    for one in sorted(said, key=lambda one: one.at):
        by_session[one.session].append(one)
    sessions, seen = list(by_session), set[str]()
    step = -(-len(sessions) // _STEPS)
    with tempfile.TemporaryDirectory() as unpacked, tarfile.open(archive) as packed:
        packed.extractall(unpacked, filter="data")
        files = {path.stem: path for path in Path(unpacked).rglob("*.jsonl")}
        for start in range(0, len(sessions), step):
            labels = sessions[start : start + step]
            rows = [one for label in labels for one in by_session[label]]
            rows = [one for one in rows if one.by_person] + [one for one in rows if one.is_error][::_EVERY_NTH_ERROR]
            fresh = {one.text: one for one in rows if one.text not in seen}.values()
            seen.update(one.text for one in fresh)
            if start:
                yield [Asked("real", team, one.text, uuid=one.uuid, is_error=one.is_error) for one in fresh]
            next_files = [files[label] for label in labels if label in files]
            imports.run_transcripts(caller, next_files, Options(caller.zone, team), Report(on_skip=print))


def _questions(folder: Path, team: str, archive: Path) -> Iterator[Asked]:
    random, path = Random(0), archive.with_name(f"{team}_questions.jsonl")
    for row in data.json_lines(path) if path.exists() else []:
        answers = tuple(map(questions.plain, row["answers"]))
        wordings = {"question": row["question"], "task": row["task"], "abroad": row.get("abroad")}
        wordings["loose question"] = rewording.polite(rewording.repunctuated(row["question"].lower(), random), random)
        yield from (Asked(kind, team, text, answers, row=row["question"]) for kind, text in wordings.items() if text)
    for row in data.json_lines(folder / "teams/endings.jsonl"):
        if row["team"] == team:
            yield Asked("ending", team, row["prompt"], tuple(map(questions.plain, row["stale"] + row["current"])))


def _strangers(said: list[Said], project: str, count: int = _STRANGERS) -> list[Asked]:
    texts = {one.text for one in said if one.by_person and one.team != project}
    long_enough = sorted(text for text in texts if len(text.split()) >= _LEAST_WORDS_OF_A_STRANGER)
    return [Asked("stranger", project, text) for text in Random(project).sample(long_enough, count)]


def _of_notes(caller: Caller, folder: Path, said: list[Said]) -> Iterator[tuple[str, list[Asked]]]:
    """Projects of saved notes, large and small, and young ones that hold a few turns."""
    for project, updates in questions.updates(caller, folder):
        answers = [tuple(questions.plain(pair[side]) for side in ("old", "new")) for pair in updates]
        asked = [Asked("note", project, pair["question"], own) for pair, own in zip(updates, answers, strict=True)]
        yield project, asked + _strangers(said, project, _STRANGERS // 4)

    written = json.loads((LABELLED / "prompts_tuning.json").read_text(encoding="utf-8"))
    about = [(written["contexts"][one["context"]], one["prompt"]) for one in written["related"]]
    unrelated = [Asked("unrelated", "shop", text) for text in written["unrelated"]]
    questions.stored(caller, "shop", [{"content": text} for text in written["contexts"]])
    yield "shop", [Asked("note", "shop", text, (questions.plain(note),)) for note, text in about] + unrelated

    lines = (LABELLED / "errors.txt").read_text(encoding="utf-8").splitlines()[1:]
    errors = [(note, error.replace("\\n", "\n")) for note, _, error in (line.partition(" <- ") for line in lines)]
    real_errors = sorted({one.text for one in said if one.is_error})
    random = Random(0)
    for kind, pairs in (("few notes", about), ("few turns", about), ("error", errors)):
        for start in range(0, len(pairs), _NOTES_OF_A_SMALL_PROJECT):
            project, own = f"{kind}-{start}".replace(" ", "-"), pairs[start : start + _NOTES_OF_A_SMALL_PROJECT]
            texts = [note for note, _ in own]
            _store(caller, project, texts, as_turns=kind == "few turns")
            others = [text for note, text in pairs if note not in texts]
            asked = [Asked(kind, "shop", text, (questions.plain(note),)) for note, text in own]
            asked += [Asked("unrelated", "shop", text) for text in random.sample(others, len(own))]
            if kind == "error":  # one may be typed, or come from a command that failed
                asked += [Asked("unrelated", "shop", text) for text in random.sample(real_errors, 30)]
                asked += [Asked(one.kind, "shop", one.text, one.answers, is_error=True) for one in asked]
            yield project, asked + _strangers(said, project, len(own))


def _store(caller: Caller, project: str, texts: list[str], *, as_turns: bool) -> None:
    if not as_turns:
        questions.stored(caller, project, [{"content": text} for text in texts])
        return
    for number, text in enumerate(texts):
        turns = [Turn(role="person", text="have a look"), Turn(role="agent", text=text)]
        capture.take(caller, project, SessionFacts(session=f"{project}-{number}", client="claude-code"), turns)
