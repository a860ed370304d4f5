"""Keep a project in step with its rule files: each rule is a bullet, and what a file has dropped is withdrawn."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from brain.transfer.folder import Folder
from brain.transfer.items import Options, Report, Rule, RuleFile
from brain.transfer.stores import updates
from brain.transfer.stores.earlier_files import EarlierFiles
from playbooks import imports
from playbooks.models import DEFAULT_SECTION, Bullet
from playbooks.schemas import Delta, NewBullet, Updates
from wakeiq.accounts.access import Caller
from wakeiq.errors import Refused
from wakeiq_client.shared import mask


@dataclass(frozen=True)
class _Dropped:
    """A section or a bullet that its file no longer has."""

    file_name: str
    what: str
    is_reworded_here: bool
    withdraw: Callable[[], None]


class RuleStore:
    """A bullet's `extra` has marks of its file (`rule_file`) and of the words that it came with (`rule`).

    So it is known again whatever its heading is now, and however it was edited here.
    """

    def __init__(self, caller: Caller, project: str, folder: Folder, options: Options, report: Report) -> None:
        self.caller, self.project, self.folder, self.options, self.report = caller, project, folder, options, report
        self._deltas: list[Delta] = []
        self._remarked: list[Bullet] = []

    def take(self, files: list[RuleFile], earlier: EarlierFiles | None, found: set[int]) -> None:
        """All of an import's rule files at once, since a rule may have moved from one to another."""
        names = {file.name for file in files}
        if earlier:
            names |= {one.name for one in earlier.missing() if one.rule_file and self.folder.covers(one.name)}
        if not names:
            return
        names_by_mark = {_mark(self.folder.key_of(name)): name for name in names}
        bullets = imports.stored_bullets(self.caller, self.project)
        wanted = self._wanted(files)
        self._add_or_recognise(wanted, bullets, set(names_by_mark))
        self._write("Imported")
        dropped = list(self._dropped_bullets(bullets, names_by_mark, set(wanted)))
        if earlier:
            dropped += self._dropped_sections(earlier, names, found)
        self._withdraw(dropped)

    def _withdraw(self, dropped: list[_Dropped]) -> None:
        """An agent must not be given a rule that its file no longer has."""
        for one in dropped:
            if one.is_reworded_here:
                self.report.notice(one.file_name, f"{one.what} has left it, but stays since it was edited here")
            else:
                self.report.withdrawn += 1
                if not self.options.dry_run:
                    one.withdraw()
        self._write("Left its rule file")

    def _dropped_sections(self, earlier: EarlierFiles, names: set[str], found: set[int]) -> Iterator[_Dropped]:
        for note in earlier.notes:
            if note.name in names and note.id not in found and not note.trashed_at and earlier.is_ours(note):
                withdraw = partial(updates.withdraw, self.caller, note.id)
                yield _Dropped(note.name, "a section", updates.is_reworded_here(note.id), withdraw)

    def _dropped_bullets(self, bullets: list[Bullet], names: dict[str, str], kept: set[str]) -> Iterator[_Dropped]:
        for bullet in bullets:
            name = names.get(bullet.extra.get("rule_file", ""))
            # One that is marked as withdrawn and yet is there has been brought back by a person.
            if name and bullet.extra.get("rule") not in kept and not bullet.retired and "withdrawn" not in bullet.extra:
                yield _Dropped(name, f"the bullet {bullet.uid}", _is_reworded(bullet), partial(self._retire, bullet))

    def _retire(self, bullet: Bullet) -> None:
        self._deltas.append(Delta(operation="DELETE", bullet_id=bullet.uid))
        self._remark(bullet, withdrawn=True)  # unlike one that a person deleted, it may come back

    def _wanted(self, files: list[RuleFile]) -> dict[str, tuple[NewBullet, Rule]]:
        wanted: dict[str, tuple[NewBullet, Rule]] = {}
        for file in files:
            for rule in file.rules:
                fields = {"content": rule.content, "section": rule.section, "created_at": file.written_at}
                try:
                    new = NewBullet.parse(fields, self.caller.zone)
                except Refused as error:
                    self.report.skip(f"{file.name}, line {rule.line}", error)
                    continue
                new.extra = {"rule_file": _mark(self.folder.key_of(file.name)), "rule": _mark(new.content)}
                new.extra["rule_file_name"] = file.name  # so that an agent which loads the file is not told again
                if _mark(new.content) in wanted:
                    self.report.known += 1
                wanted.setdefault(_mark(new.content), (new, rule))
        return wanted

    def _add_or_recognise(
        self, wanted: dict[str, tuple[NewBullet, Rule]], bullets: list[Bullet], files: set[str]
    ) -> None:
        bullets = [one for one in bullets if not (one.retired and "withdrawn" in one.extra)]
        by_mark = {one.extra.get("rule"): one for one in bullets}
        by_text = {(one.section, one.content): one for one in bullets}
        texts = [text for new, rule in wanted.values() for text in (new.content, _as_stored(rule.bare))]
        erased = set() if self.options.with_erased else imports.erased_wordings(self.caller, self.project, texts)
        added = 0
        for mark, (new, rule) in wanted.items():
            bare = _as_stored(rule.bare)
            bullet = by_mark.get(mark) or by_text.get((new.section or DEFAULT_SECTION, new.content))
            if not bullet and _mark(bare) not in wanted:
                bullet = by_mark.pop(_mark(bare), None)
            if bullet:
                self._recognise(bullet, new, files)
            elif new.content in erased or bare in erased:
                self.report.erased += 1
            else:
                self._deltas.append(Delta(operation="ADD", bullet=new))
                added += 1
        self.report.add("bullet", added, self.project)

    def _recognise(self, bullet: Bullet, new: NewBullet, files_read: set[str]) -> None:
        is_ours = bullet.extra.get("rule_file") in files_read
        if bullet.retired and not bullet.merged_into:
            self.report.deleted_here += 1
        elif not bullet.retired and bullet.content != new.content and not _is_reworded(bullet):
            self._deltas.append(Delta(operation="UPDATE", bullet_id=bullet.uid, updates=Updates(content=new.content)))
            self._remark(bullet, rule=new.extra["rule"])
            self.report.updated += 1
        else:
            self.report.known += 1
        if is_ours:
            self._remark(bullet, **new.extra)

    def _remark(self, bullet: Bullet, **marks: object) -> None:
        if bullet.extra != bullet.extra | marks:
            bullet.extra |= marks
            self._remarked.append(bullet)

    def _write(self, note: str) -> None:
        if not self.options.dry_run:
            imports.apply(self.caller, self.project, self._deltas, note, self._remarked)
        self._deltas, self._remarked = [], []


def _mark(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def _as_stored(text: str) -> str:
    return mask(text)[0].strip()


def _is_reworded(bullet: Bullet) -> bool:
    return _mark(bullet.content) != bullet.extra.get("rule")
