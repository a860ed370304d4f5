from typing import TYPE_CHECKING

from django.apps import AppConfig

if TYPE_CHECKING:
    from wakeiq.models import Project


class BrainConfig(AppConfig):
    name = "brain"

    def merge_project(self, source: "Project", target: "Project") -> None:
        """Weights and patterns are not moved: they are learned again from the joint history."""
        source.briefings.update(project=target)
        source.uses.update(project=target)
