"""Find or make the project that each of an export's projects is here: by its lasting id, and failing that by name."""

from django.db.models import QuerySet

from brain.transfer.archive.reader import Export, Record
from brain.transfer.items import Options, Report
from contexts import saves
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.models import Project, Workspace, new_lasting_ids
from wakeiq.projects import erasures
from wakeiq.projects.deletion import ERASED_PROJECT


class Homes:
    def __init__(self, caller: Caller, export: Export, options: Options, report: Report) -> None:
        self._caller, self._export, self._options, self._report = caller, export, options, report
        # By a project's number in the file: its own id there, and its own id here.
        self._own_ids: dict[int, tuple[str, str]] = {}

    def find(self, number: int, record: Record) -> Project | None:
        """None if it was erased here. In a dry run, one that would be new is not stored."""
        names = [record["name"], *self._export.names[number]]
        # Before format 3 a project had nothing but its names to go by.
        ids = record.get("lasting_ids") or list(dict.fromkeys(map(projects.key_of, names)))
        if self._stays_out(ids):
            self._report.on_notice(f"The project `{record['name']}` was erased here, and stays out")
            return None
        if self._options.project:
            names = [self._options.project]
        project = self._known(ids[0], names)
        self._report.projects.add(project.name if project else names[0])
        if self._options.dry_run:
            return project or Project(id=0)
        if not project:
            is_taken = any(ids[0] in other.lasting_ids for other in self._all())
            is_a_copy = is_taken or self._options.project or "lasting_ids" not in record
            own = new_lasting_ids() if is_a_copy else ids[:1]
            project = projects.create(self._caller, names[0], lasting_ids=own, is_listed=False)
        if record.get("is_listed", not self._export.has_only_private_sessions(number)):
            projects.show_to_all(project)
        if not self._options.project:
            self._take_ids(project, ids)
        self._own_ids[number] = ids[0], project.lasting_ids[0]
        return project

    def part_here(self, number: int, part: str) -> str:
        """What was merged into a project stays a part of its own, which no other project here has."""
        own_there, own_here = self._own_ids.get(number, ("", ""))
        if part in ("", own_there):
            return own_here
        return part if own_here == own_there else saves.fingerprint(f"{own_here} {part}")

    def _all(self) -> QuerySet[Project]:
        return Project.objects.filter(workspace_id=self._caller.workspace_id)

    def _stays_out(self, ids: list[str]) -> bool:
        times = erasures.times(self._caller.workspace_id, ERASED_PROJECT, ids)
        if not self._options.with_erased:
            return any(at > self._export.newest for at in times.values())
        if not self._options.dry_run and not self._options.project:
            erasures.forget(self._caller.workspace_id, ERASED_PROJECT, times)
        return False

    def _known(self, own_id: str, names: list[str]) -> Project | None:
        holders = [one for one in Project.objects.within(self._caller).order_by("id") if own_id in one.lasting_ids]
        if holders and not self._options.project:
            return holders[0]
        named = (projects.lookup(self._caller, name, whole_name=True) for name in names)
        return next(filter(None, named), None)

    def _take_ids(self, project: Project, ids: list[str]) -> None:
        """So that erasing it here keeps the file out, and what was erased in it there stays erased."""
        others = self._all().filter(deleted=False).exclude(id=project.id)
        taken = {one for other in others for one in other.lasting_ids}
        project.lasting_ids = list(dict.fromkeys([*project.lasting_ids, *(one for one in ids if one not in taken)]))
        project.save(update_fields=["lasting_ids"])


def take_names_in_erasures(caller: Caller, export: Export) -> None:
    """With the export's erasures. Those from before format 3 can only be read with the names that they hold."""
    older = [name for names in export.names.values() for name in names] if export.version in (1, 2) else []
    workspace = Workspace.objects.get(id=caller.workspace_id)
    workspace.names_in_erasures = sorted({*workspace.names_in_erasures, *export.names_in_erasures, *older})
    workspace.save(update_fields=["names_in_erasures"])
