"""Take a file's bullets into a playbook, whole and without repeats."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from playbooks import books
from playbooks.editor import Editor
from playbooks.formats import Entry
from playbooks.jobs import review_bullets
from playbooks.models import DEFAULT_SECTION, Bullet
from playbooks.schemas import Delta, NewBullet
from wakeiq import limits, projects
from wakeiq.accounts.access import Caller
from wakeiq.errors import Refused
from wakeiq.storage import db
from wakeiq.text.masking import mask


@dataclass
class Report:
    added: int = 0
    known: int = 0
    skipped: list[str] = field(default_factory=list)


def take(caller: Caller, name: str, entries: Iterable[Entry], *, rule_file: str = "", dry_run: bool = False) -> Report:
    """Lookalikes are not merged here but suggested, so that a file survives a round trip as it was."""
    report, bullets = Report(), []
    for place, fields in entries:
        try:
            if isinstance(fields, str):
                raise Refused(fields)
            bullets.append(NewBullet.parse(fields, caller.zone))
        except Refused as error:
            report.skipped.append(f"{place}: {error}")
    fresh = _not_held(bullets, _held(caller, name), rule_file)
    report.added, report.known = len(fresh), len(bullets) - len(fresh)
    if not dry_run:
        _apply(caller, name, [Delta(operation="ADD", bullet=bullet) for bullet in fresh], "Imported")
    return report


def withdraw(caller: Caller, name: str, rule_files: set[str], rules: set[str], *, dry_run: bool) -> int:
    """Delete the bullets that came from these files, and that none of them has any more. Returns how many."""
    origins, kept = set(map(_mark, rule_files)), {_mark(mask(rule)[0].strip()) for rule in rules}
    from_them = (one for one in _held(caller, name) if one.extra.get("rule_file") in origins and not one.retired)
    dropped = [one for one in from_them if one.extra.get("rule") not in kept]
    if dropped and not dry_run:
        with db.writing():
            _apply(
                caller, name, [Delta(operation="DELETE", bullet_id=one.uid) for one in dropped], "Left its rule file"
            )
            for one in dropped:  # unlike one that a person deleted, it may come back
                Bullet.objects.filter(id=one.id).update(extra=one.extra | {"withdrawn": True})
    return len(dropped)


def _held(caller: Caller, name: str) -> list[Bullet]:
    project = projects.lookup(caller, name)
    bullets = Bullet.objects.filter(playbook__project=project).only("uid", "section", "content", "retired", "extra")
    return list(bullets) if project else []


def _apply(caller: Caller, name: str, deltas: list[Delta], note: str) -> None:
    for batch in db.write_batches(deltas, limits.BATCH):
        with db.writing():
            editor = Editor(books.lock(caller, name)[0])
            editor.apply(batch, merging=False)
            editor.commit(caller.name, note)
        review_bullets.enqueue()


def _mark(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def _not_held(bullets: list[NewBullet], held: list[Bullet], rule_file: str) -> list[NewBullet]:
    """One that was deleted since an earlier import stays deleted."""
    uids, held = {one.uid for one in held}, [one for one in held if not (one.retired and "withdrawn" in one.extra)]
    texts = {(one.section, one.content) for one in held}
    # A rule is known by the words that it came with, whatever its heading is now and however it was edited here.
    rules, fresh = {one.extra.get("rule") for one in held}, []
    for bullet in bullets:
        if rule_file:
            bullet.extra = {"rule_file": _mark(rule_file), "rule": _mark(bullet.content)}
        text = (bullet.section or DEFAULT_SECTION, bullet.content)
        if text in texts or (rule_file and bullet.extra["rule"] in rules):
            continue
        if bullet.id in uids:  # another playbook's numbering, or a bullet that was reworded here
            bullet.id = None
        uids.add(bullet.id or "")
        texts.update([] if bullet.id else [text])
        fresh.append(bullet)
    return fresh
