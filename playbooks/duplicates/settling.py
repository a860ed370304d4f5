"""Let the configured LLM settle suggested duplicates. A pair that may be opposites is always a person's to settle."""

from pydantic import BaseModel

from playbooks import books
from playbooks.editor import Editor
from playbooks.models import Suggestion
from playbooks.schemas import Delta
from wakeiq import llm, projects
from wakeiq.jobs import background
from wakeiq.language import sameness
from wakeiq.storage import db

_PER_RUN = 50
_INSTRUCTIONS = (
    "Do the two rules say exactly the same, so that dropping the second loses nothing? "
    "If one could be followed while the other is broken, or in doubt, no."
)


class Comparison(BaseModel):
    same_meaning: bool


def settle_duplicates() -> None:
    waiting = Suggestion.objects.open().filter(
        kind="duplicate", seen_by_llm=False, bullet__playbook__project__deleted=False
    )
    for pair in waiting.select_related("earlier", "bullet__playbook__project")[:_PER_RUN]:
        if background.stopping.is_set():
            return
        is_same, project = _say_the_same(pair), pair.bullet.playbook.project
        with db.writing():
            projects.next_revision(project)
            # Rewording either bullet meanwhile has removed the suggestion.
            still_open = waiting.filter(id=pair.id).update(seen_by_llm=True)
            if still_open and is_same and (playbook := books.of_project(project)):
                editor = Editor(playbook)
                editor.apply([Delta(operation="MERGE", bullet_id=pair.bullet.uid, into=pair.earlier.uid)])
                editor.commit("LLM", "Merged a duplicate")


def _say_the_same(pair: Suggestion) -> bool:
    first, second = pair.earlier.content, pair.bullet.content
    both = {"first": first, "second": second}
    if not sameness.cannot_be_opposites(first, second) or not llm.fits(_INSTRUCTIONS, both, Comparison):
        return False
    return llm.ask(_INSTRUCTIONS, both, Comparison).same_meaning
