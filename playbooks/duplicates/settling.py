"""Let the configured LLM settle suggested duplicates. A conflict is always a person's to settle."""

from playbooks import books, roles
from playbooks.editor import Editor
from playbooks.models import Suggestion
from playbooks.schemas import Delta
from wakeiq import projects
from wakeiq.jobs import background
from wakeiq.storage import db

_PER_RUN = 50


def settle_duplicates() -> None:
    waiting = Suggestion.objects.filter(kind="duplicate", dismissed=False, seen_by_llm=False)
    live = waiting.filter(bullet__retired=False, earlier__retired=False, bullet__playbook__project__deleted=False)
    for suggestion in live.select_related("earlier", "bullet__playbook__project")[:_PER_RUN]:
        if background.stopping.is_set():
            return
        is_same, project = roles.say_the_same(suggestion.earlier, suggestion.bullet), suggestion.bullet.playbook.project
        with db.writing():
            projects.next_revision(project)
            # Rewording either bullet meanwhile has removed the suggestion.
            still_open = live.filter(id=suggestion.id).update(seen_by_llm=True)
            if still_open and is_same and (playbook := books.of_project(project)):
                editor = Editor(playbook)
                editor.apply([Delta(operation="MERGE", bullet_id=suggestion.bullet.uid, into=suggestion.earlier.uid)])
                editor.commit("LLM", "Merged a duplicate")
