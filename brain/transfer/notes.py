"""Store imported notes as contexts: once each, updated when their source has changed, and linked."""

from brain.transfer.items import Note, Options, Report
from contexts import editing, links, saving
from contexts.inputs import ContextChanges, NewContext
from contexts.jobs import follow_up
from contexts.models import STATED, Context, Link, LinkKind, graph_changed
from wakeiq import db, projects
from wakeiq.access import Caller
from wakeiq.errors import Refused
from wakeiq.models import Project


def _fingerprint(key: str) -> str:
    return saving.IMPORTED + saving.fingerprint(key.encode(errors="replace").decode())


class Taker:
    def __init__(self, caller: Caller, options: Options, report: Report) -> None:
        self.caller, self.options, self.report = caller, options, report
        self._file_digests: dict[int, set[str]] = {}

    def take(self, project_name: str, notes: list[Note]) -> None:
        project = projects.lookup(self.caller, project_name)
        held = (
            {row[0]: row[1:] for row in self._held([note.key for note in notes], "c.uid, c.import_digest", project)}
            if project
            else {}
        )
        drafts = {}
        for note in notes:
            try:
                new = NewContext.parse(note.fields, self.caller.zone)
            except Refused as error:
                self.report.skip(note.place, error)
                continue
            key, digest = _fingerprint(note.key), saving.fingerprint(new.content)
            if key in held and held[key][1] != digest:
                self._update(held[key][0], new, digest)
            elif (
                key in held or key in drafts or (note.is_file and project and digest in self._digests_of_files(project))
            ):
                self.report.known += 1
            else:
                draft = drafts[key] = saving.draft(self.caller, new)
                # Thousands of old notes are not worth as many LLM calls.
                vars(draft.context).update(note.usage, fingerprint=key, import_digest=digest, enrichment="")
        if drafts and not self.options.dry_run:
            with db.writing():
                project = projects.find_or_create(self.caller, project_name)[0]
                saving.store(self.caller, project, list(drafts.values()))
            follow_up()
        self.report.added["context"] += len(drafts)
        self.report.projects.update([project.name if project else project_name] * bool(drafts))

    def link(self, notes: list[tuple[str, Note]]) -> None:
        keys = {key for _, note in notes for _, *ends in note.links for key in ends}
        with db.writing():
            links.lock_graph(self.caller.workspace_id)
            found = self._held(list(keys), "c.id, c.project_id")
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

    def _held(self, keys: list[str], columns: str, project: Project | None = None) -> list:
        found = []
        for batch in db.batches(map(_fingerprint, keys)):
            found += db.rows(
                f"""SELECT c.fingerprint, {columns} FROM contexts_context c CROSS JOIN wakeiq_project p
                WHERE p.id = c.project_id + 0 AND c.fingerprint IN ({",".join(["%s"] * len(batch))})
                AND {self.caller.reach_sql("p")} {f"AND p.id + 0 = {project.id:d}" if project else ""}""",
                batch,
            )
        return found

    def _digests_of_files(self, project: Project) -> set[str]:
        if project.id not in self._file_digests:
            files = project.contexts.filter(source__in=["notes", "adr", "rules"])
            self._file_digests[project.id] = set(files.values_list("import_digest", flat=True))
        return self._file_digests[project.id]

    def _update(self, uid: str, new: NewContext, digest: str) -> None:
        self.report.updated += 1
        if not self.options.dry_run:
            given = new.model_dump(include={"content", "summary", "rationale", "tags"}, exclude_defaults=True)
            with db.writing():
                context = editing.apply(self.caller, ContextChanges(snapshot_id=uid, **given))[0]
                Context.objects.filter(id=context.id).update(import_digest=digest)
            follow_up()
