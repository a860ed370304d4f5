"""Change bullets. Every door comes through here, so every change is one revision that can be undone."""

from collections.abc import Iterable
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


class Applied(Record):
    operation: str
    bullet_id: str
    merged: bool = False


def _brought_in(fields: dict[str, list[Any]]) -> bool:
    """Whether a change added its bullet, or brought it back from being deleted."""
    return fields.get("retired") == [True, False] and "merged_into" not in fields


class Editor:
    """Use inside the transaction of `books.lock`, and end with `commit`."""

    def __init__(self, playbook: Playbook) -> None:
        self.playbook = playbook
        self.reworded: list[Bullet] = []
        self._bullets: dict[str, Bullet] = {}
        self._by_key: dict[int, list[Bullet]] = {}
        self._before: dict[str, dict[str, Any]] = {}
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

    def vote(self, uid: str, verdict: str, count: int = 1) -> Bullet:
        bullet, counter = self.resolve(uid), f"{verdict}_count"
        self._set(bullet, **{counter: max(0, getattr(bullet, counter) + count)})
        return bullet

    def undo(self, revision: Revision) -> list[str]:
        """Votes are taken back as differences, so later ones stay. Returns the ids whose later edits this replaced."""
        self._load("uid", revision.changes)
        overwritten = []
        for uid, fields in revision.changes.items():
            if self._take_back(uid, fields):
                overwritten.append(uid)
        self._release_from([uid for uid, fields in revision.changes.items() if _brought_in(fields)])
        return overwritten

    def _take_back(self, uid: str, fields: dict[str, list[Any]]) -> bool:
        """Whether that replaced a later edit."""
        bullet, *merged_into = self.line_of(uid)
        if bullet.is_erased:
            return False
        # What it was merged into since holds its votes too.
        counting = [bullet] if "merged_into" in fields else [bullet, *merged_into]
        overwrites = False
        for name, (before, after) in fields.items():
            if name in COUNTERS:
                for one in counting:
                    self._set(one, **{name: max(0, getattr(one, name) + before - after)})
            elif before or name not in ("content", "section"):  # an added bullet keeps its words, for a redo
                overwrites |= getattr(bullet, name) not in (before, after)
                self._set(bullet, **{name: before})
        return overwrites

    def _release_from(self, uids: list[str]) -> None:
        """Bring back what was merged into these since, with its own votes. Copies of one text stay one bullet."""
        self._load("merged_into", uids)
        gone = {uid for uid in uids if not self._bullets[uid].merged_into}
        released: dict[int, Bullet] = {}
        for bullet in sorted(self._bullets.values(), key=lambda bullet: bullet.id):
            if bullet.merged_into not in gone or bullet.is_erased:
                continue
            host = self._bullets[bullet.merged_into]
            self._set(host, **{name: max(0, getattr(host, name) - getattr(bullet, name)) for name in COUNTERS})
            self._set(bullet, retired=False, merged_into="")
            first = released.setdefault(bullet.meaning_key, bullet)
            if first is not bullet:
                self._absorb(first, bullet)

    def commit(self, author: str, note: str = "", undoes: int | None = None) -> Revision | None:
        """None if nothing came out different."""
        playbook, changes = self.playbook, {}
        for uid, before in self._before.items():
            bullet = self._bullets[uid]
            if changed := {
                name: [old, getattr(bullet, name)] for name, old in before.items() if old != getattr(bullet, name)
            }:
                changes[uid] = changed
            bullet.revision = playbook.project.revision
            if "content" in changed:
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
            self._set(bullet, **delta.updates.model_dump(exclude_none=True))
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
        self._set(kept, **{name: getattr(kept, name) + getattr(other, name) for name in COUNTERS})
        kept.last_used_at = max(filter(None, (kept.last_used_at, other.last_used_at)), default=None)
        self._set(other, retired=True, merged_into=kept.uid)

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
