"""Bullets of a playbook that repeat or contradict each other. The playbook's own operations settle them."""

from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet
from django.utils.text import capfirst

from brain.models import Settlement
from brain.reviews.queue.entries import Choice, Entry, Excerpt, Kind, record
from playbooks.models import Bullet, Revision, Suggestion
from playbooks.operations import changes
from wakeiq.accounts.access import Caller
from wakeiq.models import Project

_MERGES = [
    Choice(name="merge_into_older", label="Merge into the older", outcome="Merged into the older, with its votes."),
    Choice(name="merge_into_newer", label="Merge into the newer", outcome="Merged into the newer, with its votes."),
]
_DROPS = [
    Choice(name="drop_older", label="Drop the older", outcome="Dropped the older, with its votes."),
    Choice(name="drop_newer", label="Drop the newer", outcome="Dropped the newer, with its votes."),
]
_KEEP_BOTH = Choice(name="keep_both", label="Keep both", outcome="Kept both.")
# Which bullet is kept, and what becomes of the other.
_KEPT_AND_OTHER = {
    "merge_into_older": ("older", "merge"),
    "merge_into_newer": ("newer", "merge"),
    "drop_older": ("newer", "drop"),
    "drop_newer": ("older", "drop"),
}


class Bullets(Kind):
    name, plural = "bullets", "Bullets"

    def waiting(self, caller: Caller, project: Project | None = None) -> QuerySet[Suggestion]:
        pairs = Suggestion.objects.within(caller).open()
        return pairs.filter(bullet__playbook__project=project) if project else pairs

    def entries(self, caller: Caller, keys: Collection[int]) -> dict[int, Entry]:
        pairs = self.waiting(caller).filter(id__in=keys).select_related("earlier", "bullet__playbook__project")
        return {pair.id: _entry(pair) for pair in pairs}

    def settle(self, caller: Caller, key: int, choice: str, text: str) -> Settlement:
        project = Suggestion.objects.get(id=key).bullet.playbook.project
        which = {"context_id": project.name, "suggestion_id": key}
        if choice == _KEEP_BOTH.name:
            changes.dismiss_suggestion(caller, **which)
        else:
            keep, other = _KEPT_AND_OTHER[choice]
            changes.settle_suggestion(caller, **which, keep=keep, other=other)
        return Settlement.objects.get(item=f"bullets-{key}")

    def undo(self, caller: Caller, key: int, settlement: Settlement) -> None:
        if settlement.choice == _KEEP_BOTH.name:
            Suggestion.objects.filter(id=key).update(dismissed=False)
            return
        number = settlement.undo["revision"]
        if Revision.objects.filter(playbook__project=settlement.project, number=number, undone=False).exists():
            changes.undo_revision(caller, context_id=settlement.project.name, number=number)
        Suggestion.objects.filter(id=key).update(seen_by_llm=True)  # or the LLM might merge them again

    def titles(self, settled: dict[int, Settlement]) -> dict[int, str]:
        return dict(Suggestion.objects.filter(id__in=settled).values_list("id", "earlier__content"))


def on_settled(
    caller: Caller, pair: Suggestion, choice: tuple[str, str] | None, revision: int | None, **signal: Any
) -> None:
    """Wherever a pair is settled, the queue has the record of it."""
    made = next((one for one in (*_MERGES, *_DROPS) if _KEPT_AND_OTHER[one.name] == choice), _KEEP_BOTH)
    settlement = Settlement(project_id=pair.bullet.playbook.project_id, undo={"revision": revision})
    record(settlement, f"bullets-{pair.id}", made, caller)


def on_revision_undone(project: Project, revision: int, **signal: Any) -> None:
    project.settlements.filter(item__startswith="bullets-", undo__revision=revision).delete()


def _entry(pair: Suggestion) -> Entry:
    is_conflict = pair.kind == "conflict"
    return Entry(
        id=f"bullets-{pair.id}",
        kind="bullets",
        label="Bullets that may disagree" if is_conflict else "Duplicate bullets",
        project=pair.bullet.playbook.project.name,
        title=pair.earlier.content,
        reason=f"{capfirst(pair.reason)}." if pair.reason else "",
        excerpts=[_excerpt(pair.earlier, "Older"), _excerpt(pair.bullet, "Newer")],
        choices=[*_DROPS, _KEEP_BOTH, *_MERGES] if is_conflict else [*_MERGES, _KEEP_BOTH, *_DROPS],
    )


def _excerpt(bullet: Bullet, role: str) -> Excerpt:
    record = f"{bullet.section} · {bullet.helpful_count} helpful · {bullet.harmful_count} harmful"
    return Excerpt(role=role, text=bullet.content, remark=record)
