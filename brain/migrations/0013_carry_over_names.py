"""Format 2 knew a project by its names and a member by their row. Each gets lasting ids that keep those records true."""

import hashlib
from typing import Any

from django.db import migrations
from django.db.migrations.recorder import MigrationRecorder
import unicodedata


def carry_over(apps: Any, schema_editor: Any) -> None:
    first = MigrationRecorder(schema_editor.connection).migration_qs.filter(app="wakeiq").order_by("id").first()

    def lasting_id(*row: object) -> str:
        """The same whenever a backup of this installation is migrated."""
        return hashlib.sha256(f"{first and first.applied} {row}".encode()).hexdigest()[:16]

    _members(apps, lasting_id)
    _projects(apps, lasting_id)
    _prompts_of_scripts(apps)


def _members(apps: Any, lasting_id: Any) -> None:
    Member, Session = apps.get_model("wakeiq", "Member"), apps.get_model("brain", "Session")
    for member in Member.objects.all():
        member.lasting_ids = [lasting_id("member", member.id)]
        member.save(update_fields=["lasting_ids"])
    left_behind = Session.objects.exclude(member_id=None).exclude(member_id__in=Member.objects.values("id"))
    for member_id, workspace_id in set(left_behind.values_list("member_id", "project__workspace_id")):
        apps.get_model("wakeiq", "FormerMember").objects.create(
            id=member_id,
            workspace_id=workspace_id,
            name=f"former-{member_id}",
            role="viewer",
            lasting_ids=[lasting_id("member", member_id)],
        )
    Sharing = apps.get_model("brain", "Sharing")
    for member_id, project_id in set(left_behind.filter(private=False).values_list("member_id", "project_id")):
        Sharing.objects.get_or_create(member_id=member_id, project_id=project_id)


def _projects(apps: Any, lasting_id: Any) -> None:
    for workspace in apps.get_model("wakeiq", "Workspace").objects.all():
        all_names: set[str] = set()
        for project in workspace.projects.all():
            own = lasting_id("project", project.id)
            names = sorted({_key(project.name), *project.names.values_list("key", flat=True)})
            project.lasting_ids, project.is_listed = [own, *names], not _has_only_private_sessions(project)
            project.save(update_fields=["lasting_ids", "is_listed"])
            project.names.update(part=own)
            project.sharings.update(part=own)
            all_names.update(names)
        workspace.names_in_erasures = sorted(all_names)
        workspace.save(update_fields=["names_in_erasures"])


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().casefold())


def _has_only_private_sessions(project: Any) -> bool:
    for_all = (project.contexts.filter(private=False), project.entities, project.tasks, project.sharings)
    if any(rows.exists() for rows in for_all) or hasattr(project, "playbook"):
        return False
    return bool(project.sessions.filter(private=True).exists())


def _prompts_of_scripts(apps: Any) -> None:
    prompts = apps.get_model("contexts", "Context").objects.filter(origin="captured", author_type="human")
    for session in apps.get_model("brain", "Session").objects.filter(is_headless=True):
        own = prompts.filter(project_id=session.project_id, session=session.label, member_id=session.member_id)
        own.update(source="a script", author_type="")


class Migration(migrations.Migration):
    dependencies = [
        ("brain", "0012_lasting_ids"),
        ("contexts", "0009_lasting_ids"),
        ("playbooks", "0001_initial"),
        ("timeline", "0004_drop_stored_wordings"),
    ]

    operations = [migrations.RunPython(carry_over, migrations.RunPython.noop)]
