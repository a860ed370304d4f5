"""Take a file's bullets into a playbook, whole and without repeats."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from playbooks import books
from playbooks.editing import Editor
from playbooks.formats import Entry
from playbooks.inputs import Delta, NewBullet
from playbooks.jobs import review_bullets
from playbooks.models import DEFAULT_SECTION, Bullet
from wakeiq import db, limits, projects
from wakeiq.access import Caller
from wakeiq.errors import Refused


@dataclass
class Report:
    added: int = 0
    known: int = 0
    withdrawn: int = 0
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
    project = projects.lookup(caller, name)
    held = list(Bullet.objects.filter(playbook__project=project)) if project else []
    candidates, dropped = _beside_earlier_rules(rule_file, bullets, held) if rule_file else (bullets, [])
    fresh = _not_held(candidates, held)
    report.added, report.known, report.withdrawn = len(fresh), len(bullets) - len(fresh), len(dropped)
    deltas = [Delta(operation="DELETE", bullet_id=uid) for uid in dropped]
    deltas += [Delta(operation="ADD", bullet=bullet) for bullet in fresh]
    for batch in db.write_batches(() if dry_run else deltas, limits.BATCH):
        with db.writing():
            editor = Editor(books.lock(caller, name)[0])
            editor.apply(batch, merging=False)
            editor.commit(caller.name, "Imported")
        review_bullets.enqueue()
    return report


def _mark(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def _beside_earlier_rules(
    rule_file: str, bullets: list[NewBullet], held: list[Bullet]
) -> tuple[list[NewBullet], list[str]]:
    """The file's rules that are new since it was last imported, and the ids of those that it has dropped."""
    for bullet in bullets:
        bullet.extra = {"rule_file": _mark(rule_file), "rule": _mark(bullet.content)}
    earlier = [one for one in held if one.extra.get("rule_file") == _mark(rule_file)]
    before, now = {one.extra.get("rule") for one in earlier}, {bullet.extra["rule"] for bullet in bullets}
    dropped = [one.uid for one in earlier if not one.retired and one.extra.get("rule") not in now]
    return [bullet for bullet in bullets if bullet.extra["rule"] not in before], dropped


def _not_held(bullets: list[NewBullet], held: list[Bullet]) -> list[NewBullet]:
    """One that was deleted since an earlier import stays deleted."""
    uids, texts = {one.uid for one in held}, {(one.section, one.content) for one in held}
    fresh = []
    for bullet in bullets:
        text = (bullet.section or DEFAULT_SECTION, bullet.content)
        if text in texts:
            continue
        if bullet.id in uids:  # another playbook's numbering, or a bullet that was reworded here
            bullet.id = None
        uids.add(bullet.id or "")
        texts.update([] if bullet.id else [text])
        fresh.append(bullet)
    return fresh
