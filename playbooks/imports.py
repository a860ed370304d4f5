"""Take a file's bullets into a playbook, whole and without repeats. What was edited or deleted here stays so."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from playbooks import books, erasing
from playbooks.editor import Editor
from playbooks.formats import Entry
from playbooks.jobs import review_bullets
from playbooks.models import DEFAULT_SECTION, Bullet, Revision
from playbooks.schemas import Delta, NewBullet, Updates
from wakeiq import limits, projects
from wakeiq.accounts.access import Caller
from wakeiq.errors import Refused
from wakeiq.storage import db
from wakeiq.text.terms import STOP_WORDS

IMPORTED = "Imported"
_OWN_ID = "b-"
_SHARED_WORDS = 0.4


@dataclass
class Report:
    added: int = 0
    known: int = 0
    updated: int = 0
    deleted_here: int = 0
    skipped: list[str] = field(default_factory=list)


def take(
    caller: Caller, name: str, entries: Iterable[Entry], *, dry_run: bool = False, with_erased: bool = False
) -> Report:
    """Lookalikes are not merged here but suggested, so that a file survives a round trip as it was."""
    report, bullets = Report(), []
    for place, fields in entries:
        try:
            if isinstance(fields, str):
                raise Refused(fields)
            bullets.append((place, NewBullet.parse(fields, caller.zone)))
        except Refused as error:
            report.skipped.append(f"{place}: {error}")
    listed, rows = [new for _, new in bullets], _rows(caller, name)
    comparison = _Comparison(rows, listed, report)
    if not with_erased:
        comparison.erased_ids = _erased_ids(rows, listed)
        comparison.erased_texts = erased_wordings(caller, name, [new.content for new in listed])
        comparison.erased_texts -= _copied_from_live_bullets(caller, listed, comparison.erased_texts)
    deltas = [delta for place, new in bullets if (delta := comparison.delta_for(place, new))]
    if not dry_run:
        apply(caller, name, deltas, IMPORTED)
    return report


def erased_wordings(caller: Caller, name: str, texts: Iterable[str]) -> set[str]:
    return erasing.among(caller.workspace_id, projects.lookup(caller, name), texts)


def _erased_ids(rows: list[Bullet], listed: list[NewBullet]) -> set[str]:
    """Those under which the file has a bullet that was erased here, whatever words it gives it."""
    erased = {row.uid: row for row in rows if row.is_erased}
    return {new.id for new in listed if new.id in erased and _has_lasting_id(erased[new.id], new)}


def _copied_from_live_bullets(caller: Caller, listed: list[NewBullet], texts: set[str]) -> set[str]:
    """Those of the texts that the file has from a bullet which is in use, going by its id."""
    pairs = {(new.id, new.content) for new in listed if new.id and new.content in texts}
    live: set[tuple[str, str]] = set()
    for batch in db.batches({uid for uid, _ in pairs}):
        live.update(Bullet.objects.within(caller).filter(retired=False, uid__in=batch).values_list("uid", "content"))
    return {content for _, content in pairs & live}


def _has_lasting_id(bullet: Bullet, new: NewBullet) -> bool:
    """Whether their one id makes them one bullet. Many playbooks have a shr-00001."""
    return bullet.uid.startswith(_OWN_ID) or bullet.created_at == new.created_at


def stored_bullets(caller: Caller, name: str) -> list[Bullet]:
    """What an import must know of."""
    return _without_the_undone(_rows(caller, name))


def _without_the_undone(rows: list[Bullet]) -> list[Bullet]:
    """Nobody has turned down a bullet whose adding was undone, so it may come in again."""
    undone = Revision.objects.filter(playbook_id=rows[0].playbook_id, undone=True) if rows else []
    never_added = {uid for revision in undone for uid in revision.added}
    return [row for row in rows if not (row.uid in never_added and row.retired and not row.merged_into)]


def _rows(caller: Caller, name: str) -> list[Bullet]:
    """Deleted ones first, so that a live one takes their place in a lookup."""
    project = projects.lookup(caller, name)
    return list(Bullet.objects.filter(playbook__project=project).order_by("-retired", "id")) if project else []


def apply(caller: Caller, name: str, deltas: list[Delta], note: str, with_new_extra: Sequence[Bullet] = ()) -> None:
    for batch in db.write_batches(deltas, limits.BATCH):
        with db.writing():
            editor = Editor(books.lock(caller, name)[0])
            editor.apply(batch, merging=False)
            editor.commit(caller.name, note)
            _save_extra(with_new_extra)
        review_bullets.enqueue()
    if with_new_extra and not deltas:
        with db.writing():
            _save_extra(with_new_extra)


def _save_extra(bullets: Sequence[Bullet]) -> None:
    Bullet.objects.bulk_update(bullets, ["extra"], db.BATCH_ROWS)


class _Comparison:
    """Of a file with the playbook that it goes into."""

    def __init__(self, rows: list[Bullet], listed: list[NewBullet], report: Report) -> None:
        self.erased_ids: set[str] = set()
        self.erased_texts: set[str] = set()
        self._report, stored = report, _without_the_undone(rows)
        self._by_uid = {bullet.uid: bullet for bullet in stored}
        self._used_ids = {row.uid for row in rows}
        self._added_texts: set[tuple[str, str]] = set()
        self._reworded_here: set[str] = set()
        self._by_text: dict[tuple[str, str], Bullet] = {}
        if stored:
            self._read_revisions(stored[0].playbook_id)
        for bullet in stored:
            if not (bullet.retired and "withdrawn" in bullet.extra):
                self._by_text[bullet.section, bullet.content] = bullet
        # Two playbooks may well both number their bullets from shr-00001.
        namesakes = [(self._by_uid[new.id], new) for new in listed if new.id in self._by_uid]
        agreeing = sum(_are_alike(bullet.content, new.content) for bullet, new in namesakes)
        self._is_one_playbook = 2 * agreeing >= len(namesakes)

    def delta_for(self, place: str, new: NewBullet) -> Delta | None:
        text = (new.section or DEFAULT_SECTION, new.content)
        same, namesake = self._by_text.get(text), self._namesake(new)
        known = same or namesake
        is_deleted = known and known.retired and not known.merged_into
        is_erased = new.id in self.erased_ids or (new.content in self.erased_texts and not same)
        if is_deleted or is_erased:
            self._report.deleted_here += 1
        elif same or text in self._added_texts or (namesake and (namesake.retired or namesake.content == new.content)):
            self._report.known += 1
        elif namesake and namesake.uid in self._reworded_here:
            self._report.skipped.append(f"{place}: it was reworded here too, and the wording here stays")
        elif namesake:
            self._report.updated += 1
            return Delta(
                operation="UPDATE",
                bullet_id=namesake.uid,
                updates=Updates(content=new.content),
                expected_content=namesake.content,
            )
        else:
            return self._addition(new, text)
        return None

    def _namesake(self, new: NewBullet) -> Bullet | None:
        """The bullet of that id, if it is the same bullet. Each stands for one of the file's only."""
        bullet = self._by_uid.pop(new.id or "", None)
        if not bullet or bullet.is_erased:
            return None
        is_same = _has_lasting_id(bullet, new) or self._is_one_playbook or _are_alike(bullet.content, new.content)
        return bullet if is_same else None

    def _addition(self, new: NewBullet, text: tuple[str, str]) -> Delta:
        if new.id in self._used_ids:
            new.id = None
        if new.id:
            self._used_ids.add(new.id)
        else:
            self._added_texts.add(text)
        self._report.added += 1
        return Delta(operation="ADD", bullet=new)

    def _read_revisions(self, playbook_id: int) -> None:
        """A file may still have the words or the section that a bullet had before it was edited here."""
        revisions = Revision.objects.filter(playbook_id=playbook_id, undone=False, undoes=None).order_by("number")
        for note, changes in revisions.values_list("note", "changes").iterator():
            for uid, fields in changes.items():
                bullet = self._by_uid.get(uid)
                if not bullet or note == IMPORTED or not {"content", "section"} & set(fields):
                    continue
                section = fields.get("section", [bullet.section])[0]
                content = fields.get("content", [bullet.content])[0]
                if content:  # else this made the bullet
                    self._by_text[section, content] = bullet
                    if "content" in fields:
                        self._reworded_here.add(uid)


def _are_alike(one: str, other: str) -> bool:
    first, second = (set(text.casefold().split()) - STOP_WORDS for text in (one, other))
    return one == other or 2 * len(first & second) > _SHARED_WORDS * (len(first) + len(second))
