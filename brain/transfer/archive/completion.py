"""What a loaded row needs beyond its fields: caches, links that fit, and settled states."""

from collections.abc import Callable
from typing import Any

from django.db.models import Max, Model

from brain.indexing import follow_up
from brain.models import Session, Task
from brain.prediction import patterns
from brain.reviews import flags, premises
from brain.transfer.archive.tables import SETTINGS, Table
from brain.transfer.items import Report
from contexts import search
from contexts.graph import links
from contexts.models import STATED, Context, Link, LinkKind
from playbooks.jobs import review_bullets
from playbooks.models import Bullet, Playbook, Revision
from timeline import corrections, entities
from timeline.jobs import complete_summaries
from timeline.models import KEPT_FROM_FIRST_RELEASE, AlertSettings, Entity, Observation
from timeline.schemas import AlertLimits
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.language.sameness import meaning_key
from wakeiq.models import Project, Workspace
from wakeiq.projects import names
from wakeiq.projects.workspace_settings import WorkspaceSettings
from wakeiq.storage import db, hot_rows


def last_id(model: type[Model]) -> int:
    return model._default_manager.aggregate(last=Max("id"))["last"] or 0


def adopt_settings(caller: Caller, settings: dict[str, Any]) -> None:
    own = WorkspaceSettings.parse({name: settings.get(name) for name in SETTINGS[Workspace]})
    alerts = AlertLimits.parse({name: settings.get(name) for name in SETTINGS[AlertSettings]})
    with db.writing():
        Workspace.objects.filter(id=caller.workspace_id).update(**own.model_dump())
        AlertSettings.objects.update_or_create(alerts.model_dump(), workspace_id=caller.workspace_id)


def store(table: Table, rows: list[Any], report: Report) -> list[Any]:
    """Inside a transaction. Returns the rows that were stored."""
    if table.name == "link":
        return _store_links(rows, report)
    if table.name == "project_name":
        for row in rows:
            names.add_name(row.project, row.key, row.part)
        return rows
    if complete := _COMPLETERS.get(table.model):
        complete(rows)
    if table.model in (Context, Session, Task) and rows:
        _free_ids(table.model, rows)
    hot_rows.insert(rows)
    return rows


def _free_ids(model: Any, rows: list[Any]) -> None:
    """A deleted project may have the same rows. Should it be brought back, no id may mean two of them."""
    resting = Project.objects.filter(workspace_id=rows[0].project.workspace_id, deleted=True)
    for twin in model.objects.filter(project__in=resting, uid__in=[row.uid for row in rows]).only("id"):
        model.objects.filter(id=twin.id).update(uid=model._meta.get_field("uid").get_default())


def _complete_contexts(rows: list[Context]) -> None:
    owners = projects.by_ids({row.project_id for row in rows})
    revisions = {project.id: projects.next_revision(project) for project in owners}
    for row in rows:
        row.revision = row.text_revision = revisions[row.project_id]
        row.terms = search.packed_terms(row)
    # Their sessions may have been read for rules already: earlier in this import, or before it.
    Session.objects.filter(project__in=owners, label__in={row.session for row in rows}).update(heard_with="")


def _complete_bullets(rows: list[Bullet]) -> None:
    playbooks = Playbook.objects.filter(id__in={row.playbook_id for row in rows}).select_related("project")
    revisions = {playbook.id: projects.next_revision(playbook.project) for playbook in playbooks}
    for row in rows:
        row.revision, row.meaning_key = revisions[row.playbook_id], meaning_key(row.content)


def _complete_entities(rows: list[Entity]) -> None:
    for row in rows:
        row.first_keyword, row.last_keyword = entities.keywords(row.name)


_COMPLETERS: dict[Any, Callable[[list[Any]], None]] = {
    Context: _complete_contexts,
    Bullet: _complete_bullets,
    Entity: _complete_entities,
}


def _store_links(new: list[Link], report: Report) -> list[Link]:
    causes = Link.objects.filter(context_id__in=[link.context_id for link in new], kind=LinkKind.CAUSED_BY)
    have_a_cause, stored = set(causes.values_list("context_id", flat=True)), []
    for link in new:
        is_cause = link.kind == LinkKind.CAUSED_BY
        if (is_cause and link.context_id in have_a_cause) or _closes_a_cycle(link):
            report.skip(f"a link of {link.context.uid}", "it would be a second cause, or make a cycle")
            continue
        if is_cause:
            have_a_cause.add(link.context_id)
        hot_rows.insert([link])
        stored.append(link)
    return stored


def _closes_a_cycle(link: Link) -> bool:
    # Links mostly point to the past and arrive in order, so few contexts have anything below them yet.
    below = links.reachable([link.context_id], STATED, descendants=True) if link.kind in STATED else []
    return link.context_id == link.target_id or any(child == link.target_id for child, _ in below)


def keep_events_and_imports(stored: list[Observation]) -> None:
    """Version 1 gave those an expiry too. Call in the transaction that stores them, before a job can thin them."""
    Observation.objects.filter(KEPT_FROM_FIRST_RELEASE, id__in=[row.id for row in stored]).update(expires_at=None)


def settle(caller: Caller, loaded: list[Project], shared_entity_ids: set[int]) -> None:
    """Once every row is in."""
    for batch in db.batches(shared_entity_ids):
        for entity in Entity.objects.filter(id__in=batch).select_related("project"):
            with db.writing():
                projects.next_revision(entity.project)
                corrections.reconcile(entity)
    for project in loaded:
        with db.writing():
            projects.next_epoch(project)
            _settle_contexts(project)
            project.entities.filter(examined_id=0, examine_from=None).update(examined_id=last_id(Observation))
            if latest := Revision.objects.filter(playbook__project=project).aggregate(last=Max("number"))["last"]:
                Playbook.objects.filter(project=project, version__lt=latest).update(version=latest)
        patterns.refresh(project, caller.zone)
    follow_up()
    review_bullets.enqueue()
    complete_summaries.enqueue()


def _settle_contexts(project: Project) -> None:
    """What replaced or flagged a context may not have come with it."""
    replacing = Link.objects.filter(context__project=project, kind=LinkKind.SUPERSEDES)
    replaced = project.contexts.exclude(superseded_at=None)
    links.settle_supersession({*replacing.values_list("target_id", flat=True), *replaced.values_list("id", flat=True)})
    premises.rejudge(project, list(project.premises.all()))
    flags.refresh_project(project)
