"""Give an export's sessions, turns and personal notes to the right members here, and open none to anyone new."""

from typing import Any

from brain.models import Sharing
from brain.sessions import capture
from brain.transfer.archive.tables import EXPORTER, Table
from brain.transfer.items import Report
from contexts.models import Context, Origin
from wakeiq.accounts import members
from wakeiq.accounts.access import Caller


class Owners:
    def __init__(self, caller: Caller, report: Report, *, is_operator: bool) -> None:
        """Only the operator imports in other members' names: anyone can write a file that claims to be theirs."""
        self._report, self._is_operator = report, is_operator
        known = members.of(caller) if is_operator else members.of(caller).filter(id=caller.member_id)
        self._ids = dict(known.values_list("user__username", "id")) | {EXPORTER: caller.member_id}
        self._reported: set[str] = set()

    def id_of(self, name: str) -> int | None:
        """None if that member's rows cannot be taken, which is reported once."""
        if name not in self._ids and name not in self._reported:
            self._reported.add(name)
            if self._is_operator:
                why = f"no member has that name. Run `wakeiq member add {name}`, then import again"
            else:
                why = "only the server's operator can import for another member, with `wakeiq import`"
            self._report.skip(f"the sessions and personal notes of `{name}`", why)
        return self._ids.get(name)

    def fit(self, table: Table, rows: list[Any]) -> None:
        if table.name == "session":
            _hide_unless_shared_here([row for row in rows if row.member_id])
        elif table.name == "context":
            turns = [row for row in rows if row.member_id and row.origin == Origin.CAPTURED]
            _hide_unless_shared_here(turns)
            for turn in turns:
                _key_for_its_member(turn)


def _hide_unless_shared_here(rows: list[Any]) -> None:
    sharings = Sharing.objects.filter(project_id__in={row.project_id for row in rows})
    shared = set(sharings.values_list("project_id", "member_id"))
    for row in rows:
        if (row.project_id, row.member_id) not in shared:
            row.private = True


def _key_for_its_member(turn: Context) -> None:
    """Capture knows a turn by digests that hold its member's id. Under a new id it has to go by the text."""
    digest, fingerprint = capture.keyless_identity(turn.member_id, turn.session, turn.import_digest)
    if turn.file_digest and turn.file_digest != digest:
        turn.file_digest, turn.fingerprint = digest, fingerprint
