from typing import TYPE_CHECKING

from django.apps import AppConfig

if TYPE_CHECKING:
    from wakeiq.models import Project


class ContextsConfig(AppConfig):
    name = "contexts"

    def merge_project(self, source: "Project", target: "Project") -> None:
        source.contexts.update(project=target, revision=target.revision, text_revision=target.revision)

    def settle_project(self, project: "Project") -> None:
        """After it was deleted or brought back."""
        from contexts.graph.borders import settle

        settle(project)

    def purge_project(self, project: "Project") -> None:
        from contexts.lifecycle.erasing import erase

        erase(project, list(project.contexts.order_by("-id").values_list("id", flat=True)))
