"""What an import of sessions says that it has learned."""

from collections.abc import Iterable

from brain.lessons import fixes, pitfalls
from brain.lessons.rules import finding, hearing
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.replies import counted, one_line
from wakeiq.models import Project

_PROJECTS_SHOWN = 3


def lines(caller: Caller, project_names: Iterable[str]) -> list[str]:
    found = [projects.find(caller, name) for name in sorted(project_names)]
    return [*_pitfalls(caller, found), *_rules(caller, found)]


def _rules(caller: Caller, found: list[Project]) -> list[str]:
    """They take the embedding model, so the server or `wakeiq rules list` works them out."""
    where = "`wakeiq rules list` in a repository, or open the Playbooks page"
    if any(hearing.waiting(project).exists() for project in found):
        return ["", f"Still learning the rules that you keep repeating. To see them, run {where}."]
    said = []
    for project in found[:_PROJECTS_SHOWN]:
        if told := finding.to_tell(caller, project):
            said += ["", f"Your rules in `{project.name}`:", *(f"- {one_line(rule.wording)}" for rule in told)]
    return [*said, "", f"For suggested rules, run {where}."]


def _pitfalls(caller: Caller, found: list[Project]) -> list[str]:
    """Those of the projects that have most."""
    learned = []
    for project in found:
        told, fixed = pitfalls.to_tell(pitfalls.find(caller, project)), fixes.find(caller, project)
        if told or fixed:
            learned.append((project.name, told, len(fixed)))
    if not learned:
        return ["No pitfall or fix yet. They show on the Playbooks page as sessions meet them."]
    learned.sort(key=lambda one: -sum(lesson.cost for lesson in one[1]))
    said = []
    for name, told, fix_count in learned[:_PROJECTS_SHOWN]:
        both = f"{counted(len(told), 'pitfall')} for the briefing and {counted(fix_count, 'fix', 'fixes')}"
        said += ["", f"Learned in `{name}`: {both}.", *(f"- {one_line(lesson.wording)}" for lesson in told)]
    if more := len(learned[_PROJECTS_SHOWN:]):
        said += ["", f"And lessons in {counted(more, 'more project')}."]
    return [*said, "", "Keep, reword or dismiss them on the Playbooks page, or with `wakeiq lessons`."]
