"""Store imported notes as contexts: once each, updated when their source has changed, and linked."""

from collections import defaultdict
from typing import NamedTuple

from brain.transfer.items import Note, Options, Report
from contexts import edits, saves
from contexts.graph import links
from contexts.jobs import follow_up
from contexts.models import STATED, Context, Link, LinkKind, Origin, graph_changed
from contexts.schemas import ContextChanges, NewContext
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.errors import Refused
from wakeiq.models import Project
from wakeiq.storage import db

_FOLLOWING_THE_SOURCE = {"content", "summary", "rationale", "tags"}
_DIGEST_CHARS = 16


def _fingerprint(key: str) -> str:
    return saves.IMPORTED + saves.fingerprint(key.encode(errors="replace").decode())


class _Digests(NamedTuple):
    file_digest: str  # tells a file that has moved
    import_digest: str  # tells what has changed


def _digest(note: Note, new: NewContext) -> _Digests:
    parts = (note.file.text if note.file else new.content, new.model_dump_json(include=_FOLLOWING_THE_SOURCE))
    return _Digests(*(saves.fingerprint(part.encode(errors="replace").decode())[:_DIGEST_CHARS] for part in parts))


class _Held(NamedTuple):
    uid: str
    digest: _Digests


class Taker:
    def __init__(self, caller: Caller, options: Options, report: Report) -> None:
        self.caller, self.options, self.report = caller, options, report
        self._files_by_text: dict[int, dict[str, list[tuple[_Held, list[str]]]]] = {}
        self._files_found: set[str] = set()  # the ids of those that this import has come across

    def take(self, project_name: str, notes: list[Note]) -> None:
        project = projects.lookup(self.caller, project_name)
        found = (
            self._held([note.key for note in notes], ["uid", "file_digest", "import_digest"], project)
            if project
            else []
        )
        held, drafts = {row[0]: _Held(row[1], _Digests(*row[2:])) for row in found}, {}
        for note in notes:
            key, rule_file = _fingerprint(note.key), note.file and note.file.rule_file
            self._files_found.update([held[key].uid] if note.file and key in held else ())
            try:
                origin = {"metadata": {"rule_file": _fingerprint(rule_file)}} if rule_file else {}
                new = NewContext.parse(note.fields | origin, self.caller.zone)
            except Refused as error:
                self.report.skip(note.place, error)
                continue
            digest = _digest(note, new)
            moved, twin = self._same_text(project, note, new, digest) if project and key not in held else (None, None)
            if same := moved or twin:
                self._files_found.add(same.uid)
            if own := held.get(key) or moved:
                self._follow(own, note, new, digest, has_moved=bool(moved))
            elif twin or key in drafts:
                self.report.known += 1
            else:
                draft = drafts[key] = saves.draft(self.caller, new)
                # Thousands of old notes are not worth as many LLM calls.
                vars(draft.context).update(
                    note.usage, **digest._asdict(), fingerprint=key, origin=Origin.IMPORTED, enrichment=""
                )
                self._files_found.update([draft.context.uid] if note.file else ())
        if drafts and not self.options.dry_run:
            with db.writing():
                project = projects.find_or_create(self.caller, project_name)[0]
                saves.store(self.caller, project, list(drafts.values()))
            follow_up()
        self.report.added["context"] += len(drafts)
        self.report.projects.update([project.name if project else project_name] * bool(drafts))

    def withdraw_dropped_sections(self, project_name: str, rule_files: set[str]) -> None:
        """An agent must not be given a rule that its file no longer has. Such sections go to the trash."""
        if not (project := projects.lookup(self.caller, project_name)):
            return
        origins = set(map(_fingerprint, rule_files))
        sections = project.contexts.filter(source="rules", trashed_at=None).exclude(fingerprint="")
        for uid, metadata in list(sections.values_list("uid", "metadata")):
            if metadata.get("rule_file") in origins and uid not in self._files_found:
                self.report.withdrawn += 1
                # With no key, it is imported afresh should it come back.
                self._change(
                    ContextChanges(snapshot_id=uid, forget=True), fingerprint="", import_digest="", file_digest=""
                )

    def link(self, notes: list[tuple[str, Note]]) -> None:
        keys = {key for _, note in notes for _, *ends in note.links for key in ends}
        with db.writing():
            projects.lock_workspace(self.caller.workspace_id)
            found = self._held(list(keys), ["id", "project_id"])
            anywhere = {key: context_id for key, context_id, _ in found}
            by_project = {(key, project_id): context_id for key, context_id, project_id in found}
            changed, replaced = set(), set()
            for project_name, note in notes:
                project = projects.lookup(self.caller, project_name)
                for kind, *ends in note.links if project else ():
                    source, target = (
                        by_project.get((key, project and project.id), anywhere.get(key))
                        for key in map(_fingerprint, ends)
                    )
                    if not source or not target:
                        self.report.skip(note.place, f"its link to {ends[bool(source)]} leads nowhere")
                    elif self._add_link(note, source, LinkKind(kind), target):
                        changed.add(source)
                        replaced.update([target] * (kind == LinkKind.SUPERSEDES))
            links.settle_supersession(replaced)
            graph_changed.send(Link, context_ids=changed)

    def _add_link(self, note: Note, source: int, kind: LinkKind, target: int) -> bool:
        stated = Link.objects.filter(context_id=source, kind__in=STATED).values_list("kind", "target_id")
        if any(kind == held and (target == to or kind == LinkKind.CAUSED_BY) for held, to in stated):
            return False
        try:
            links.add(Context.objects.only("uid").get(id=source), kind, [target])
        except Refused:
            self.report.skip(note.place, "one of its links would make a cycle")
            return False
        self.report.added["link"] += 1
        return True

    def _held(self, keys: list[str], columns: list[str], project: Project | None = None) -> list:
        contexts = project.contexts if project else Context.objects.within(self.caller)
        found: list = []
        for batch in db.batches(map(_fingerprint, keys)):
            found += contexts.filter(fingerprint__in=batch).values_list("fingerprint", *columns)
        return found

    def _same_text(
        self, project: Project, note: Note, new: NewContext, digest: _Digests
    ) -> tuple[_Held | None, _Held | None]:
        """The context whose file has moved here, and one that says the very same from another file."""
        if not note.file:
            return None, None
        if project.id not in self._files_by_text:
            self._files_by_text[project.id] = defaultdict(list)
            imported = project.contexts.filter(source__in=["notes", "adr", "rules"])
            for uid, files, *digests in imported.values_list("uid", "files", *_Digests._fields):
                held_digest = _Digests(*digests)
                self._files_by_text[project.id][held_digest.file_digest].append((_Held(uid, held_digest), files))
        alike, root = self._files_by_text[project.id][digest.file_digest], note.file.root
        for held, files in alike:
            has_left = files == new.files or not any((root / name).exists() for name in files)
            if has_left and held.uid not in self._files_found:
                return held, None
        return None, next((held for held, _ in alike if held.digest == digest), None)

    def _follow(self, held: _Held, note: Note, new: NewContext, digest: _Digests, *, has_moved: bool) -> None:
        """Keep a context in step with its source."""
        is_changed = digest != held.digest
        self.report.updated += is_changed
        self.report.known += not is_changed
        if is_changed or has_moved:
            given = new.model_dump(include=_FOLLOWING_THE_SOURCE, exclude_defaults=True) if is_changed else {}
            origin = {"fingerprint": _fingerprint(note.key), **digest._asdict(), "metadata": new.metadata}
            self._change(ContextChanges(snapshot_id=held.uid, **given), files=new.files, **origin)

    def _change(self, changes: ContextChanges, **columns: object) -> None:
        if not self.options.dry_run:
            with db.writing():
                context = edits.apply(self.caller, changes)[0]
                Context.objects.filter(id=context.id).update(**columns)
            follow_up()
