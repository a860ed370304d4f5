from typing import TYPE_CHECKING

from django.apps import AppConfig

if TYPE_CHECKING:
    from wakeiq.models import Project


class PlaybooksConfig(AppConfig):
    name = "playbooks"

    def merge_project(self, source: "Project", target: "Project") -> None:
        from playbooks.merges import move_all

        move_all(source, target)
