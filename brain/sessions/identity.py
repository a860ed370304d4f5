"""How a session and its turns are known again, and whether they were erased.

Hooks, imports, merges and restores all ask here. Nothing goes by a project's name.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cache
from typing import NamedTuple

from django.db.models import QuerySet

from brain.models import Session
from contexts import saves
from contexts.models import Context
from wakeiq.models import FormerMember, Member, Project, Workspace
from wakeiq.projects import erasures

ERASED_SESSION = "session"
_TURN = "turn"
_KEYED = "t:"
_BY_TEXT = "x:"
_MADE_BY_A_CLIENT = re.compile(r"(?=.*\d)\S*[0-9A-Za-z]{12}\S*")


class Speaker(NamedTuple):
    """A member, with every id under which their sessions may have been recorded. New records take the first."""

    member_id: int
    ids: list[str]

    @classmethod
    def of(cls, member_id: int | None) -> "Speaker":
        for model in (Member, FormerMember):
            if member_id and (lasting := model.objects.filter(id=member_id).values_list("lasting_ids").first()):
                return cls(member_id, [*lasting[0], str(member_id)])  # format 2 went by the row's id
        return cls(member_id or 0, [str(member_id)])

    def by_text(self, label: str, digest: str) -> list[str]:
        """The fingerprints of a turn that has no key."""
        return [_BY_TEXT + saves.fingerprint(f"{one} {label} {digest}") for one in self.ids]

    def by_key(self, key: str, digest: str) -> list[str]:
        """Without the session's label, since a fork repeats the key under another."""
        return [_KEYED + saves.fingerprint(f"{one} {key} {digest}") for one in self.ids]

    def session_keys(self, label: str) -> list[str]:
        return [f"{one} {label}" for one in self.ids]


def text_digest(role: str, text: str) -> str:
    """A prompt is the same prompt whether a person or a script is taken to have given it."""
    return saves.fingerprint(f"{'agent' if role == 'agent' else 'person'} {' '.join(text.split())}")


def has_key(fingerprint: str) -> bool:
    return fingerprint.startswith(_KEYED)


def is_an_id(label: str) -> bool:
    """A client's id means one session in any project. A label that someone chose, such as "monday", only in one."""
    return len(label) >= 16 and bool(_MADE_BY_A_CLIENT.fullmatch(label))


def same_sessions(project: Project | None, member_id: int | None, label: str) -> QuerySet[Session]:
    """Those in deleted projects too."""
    found = Session.objects.filter(member=member_id, label=label)
    return found if member_id and is_an_id(label) else found.filter(project=project)


def remember_session(session: Session) -> None:
    """Inside the transaction that erases it."""
    project, keys = session.project, Speaker.of(session.member_id).session_keys(session.label)[:1]
    erasures.remember(project.workspace_id, ERASED_SESSION, [session.uid])
    if session.member_id and is_an_id(session.label):
        erasures.remember(project.workspace_id, ERASED_SESSION, keys)
    else:
        erasures.remember_in(project, ERASED_SESSION, keys)


def session_erased_at(project: Project, speaker: Speaker, label: str, uid: str = "") -> datetime | None:
    """The project need not be stored yet."""
    keys = speaker.session_keys(label)
    times = erasures.times(project.workspace_id, ERASED_SESSION, [uid, *keys])
    times |= erasures.times_under(project.workspace_id, _scopes(project, label), ERASED_SESSION, keys)
    return max(times.values(), default=None)


def remember_turns(workspace_id: int, turns: Iterable[Context]) -> None:
    """By its text too, so that a turn stays out whether it comes again with a key or without."""
    turns = list(turns)
    speakers = {member_id: Speaker.of(member_id) for member_id in {turn.member_id for turn in turns}}
    by_text = [speakers[turn.member_id].by_text(turn.session, turn.import_digest)[0] for turn in turns]
    erasures.remember(workspace_id, _TURN, [*by_text, *(turn.fingerprint for turn in turns)])


def forget_turns(workspace_id: int, fingerprints: Iterable[str]) -> None:
    erasures.forget(workspace_id, _TURN, fingerprints)


def turns_erased_at(project: Project, label: str, fingerprints: Collection[str]) -> dict[str, datetime]:
    """Those of a session's fingerprints that were erased."""
    times = erasures.times(project.workspace_id, _TURN, fingerprints)
    # Format 2 kept them among what its project had imported, and a text's digest without its prefix.
    scopes = _scopes(project, label)
    times |= erasures.times_under(project.workspace_id, scopes, "import", fingerprints)
    texts = [one.removeprefix(_BY_TEXT) for one in fingerprints if not has_key(one)]
    return times | {
        _BY_TEXT + one: at for one, at in erasures.times_under(project.workspace_id, scopes, "file", texts).items()
    }


def erased_turns(project: Project, turns: Iterable[Context]) -> list[tuple[Context, datetime]]:
    """Those of a backup's or an export's turns that were erased here, perhaps as a copy with another id, and when."""
    by_session = defaultdict(list)
    for turn in turns:
        by_session[turn.member_id, turn.session].append(turn)
    found, speaker_of = [], cache(Speaker.of)
    for (member_id, label), own in by_session.items():
        speaker = speaker_of(member_id)
        marks = [[turn.fingerprint, *speaker.by_text(label, turn.import_digest)] for turn in own if turn.import_digest]
        times = turns_erased_at(project, label, {one for some in marks for one in some})
        for turn, some in zip((turn for turn in own if turn.import_digest), marks, strict=True):
            if erased_at := [times[one] for one in some if one in times]:
                found.append((turn, max(erased_at)))
    return found


def _scopes(project: Project, label: str) -> set[str]:
    if not is_an_id(label):
        return set(project.lasting_ids)
    return set(Workspace.objects.values_list("names_in_erasures", flat=True).get(id=project.workspace_id))
