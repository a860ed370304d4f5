"""Find a playbook by its name, which is its project's."""

from playbooks import queries
from playbooks.models import Playbook
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.errors import NotFound, nearest, with_hint
from wakeiq.models import Project


def of_project(project: Project) -> Playbook | None:
    if playbook := queries.playbook_of(project.id):
        playbook.project = project
    return playbook


def find(caller: Caller, name: str) -> Playbook:
    try:
        playbook = of_project(projects.find(caller, name))
    except projects.UnknownProject:
        playbook = None
    if playbook:
        return playbook
    hint = nearest(name, caller.projects().exclude(playbook=None).values_list("name", flat=True)[:2000])
    raise NotFound(with_hint(f"No playbook is named `{name}`.{hint}", "ace_update_playbook starts one."))


def lock(caller: Caller, name: str) -> tuple[Playbook, list[str]]:
    """Inside a transaction: the playbook, made if it is new, with no other writer until the commit."""
    project = projects.find_or_create(caller, name)[0]
    projects.next_revision(project)
    if playbook := of_project(project):
        return playbook, []
    return Playbook.objects.create(project=project), [f"`{project.name}` is a new playbook."]


def lock_existing(caller: Caller, name: str) -> Playbook:
    """As `lock`, for a change that makes no sense in a new playbook."""
    projects.lock_workspace(caller.workspace_id)
    playbook = find(caller, name)
    projects.next_revision(playbook.project)
    return playbook
