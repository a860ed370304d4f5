"""Revisions as people read them, in the editor and in the admin."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from playbooks.editor import COUNTERS
from playbooks.models import Playbook, Revision
from wakeiq.seen import State

CHANGES_SHOWN = 6


@dataclass(frozen=True)
class Change:
    before: str
    after: str
    labels: list[str]


@dataclass(frozen=True)
class Entry:
    revision: Revision
    changes: list[Change]
    seen: State


def describe(playbook: Playbook, shown: dict[Revision, list[str]]) -> list[Entry]:
    """What each revision did to the bullets whose ids are listed for it."""
    bullets = playbook.bullets.filter(uid__in={uid for uids in shown.values() for uid in uids})
    texts = dict(bullets.values_list("uid", "content"))
    seen = states(playbook, list(shown))
    return [
        Entry(revision, [_change(revision.changes[uid], texts.get(uid, "")) for uid in uids], seen[revision.number])
        for revision, uids in shown.items()
    ]


def states(playbook: Playbook, revisions: Sequence[Revision]) -> dict[int, State]:
    """By a revision's number: how its first bullets read now, since undoing it would replace a later edit."""
    firsts = {revision.number: list(revision.changes)[:CHANGES_SHOWN] for revision in revisions}
    rows = playbook.bullets.filter(uid__in={uid for uids in firsts.values() for uid in uids}).defer("extra")
    now = {row.uid: f"{row.content} ({row.seen['its state']})" for row in rows}
    return {
        number: {"what it changed": " / ".join(now.get(uid, "") for uid in uids)} for number, uids in firsts.items()
    }


def _change(fields: dict[str, list[Any]], text_now: str) -> Change:
    before, after = fields.get("content", (text_now, text_now))
    was_retired, is_retired = fields.get("retired", (False, False))
    labels = [
        f"{name.removesuffix('_count')} {fields[name][1] - fields[name][0]:+d}" for name in COUNTERS if name in fields
    ]
    old_section, new_section = fields.get("section", ("", ""))
    if old_section:
        labels.append(f"moved to {new_section}")
    if fields.get("merged_into", ("", ""))[1]:
        labels.append("merged away")
    return Change("" if was_retired else before, "" if is_retired else after, labels)
