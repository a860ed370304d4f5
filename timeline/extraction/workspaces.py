"""Keep versions true when the members of a workspace part ways, or agree again."""

from timeline import entities
from timeline.recorder import FROM_MANIFEST
from wakeiq.models import Project
from wakeiq.projects import key_of

DIFFERS = "differs by member"


def with_outdated_names(project: Project, versions: dict[str, str]) -> dict[str, str]:
    """Lock files give `react` while members agree and `react (web)` while they do not. Neither may go stale."""
    if not versions:
        return versions
    given = {key_of(name): version for name, version in versions.items()}
    packages = {key.partition(" (")[0] for key in given}
    outdated = {}
    for key, name in entities.of_project(project).filter(source=FROM_MANIFEST).values_list("key", "name"):
        package = key.partition(" (")[0]
        if key in given or package not in packages:
            continue
        if package in given:
            outdated[name] = given[package]
        elif key == package:
            outdated[name] = DIFFERS
    return versions | outdated
