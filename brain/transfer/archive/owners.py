"""Give an export's sessions, turns and personal notes to the right members here, and open none to anyone new."""

from functools import cache
from typing import Any

from brain.models import Session
from brain.models.sessions import new_session_id
from brain.sessions import identity, sharing
from brain.sessions.identity import Speaker
from brain.transfer.archive.reader import Export
from brain.transfer.archive.tables import BY_NAME, EXPORTER, Table
from brain.transfer.items import Options, Report
from contexts.models import Context, Origin
from wakeiq.accounts.access import Caller
from wakeiq.models import FormerMember, Project
from wakeiq.team import members


class Owners:
    def __init__(self, caller: Caller, export: Export, options: Options, report: Report, *, takes_over: bool) -> None:
        """Only the operator imports in other members' names: anyone can write a file that claims to be theirs."""
        self._caller, self._options, self._report, self._takes_over = caller, options, report, takes_over
        self.is_operator = caller.can_manage and options.by_operator
        known = members.of(caller) if self.is_operator else members.of(caller).filter(id=caller.member_id)
        self._ids = dict(known.values_list("user__username", "id")) | {EXPORTER: caller.member_id}
        self._reported: set[str] = set()
        # Those who are known here by the ids under which the file has their turns.
        self._same_people = {
            self._ids[name]
            for name, ids in export.members.items()
            if name in self._ids and (options.dry_run or members.take_ids(self._ids[name], ids))
        }
        self._speaker, self._may_read = cache(Speaker.of), cache(self._is_shared_here)
        # By the project, member and label that the file gives it: a session that is here already.
        self._held: dict[tuple[int, int, str], Session] = {}
        # By a session's label: the former member who had shared it. An export does not name them.
        self._former: dict[str, int] = {}

    def id_of(self, name: str) -> int | None:
        """None if that member's rows cannot be taken, which is reported once."""
        if name not in self._ids and name not in self._reported:
            self._reported.add(name)
            if self.is_operator:
                why = f"no member has that name. Run `wakeiq member add {name}`, then import again"
            else:
                why = "only the server's operator can import for another member, with `wakeiq import`"
            self._report.skip(f"the sessions and personal notes of `{name}`", why)
        return self._ids.get(name)

    def fit(self, table: Table, rows: list[Any]) -> None:
        if table.name == "session":
            for session in rows:
                self._fit_session(session)
        elif table.name == "context":
            for row in rows:
                if row.origin == Origin.CAPTURED and not row.member_id:
                    row.member_id = self._former.get(row.session)
            self._fit_said([row for row in rows if row.member_id and not row.everywhere])

    def _fit_session(self, session: Session) -> None:
        """One that is here already goes on where it is, as it does for a hook."""
        here = BY_NAME["session"].of_all_members(self._caller)
        same_id = here.filter(uid=session.uid).first()
        session.member_id = session.member_id or self._former_member_of(session)
        if session.member_id:
            held = here & identity.same_sessions(Project(id=session.project_id), session.member_id, session.label)
            is_moved = same_id and same_id.member_id == session.member_id and not self._options.project
            if found := same_id if is_moved else held.first():
                self._held[session.project_id, session.member_id, session.label] = found
                session.id = found.id
                return
            session.private |= not self._may_read(session.project_id, session.member_id)
        if same_id:
            session.uid = new_session_id()

    def _former_member_of(self, session: Session) -> int | None:
        left = FormerMember.objects.filter(workspace_id=self._caller.workspace_id).values("id")
        known = Session.objects.filter(label=session.label, private=False, member_id__in=left).first()
        if not known or not known.member_id or not identity.is_an_id(session.label):
            return None
        if session.client != known.client:  # the record of a label that some notes have, which has no member either
            return None
        self._former[session.label] = known.member_id
        self._same_people.add(known.member_id)
        return known.member_id

    def _fit_said(self, contexts: list[Context]) -> None:
        known_turns = cache(_turns_by_digest)
        for context in contexts:
            assert context.member_id
            held = self._held.get((context.project_id, context.member_id, context.session))
            if held and context.origin == Origin.CAPTURED:
                context.project_id, context.session = held.project_id, held.label
                context.private |= held.private
                same_text = known_turns(held).get(context.import_digest, [])
                if uid := _same_turn(context, same_text):
                    context.uid = uid
            else:
                context.private |= not self._may_read(context.project_id, context.member_id)
            if context.origin == Origin.CAPTURED and context.member_id not in self._same_people:
                self._key_by_text(context)

    def _is_shared_here(self, project_id: int, member_id: int) -> bool:
        if member_id in self._former.values():
            return True
        project = Project.objects.filter(id=project_id).first()
        if project and self._takes_over:  # the choices came with the file, and it says which sessions they cover
            return bool(sharing.shared_parts(project, member_id))
        return project is not None and sharing.is_shared(project, member_id)

    def _key_by_text(self, turn: Context) -> None:
        """Capture knows a turn by digests that hold its member's id. Under a new id it has to go by the text."""
        by_text = self._speaker(turn.member_id).by_text(turn.session, turn.import_digest)
        is_from_here = turn.file_digest and any(one.endswith(turn.file_digest) for one in by_text)  # in format 2
        if turn.import_digest and not is_from_here:
            turn.fingerprint, turn.file_digest = by_text[0], ""


def _turns_by_digest(session: Session) -> dict[str, list[Any]]:
    turns: dict[str, list[Any]] = {}
    own = Context.objects.turns().in_session(session.project_id, session.label).filter(member=session.member_id)
    for turn in own.exclude(import_digest="").values_list("import_digest", "uid", "turn_key", named=True):
        turns.setdefault(turn.import_digest, []).append(turn)
    return turns


def _same_turn(turn: Context, same_text: list[Any]) -> str | None:
    """The id of the turn if it was captured again meanwhile. A person may say the same words twice."""
    if any(other.uid == turn.uid for other in same_text):
        return None
    for other in same_text:
        if other.turn_key == turn.turn_key or not (other.turn_key and turn.turn_key):
            return other.uid
    return None
