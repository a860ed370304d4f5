"""Read what people typed in the sessions that are new or have gone on. `Session.heard_with` is the queue."""

import time
from collections.abc import Callable

import numpy as np
from django.db.models import QuerySet

from brain.lessons import ids
from brain.lessons.rules import grouping, regrouping
from brain.lessons.rules.models import Remark
from brain.sessions import orders
from brain.sessions.models import Proposal, Session
from contexts.models import Context, ContextQuerySet, Cue
from wakeiq import projects
from wakeiq.index import embedding, vectors
from wakeiq.jobs import background
from wakeiq.language import habits, reader
from wakeiq.language.habits import Reading
from wakeiq.language.reader import Kind, Speaker
from wakeiq.models import Project
from wakeiq.storage import db

_BY_WORDS = "words"
_TURN_SECONDS = 2
_SESSIONS_AT_ONCE = 200


def typed_among(contexts: ContextQuerySet) -> ContextQuerySet:
    """A headless prompt is a script's, and another agent's message is no turn."""
    return contexts.turns().filter(author_type="human", rewound=False).exclude(cue=Cue.PASTED)


def waiting(project: Project) -> QuerySet[Session]:
    return project.sessions.filter(heard_with="")


def catch_up(between_turns: Callable[[], object] = lambda: None) -> None:
    """In every project. Sessions that were read without the model are read again once it is there."""
    if _model():
        outdated = Session.objects.exclude(heard_with__in=("", habits.weights().model))
        if outdated.exists():
            with db.writing():
                outdated.update(heard_with="")
    unheard = Session.objects.filter(heard_with="").values_list("project_id", flat=True).distinct()
    for project in projects.by_ids(unheard):
        while not background.stopping.is_set() and take_a_turn(project):
            between_turns()


def take_a_turn(project: Project) -> bool:
    """Reads for a moment, the latest sessions first. Returns whether there was anything to read."""
    sessions = list(waiting(project).only("label", "member", "project").order_by("-id")[:_SESSIONS_AT_ONCE])
    deadline, model, with_news = time.monotonic() + _TURN_SECONDS, _model(), set()
    for session in sessions:
        if _hear(project, session, model):
            with_news.add(session.member_id)
        if time.monotonic() > deadline or background.stopping.is_set():
            break
    for member_id in filter(None, with_news):
        regrouping.regroup(project, member_id)
    return bool(sessions)


def read(sentence: str, prompt: str, cue: str, vector: np.ndarray | None) -> Reading:
    """An outright order is at least put up for review. What seems to be pasted may be suggested, and is never clear."""
    reading = habits.read(sentence, prompt, cue, vector)
    if orders.has_a_phrase(sentence):
        reading = reading._replace(habit=max(reading.habit, 0), clear=max(reading.clear, 0))
    if reading.clear > 0 and prompt != sentence and reader.read(prompt, Speaker.PERSON).says(Kind.PASTED):
        return reading._replace(clear=-reading.clear)
    return reading


def _model() -> embedding.Model | None:
    model = embedding.current()
    return model if model and model.name == habits.weights().model else None


def _hear(project: Project, session: Session, model: embedding.Model | None) -> bool:
    """Returns whether it has changed what the rules are made of."""
    own = Context.objects.in_session(project.id, session.label).filter(member=session.member_id)
    turns = _to_hear(own)
    known = Remark.objects.filter(turn__in=own)
    up_to_date = known.filter(project=project)
    heard = set((up_to_date.exclude(vector=b"") if model else up_to_date).values_list("turn_id", flat=True))
    new = [remark for turn in turns if turn.id not in heard for remark in _remarks(project, turn, model)]
    with db.writing_what_can_be_redone():
        projects.lock_workspace(project.workspace_id)
        if turns != _to_hear(own):  # it has gone on, moved or been erased meanwhile
            return False
        # Another process may have been here too.
        dropped = known.exclude(turn__in=[turn.id for turn in turns if turn.id in heard]).delete()[0]
        Remark.objects.bulk_create(new)
        Session.objects.filter(id=session.id).update(heard_with=model.name if model else _BY_WORDS)
    return bool(dropped) or any(remark.weight >= grouping.LEAST_WEIGHT for remark in new)


def _to_hear(own: ContextQuerySet) -> list[Context]:
    # Earlier releases proposed whole turns, and a dismissal of one still holds.
    dismissed = Proposal.objects.filter(turn__in=own, kind="standing", verdict="dismissed").values("turn")
    return list(typed_among(own).exclude(id__in=dismissed).only("content", "cue", "member").order_by("id"))


def _remarks(project: Project, turn: Context, model: embedding.Model | None) -> list[Remark]:
    texts, remarks = habits.typed_sentences(turn.content), []
    for text in texts:
        vector = model.embed([text])[0].vector if model else None
        reading = read(text, turn.content, turn.cue, vector)
        stored = b"" if vector is None else vectors.to_bytes(vector)
        remark = Remark(turn=turn, project=project, member_id=turn.member_id, text=text, vector=stored)
        remark.key, remark.weight = ids.of_rule(text), grouping.weight_of(reading)
        remark.habit, remark.clear, remark.lifts, remark.again = reading
        remarks.append(remark)
    return remarks
