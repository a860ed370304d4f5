from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from django.apps import AppConfig
from django.utils.module_loading import import_string

if TYPE_CHECKING:
    from timeline.models import Entity
    from wakeiq.accounts.access import Caller
    from wakeiq.models import Project


class BrainConfig(AppConfig):
    name = "brain"
    # A restore is told of these as they were before it.
    models_of_access = ("Sharing",)
    # And of these columns, which are too many for the spare list.
    columns_of_access = {"Session": ("project_id", "member_id", "label", "private")}

    def ready(self) -> None:
        """The apps below cannot import this one, so they announce what it must act on."""
        from contexts.models import erasing, graph_changed
        from playbooks.models import pair_settled, revision_undone
        from timeline.models import marking_alerts, values_changed
        from wakeiq.accounts.access import token_used

        values_changed.connect(_lazily("brain.reviews.premises.on_values_changed"), weak=False)
        erasing.connect(_lazily("brain.reviews.premises.on_erasing"), weak=False)
        erasing.connect(_lazily("brain.sessions.erasing.on_erasing"), weak=False)
        erasing.connect(_lazily("brain.lessons.rules.regrouping.on_erasing"), weak=False)
        erasing.connect(_lazily("brain.erasures.on_erasing"), weak=False)
        token_used.connect(_lazily("brain.tasks.renewal.on_token_used"), weak=False)
        marking_alerts.connect(_lazily("brain.reviews.queue.alerts.on_marking"), weak=False)
        pair_settled.connect(_lazily("brain.reviews.queue.bullets.on_settled"), weak=False)
        revision_undone.connect(_lazily("brain.reviews.queue.bullets.on_revision_undone"), weak=False)
        graph_changed.connect(_lazily("brain.reviews.flags.on_graph_changed"), weak=False)

    def premises_on(self, entity: "Entity") -> Sequence[object]:
        from brain.reviews import premises

        return premises.for_alerts(entity)

    def seen_in_sessions(self, caller: "Caller", project: "Project", days: int) -> Sequence[object]:
        """For /world-model, which draws it with activity/world.html."""
        from brain.activity import panels

        return [world] if (world := panels.world(caller, project, days)) else []

    def after_restoring(self, since: datetime, before: dict[Any, list[dict]]) -> list[str]:
        from brain import erasures

        return erasures.after_restoring(since, before)

    def private_things(self, workspace_id: int) -> dict[int, str]:
        from brain.sessions import erasing

        return erasing.private_things(workspace_id)

    def rules_to_word(self, caller: "Caller", project: str) -> list[str]:
        from brain.lessons.rules import learn_prompt

        return learn_prompt.lines(caller, project)

    def before_merging(self, source: "Project", target: "Project") -> None:
        from brain.sessions import copies

        copies.merge(source, target)

    def settle_project(self, project: "Project") -> None:
        """After it was deleted or brought back."""
        from brain.sessions import copies

        if not project.deleted:
            copies.rejoin(project)

    def before_purging(self, project: "Project") -> None:
        from brain.sessions import copies
        from brain.tasks.lifecycle import ERASED_TASK
        from wakeiq.projects import erasures

        copies.spare_copies(project)
        erasures.remember(project.workspace_id, ERASED_TASK, project.tasks.values_list("uid", flat=True))

    def merge_project(self, source: "Project", target: "Project") -> None:
        """Weights and patterns are not moved: they are learned again from the joint history."""
        from brain.reviews import branches, flags, premises

        followed_there = target.followed_repositories.values("path")
        source.followed_repositories.exclude(path__in=followed_there).update(project=target)
        source.briefings.update(project=target)
        # Merging playbooks renumbers the revisions that would undo a settlement of bullets.
        source.settlements.exclude(item__startswith="bullets-").update(project=target)
        source.hook_tallies.update(project=target)
        source.tasks.update(project=target)
        source.uses.update(project=target)
        # The timeline has renamed any entity whose namesake measures something else.
        for premise in source.premises.filter(entity__project=target).select_related("entity"):
            source.premises.filter(id=premise.id).update(entity_key=premise.entity and premise.entity.key)
        source.premises.update(project=target)
        premises.rejudge(target, list(target.premises.all()))
        branches.merge(source, target)
        flags.refresh_project(target)


def _lazily(path: str) -> Callable[..., object]:
    """So that a short command does not load what only a change needs."""
    return lambda **named: import_string(path)(**named)
