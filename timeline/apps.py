from typing import TYPE_CHECKING

from django.apps import AppConfig

if TYPE_CHECKING:
    from wakeiq.models import Project


class TimelineConfig(AppConfig):
    name = "timeline"

    def merge_project(self, source: "Project", target: "Project") -> None:
        from timeline.corrections import move_all

        move_all(source, target)

    def purge_project(self, project: "Project") -> None:
        from timeline.corrections import delete

        for entity in project.entities.filter(merged_into=None):
            delete(entity, project)
