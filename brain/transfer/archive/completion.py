"""What a loaded row needs beyond its fields: caches, links that fit, and settled states."""

from typing import Any

from django.db.models import Max, Model

from brain import patterns
from brain.reviews import premises
from brain.transfer.archive.tables import SETTINGS, Table
from brain.transfer.items import Report
from contexts import search
from contexts.graph import links
from contexts.jobs import follow_up
from contexts.models import STATED, Link, LinkKind
from playbooks.jobs import review_bullets
from playbooks.models import Playbook, Revision
from timeline import corrections, entities
from timeline.models import AlertSettings, Entity, Observation
from timeline.schemas import AlertLimits
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.models import Project, Workspace
from wakeiq.projects.workspace_settings import WorkspaceSettings
from wakeiq.storage import db, hot_rows
from wakeiq.text.sameness import meaning_key


def last_id(model: type[Model]) -> int:
    return model._default_manager.aggregate(last=Max("id"))["last"] or 0


def adopt_settings(caller: Caller, settings: dict[str, Any]) -> None:
    """Only into an empty workspace: a retention setting must never start erasing what was here before."""
    if caller.can_manage and not caller.projects().exists():
        own, alerts = (
            schema.parse({name: settings.get(name) for name in SETTINGS[model]})
            for schema, model in ((WorkspaceSettings, Workspace), (AlertLimits, AlertSettings))
        )
        with db.writing():
            Workspace.objects.filter(id=caller.workspace_id).update(**own.model_dump())
            AlertSettings.objects.update_or_create(alerts.model_dump(), workspace_id=caller.workspace_id)


def store(table: Table, rows: list[Any], report: Report) -> list[Any]:
    """Inside a transaction. Returns the rows that were stored."""
    if table.name == "link":
        return [row for row in rows if _store_link(row, report)]
    if table.name in ("context", "bullet"):
        _index(table.name, rows)
    for row in rows:
        if table.model is Entity:
            row.first_keyword, row.last_keyword = entities.keywords(row.name)
        elif table.model is Revision and (own := Revision.objects.filter(playbook_id=row.playbook_id)).filter(
            number=row.number
        ):
            row.number = max(own.aggregate(last=Max("number"))["last"], *(one.number for one in rows)) + 1
    hot_rows.insert(rows)
    return rows


def _index(name: str, rows: list[Any]) -> None:
    owners = {row.project_id: row.project_id for row in rows} if name == "context" else {}
    owners = owners or dict(
        Playbook.objects.filter(id__in={row.playbook_id for row in rows}).values_list("id", "project_id")
    )
    revisions = {project.id: projects.next_revision(project) for project in projects.by_ids(owners.values())}
    for row in rows:
        if name == "context":
            row.revision = row.text_revision = revisions[row.project_id]
            row.terms = search.packed_terms(row)
        else:
            row.revision, row.meaning_key = revisions[owners[row.playbook_id]], meaning_key(row.content)


def _store_link(link: Link, report: Report) -> bool:
    second_cause = link.kind == LinkKind.CAUSED_BY and db.rows(
        "SELECT 1 FROM contexts_link WHERE context_id = %s AND kind = 'caused_by'", [link.context_id]
    )
    # Links mostly point to the past and arrive in order, so few contexts have anything below them yet.
    below = links.reachable([link.context_id], STATED, descendants=True) if link.kind in STATED else []
    if second_cause or any(child == link.target_id for child, _ in below):
        report.skip(f"a link of {link.context.uid}", "it would be a second cause, or make a cycle")
        return False
    hot_rows.insert([link])
    return True


def settle(caller: Caller, loaded: list[Project], shared_entity_ids: list[int]) -> None:
    """Once every row is in."""
    for entity in (
        Entity.objects.filter(id__in=shared_entity_ids).select_related("project") if shared_entity_ids else ()
    ):
        with db.writing():
            projects.next_revision(entity.project)
            corrections.reconcile(entity)
    for project in loaded:
        with db.writing():
            projects.next_epoch(project)
            replacing = Link.objects.filter(context__project=project, kind=LinkKind.SUPERSEDES)
            links.settle_supersession(replacing.values_list("target_id", flat=True))
            premises.rejudge(project, list(project.premises.all()))
            project.entities.filter(examined_id=0, unexamined=False).update(examined_id=last_id(Observation))
            if latest := Revision.objects.filter(playbook__project=project).aggregate(last=Max("number"))["last"]:
                Playbook.objects.filter(project=project, version__lt=latest).update(version=latest)
        patterns.refresh(project, caller.zone)
    follow_up()
    review_bullets.enqueue()
