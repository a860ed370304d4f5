"""Each app moves and removes its own rows of a project, through a method on its AppConfig."""

from django.apps import apps

from wakeiq.models import Project


def call(method: str, *projects: Project) -> None:
    for app in apps.get_app_configs():
        if hasattr(app, method):
            getattr(app, method)(*projects)
