"""Change bullets. Every door comes through here, so every change is one revision that can be undone.

A bullet's counts are its own votes plus the counts of the bullets that are merged into it. A revision says which part
of a change came by such a merge, so that an undo can move each vote with the bullet that it was cast for.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from django.utils import timezone

from playbooks import queries
from playbooks.erasing import forget_comparisons
from playbooks.models import DEFAULT_SECTION, Bullet, Playbook, Revision
from playbooks.schemas import Delta, NewBullet
from wakeiq import seen
from wakeiq.api.operations import Record
from wakeiq.errors import Conflict, NotFound, Refused, Worded, on_a_page, with_hint
from wakeiq.language.sameness import meaning_key
from wakeiq.storage import db, hot_rows

COUNTERS = ("helpful_count", "harmful_count")
# The fields that revisions record, as they stand for a bullet that does not exist yet.
_NOTHING = {"content": "", "section": "", "helpful_count": 0, "harmful_count": 0, "retired": True, "merged_into": ""}


# By a field's name: before and after.
Fields = dict[str, list[Any]]
Changes = dict[str, Fields]


class Applied(Record):
    operation: str
    bullet_id: str
    merged: bool = False


def _by_merge(counter: str) -> str:
    return counter.replace("_count", "_by_merge")


def _hosts_in(changes: Changes) -> set[str]:
    """The bullets that something was merged into, or taken out of."""
    return {uid for fields in changes.values() for uid in fields.get("merged_into", ()) if uid}


def _own_change(fields: Fields, counter: str, *, is_host: bool) -> int:
    before, after = fields.get(counter, (0, 0))
    if _by_merge(counter) in fields:
        return after - before - fields[_by_merge(counter)][1]
    return 0 if is_host else after - before  # earlier releases did not say


class Editor:
    """Use inside the transaction of `books.lock`, and end with `commit`."""

    def __init__(self, playbook: Playbook) -> None:
        self.playbook = playbook
        self.reworded: list[Bullet] = []
        self._bullets: dict[str, Bullet] = {}
        self._by_key: dict[int, list[Bullet]] = {}
        self._before: dict[str, dict[str, Any]] = {}
        self._came_by_merge: dict[str, Counter[str]] = defaultdict(Counter)
        # By the id of what they were merged into. Read only once votes are taken away, which is rare.
        self._ever_merged: dict[str, dict[str, Bullet]] | None = None
        self._operations = 0

    def apply(self, deltas: list[Delta], *, merging: bool = True) -> list[Applied]:
        added = [delta.bullet for delta in deltas if delta.bullet]
        self._load(
            "uid",
            {uid for delta in deltas for uid in (delta.bullet_id, delta.into) if uid}
            | {new.id for new in added if new.id},
        )
        self._load("meaning_key", {meaning_key(new.content) for new in added})
        applied = []
        for row, delta in enumerate(deltas):
            try:
                applied.append(self._apply(delta, merging))
            except Refused as error:
                place = f"`delta_operations[{row}]`: " if len(deltas) > 1 else ""
                raise type(error)(Worded(f"{place}{error}", on_a_page(error))) from None
        return applied

    def resolve(self, uid: str) -> Bullet:
        """The live bullet that an id names, or that it was merged into."""
        bullet = self.line_of(uid)[-1]
        if bullet.is_erased:
            raise NotFound(f"The bullet `{uid}` was erased.")
        if bullet.retired:
            raise NotFound(f"The bullet `{uid}` was deleted. Undo that revision to have it back.")
        return bullet

    def vote(self, uid: str, verdict: str) -> Bullet:
        bullet = self.resolve(uid)
        self._count(bullet, f"{verdict}_count", 1)
        return bullet

    def take_back_vote(self, uid: str, verdict: str) -> None:
        """From the bullet that it was cast for, even if that has been merged into another since."""
        self._count(self.line_of(uid)[0], f"{verdict}_count", -1)

    def undo(self, revision: Revision, added: Collection[str]) -> list[str]:
        """Votes are taken back as differences, so later ones stay. Returns the ids whose later edits this replaced.

        `added` are the bullets that the revision added, or that the one which it redid did.
        """
        self._load("uid", revision.changes)
        changes = {uid: fields for uid, fields in revision.changes.items() if not self.line_of(uid)[0].is_erased}
        overwritten = [uid for uid, fields in changes.items() if self._was_edited_since(uid, fields)]
        moved = {uid: fields for uid, fields in changes.items() if fields.keys() & {"retired", "merged_into"}}
        for uid in moved:
            self._detach(self._bullets[uid])
        hosts = _hosts_in(revision.changes)
        for uid, fields in changes.items():
            self._take_back(self._bullets[uid], fields, is_host=uid in hosts)
        for uid, fields in moved.items():
            self._put_back(self._bullets[uid], fields)
        self._release_from([uid for uid in moved if uid in added])
        return overwritten

    def _was_edited_since(self, uid: str, fields: Fields) -> bool:
        edited = fields.keys() & {"content", "section", "retired", "merged_into"}
        return any(getattr(self._bullets[uid], name) not in fields[name] for name in edited if fields[name][0] != "")

    def _take_back(self, bullet: Bullet, fields: Fields, *, is_host: bool) -> None:
        for counter in COUNTERS:
            self._count(bullet, counter, -_own_change(fields, counter, is_host=is_host))
        for name in ("content", "section"):
            if before := fields.get(name, [""])[0]:  # an added bullet keeps its words, for a redo
                self._set(bullet, **{name: before})

    def _put_back(self, bullet: Bullet, fields: Fields) -> None:
        """It stays by itself if what it was merged into has been erased, or merged into it, since."""
        host_uid = fields.get("merged_into", [""])[0]
        line = self.line_of(host_uid)
        if line and not line[0].is_erased and bullet.uid not in (one.uid for one in line):
            self._absorb(line[0], bullet)
        else:
            self._set(bullet, retired=not host_uid and fields.get("retired", [True])[0])

    def _release_from(self, uids: list[str]) -> None:
        """Bring back what was merged into those that are gone, with its own votes. Copies of one text stay one."""
        gone = [uid for uid in uids if self._bullets[uid].retired and not self._bullets[uid].merged_into]
        released: dict[int, Bullet] = {}
        for bullet in self._merged_into(gone):
            if bullet.is_erased:
                continue
            self._detach(bullet)
            self._set(bullet, retired=False)
            first = released.setdefault(bullet.meaning_key, bullet)
            if first is not bullet:
                self._absorb(first, bullet)

    def commit(self, author: str, note: str = "", undoes: int | None = None) -> Revision | None:
        """None if nothing came out different."""
        playbook, changes = self.playbook, self._changes()
        for uid in self._before:
            bullet = self._bullets[uid]
            bullet.revision = playbook.project.revision
            if "content" in changes.get(uid, ()):
                bullet.pending = True
                self.reworded.append(bullet)
        for batch in db.batches(bullet.id for bullet in self.reworded if bullet.id):
            forget_comparisons(batch)
        touched = [self._bullets[uid] for uid in self._before]
        for bullet in touched:
            if bullet.id:
                hot_rows.update(bullet)
        hot_rows.insert([bullet for bullet in touched if not bullet.id])
        if not changes:
            return None
        playbook.version, playbook.updated_at = playbook.version + 1, timezone.now()
        playbook.total_operations += self._operations or len(changes)
        hot_rows.update(playbook)
        revision = Revision(
            playbook=playbook, number=playbook.version, author=author, note=note, undoes=undoes, changes=changes
        )
        hot_rows.insert([revision])
        return revision

    def _changes(self) -> Changes:
        changes: Changes = {}
        for uid, before in self._before.items():
            after = {name: getattr(self._bullets[uid], name) for name in before}
            changed = {name: [before[name], after[name]] for name in before if before[name] != after[name]}
            by_merge = self._came_by_merge.get(uid)
            if by_merge is not None and (changed or any(by_merge.values())):
                changed |= {_by_merge(counter): [0, by_merge[counter]] for counter in COUNTERS}
            if changed:
                changes[uid] = changed
        return changes

    def _apply(self, delta: Delta, merging: bool) -> Applied:
        self._operations += 1
        if delta.bullet and delta.operation == "ADD":
            return self._add(delta.bullet, merging)
        bullet = self.resolve(delta.bullet_id or "")
        if delta.expected_content is not None:
            seen.require_unchanged(seen.marks({"the bullet": delta.expected_content}), {"the bullet": bullet.content})
        if delta.operation == "DELETE":
            self._set(bullet, retired=True)
        elif delta.operation == "VOTE":
            self.vote(bullet.uid, delta.vote or "")
        elif delta.operation == "MERGE":
            kept = self.resolve(delta.into or "")
            if kept is bullet:
                raise Refused(f"`{delta.bullet_id}` and `{delta.into}` are the same bullet.")
            self._absorb(kept, bullet)
            return Applied(operation="MERGE", bullet_id=kept.uid, merged=True)
        elif delta.updates:
            updates = delta.updates.model_dump(exclude_none=True)
            for counter in updates.keys() & COUNTERS:
                self._set_count(bullet, counter, updates.pop(counter))
            self._set(bullet, **updates)
        return Applied(operation=delta.operation, bullet_id=bullet.uid)

    def _add(self, new: NewBullet, merging: bool) -> Applied:
        if new.id in self._bullets:
            raise Conflict(f"A bullet has the id `{new.id}` already. Leave `id` out, or use UPDATE.")
        given = new.model_dump(exclude_none=True, exclude={"id"}) | ({"uid": new.id} if new.id else {})
        bullet = Bullet(playbook=self.playbook, meaning_key=meaning_key(new.content), **given)
        # Under two headings the same words may be about two things.
        twins = (
            one
            for one in self._by_key.get(bullet.meaning_key, ())
            if not one.retired and one.meaning_key == bullet.meaning_key
        )
        sections = {DEFAULT_SECTION.casefold(), bullet.section.casefold()}
        twin = next((one for one in twins if not new.section or one.section.casefold() in sections), None)
        self._track(bullet)
        self._before[bullet.uid] = dict(_NOTHING)
        if twin and merging:
            self._absorb(twin, bullet)
            return Applied(operation="ADD", bullet_id=twin.uid, merged=True)
        return Applied(operation="ADD", bullet_id=bullet.uid)

    def _absorb(self, kept: Bullet, other: Bullet) -> None:
        kept.last_used_at = max(filter(None, (kept.last_used_at, other.last_used_at)), default=None)
        self._set(other, retired=True, merged_into=kept.uid)
        if self._ever_merged is not None:
            self._ever_merged[kept.uid][other.uid] = other
        for counter in COUNTERS:
            self._pass_on(other, counter, getattr(other, counter))

    def _detach(self, bullet: Bullet) -> None:
        for counter in COUNTERS:
            self._pass_on(bullet, counter, -getattr(bullet, counter))
        self._set(bullet, merged_into="")

    def _count(self, bullet: Bullet, counter: str, votes: int) -> None:
        """Add to its own votes, or take from them as far as they go."""
        if votes < 0:
            votes = max(votes, -self._own_votes(bullet, counter))
        if votes:
            self._set(bullet, **{counter: getattr(bullet, counter) + votes})
            self._pass_on(bullet, counter, votes)

    def _set_count(self, bullet: Bullet, counter: str, count: int) -> None:
        """A lower count takes its own votes first, and then those of what was merged into it."""
        givers = [bullet]
        while givers and getattr(bullet, counter) != count:
            giver = givers.pop(0)
            self._count(giver, counter, count - getattr(bullet, counter))
            givers += self._merged_into([giver.uid])

    def _pass_on(self, bullet: Bullet, counter: str, votes: int) -> None:
        """To every bullet that holds its votes by a merge."""
        for host in self.line_of(bullet.uid)[1:]:
            passed = max(votes, -getattr(host, counter))
            self._set(host, **{counter: getattr(host, counter) + passed})
            self._came_by_merge[host.uid][counter] += passed

    def _own_votes(self, bullet: Bullet, counter: str) -> int:
        return max(0, getattr(bullet, counter) - sum(getattr(one, counter) for one in self._merged_into([bullet.uid])))

    def _merged_into(self, uids: Collection[str]) -> list[Bullet]:
        """Oldest first."""
        if self._ever_merged is None:
            for bullet in queries.merged_bullets(self.playbook.id):
                if bullet.uid not in self._bullets:
                    self._track(bullet)
            self._ever_merged = defaultdict(dict)
            for bullet in self._bullets.values():
                self._ever_merged[bullet.merged_into][bullet.uid] = bullet
        found = [one for uid in uids for one in self._ever_merged[uid].values() if one.merged_into == uid]
        return sorted(found, key=lambda bullet: bullet.id or math.inf)

    def _set(self, bullet: Bullet, **values: Any) -> None:
        self._before.setdefault(bullet.uid, {name: getattr(bullet, name) for name in _NOTHING})
        for name, value in values.items():
            setattr(bullet, name, value)
        if "content" in values:
            bullet.meaning_key = meaning_key(bullet.content)
            self._track(bullet)

    def line_of(self, uid: str) -> list[Bullet]:
        """The bullet, then whatever it was merged into, in turn."""
        line: list[Bullet] = []
        while uid and all(uid != bullet.uid for bullet in line):
            if uid not in self._bullets:
                self._load("uid", [uid])
            if uid not in self._bullets:
                raise NotFound(with_hint(f"No bullet has the id `{uid}`.", "ace_get_playbook lists them."))
            line.append(self._bullets[uid])
            uid = line[-1].merged_into
        return line

    def _load(self, column: queries.BulletColumn, values: Iterable[Any]) -> None:
        for batch in db.batches(values):
            for bullet in queries.bullets_with(self.playbook.id, column, batch):
                if bullet.uid not in self._bullets:
                    self._track(bullet)

    def _track(self, bullet: Bullet) -> None:
        self._bullets[bullet.uid] = bullet
        self._by_key.setdefault(bullet.meaning_key, []).append(bullet)
