"""Link imported contexts as their source says, at the end of an import, since a link may point forward."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from brain.transfer.items import Relation, Report
from brain.transfer.stores.incoming import fingerprint_of
from brain.transfer.stores.notes import NoteStore
from contexts import revisions
from contexts.graph import links
from contexts.models import STATED, Context, Link, LinkKind, graph_changed
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.errors import Refused
from wakeiq.storage import db

_FROM_THE_SOURCE = "stated in its source"

_KINDS = (*STATED, LinkKind.MENTIONS)


class _End(NamedTuple):
    id: int
    project_id: int
    created_at: datetime
    edited_at: datetime | None


class LinkStore:
    """A context that was edited here may have had its links edited. It gains only links that it cannot have had."""

    def __init__(self, caller: Caller, notes: NoteStore, report: Report) -> None:
        self.caller, self.notes, self.report = caller, notes, report
        self._has_lost_a_successor = False
        self._stated_between_files: set[tuple[int, int]] = set()

    def take(self, project_name: str, relations: list[Relation]) -> None:
        with db.writing():
            projects.lock_workspace(self.caller.workspace_id)
            if not (project := projects.lookup(self.caller, project_name)):
                return
            ends = self._ends(project.id, {key for one in relations for key in (one.from_key, one.to_key)})
            existing = defaultdict(list)
            for link in Link.objects.filter(context_id__in={end.id for end in ends.values()}, kind__in=_KINDS):
                existing[link.context_id].append(link)
            changed = []
            for relation in relations:
                source, target = ends.get(relation.from_key), ends.get(relation.to_key)
                if source and target and source != target:
                    changed += self._link(relation, source, target, existing[source.id])
                elif not (source and target) and relation.kind != LinkKind.MENTIONS:
                    self._has_lost_a_successor |= relation.kind == LinkKind.SUPERSEDES
                    missing = relation.to_key if source else relation.from_key
                    self.report.skip(relation.place, f"its link to {missing} leads nowhere")
            _announce(changed)

    def drop_unstated(self) -> None:
        """Remove what an import linked between files that have both been read, and no longer say so."""
        if self._has_lost_a_successor:  # erasing it has handed its links on, which no file states
            return
        for batch in db.write_batches(self.notes.found):
            with db.writing():
                projects.lock_workspace(self.caller.workspace_id)
                imported = Link.objects.filter(context_id__in=batch, context__edited_at=None, reason=_FROM_THE_SOURCE)
                dropped = [
                    link
                    for link in imported
                    if link.target_id in self.notes.found
                    and (link.context_id, link.target_id) not in self._stated_between_files
                ]
                _delete(dropped)
                _announce(dropped)

    def _ends(self, project_id: int, keys: set[str]) -> dict[str, _End]:
        """A key's context in this project, else in any that the caller reaches, unless it is a file's."""
        marks = {key: self.notes.copies.get(fingerprint_of(key), fingerprint_of(key)) for key in keys}
        contexts = Context.objects.within(self.caller).filter(fingerprint__in=marks.values())
        if self.notes.folder:
            contexts = contexts.filter(project_id=project_id)
        found: dict[str, _End] = {}
        for mark, *columns in contexts.values_list("fingerprint", *_End._fields):
            end = _End(*columns)
            if end.project_id == project_id or mark not in found:
                found[mark] = end
        return {key: found[mark] for key, mark in marks.items() if mark in found}

    def _link(self, relation: Relation, source: _End, target: _End, existing: list[Link]) -> list[Link]:
        """Returns the links that were added or removed."""
        if source.id in self.notes.found:
            self._stated_between_files.add((source.id, target.id))
        same_kind = [link for link in existing if link.kind == relation.kind]
        if any(link.target_id == target.id or link.kind == LinkKind.CAUSED_BY for link in same_kind):
            return []
        if source.edited_at and source.edited_at > target.created_at:
            if relation.kind != LinkKind.MENTIONS:
                what = relation.kind.replace("_", " ")
                self.report.notice(relation.place, f"a `{what}` link is left out, since its context was edited here")
            return []
        # Files and commits say one thing of each pair, so this takes the place of what they said before.
        is_sole = self.notes.folder and not source.edited_at
        outdated = [link for link in existing if is_sole and link.target_id == target.id]
        _delete(outdated)
        new = Link(context_id=source.id, target_id=target.id, kind=relation.kind, reason=_FROM_THE_SOURCE)
        try:
            _store(new)
        except Refused:
            self.report.skip(relation.place, "one of its links would make a cycle")
            return outdated
        existing[:] = [*(link for link in existing if link not in outdated), new]
        self.report.added["link"] += 1
        return [*outdated, new]


def _store(link: Link) -> None:
    if link.kind == LinkKind.MENTIONS:  # two notes may mention each other
        link.save()
        return
    links.add(Context.objects.only("uid").get(id=link.context_id), LinkKind(link.kind), [link.target_id])
    Link.objects.filter(context_id=link.context_id, kind=link.kind, target_id=link.target_id).update(reason=link.reason)


def _delete(dropped: list[Link]) -> None:
    for link in dropped:
        Link.objects.filter(context_id=link.context_id, kind=link.kind, target_id=link.target_id).delete()


def _announce(changed: list[Link]) -> None:
    if stated := [link for link in changed if link.kind in STATED]:
        ends = {end for link in stated for end in (link.context_id, link.target_id)}
        revisions.change(ends)
        links.settle_supersession({link.target_id for link in stated if link.kind == LinkKind.SUPERSEDES})
        graph_changed.send(Link, context_ids=ends)
