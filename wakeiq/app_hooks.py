"""How a package asks those above it, which it cannot import: through a method on their AppConfigs.

That is for work which the caller depends on, such as moving a project's rows. Mere news is a signal.
"""

from typing import Any

from django.apps import apps


def call(method: str, *arguments: Any) -> list[Any]:
    """Returns all that the apps with this method list in answer."""
    answers: list[Any] = []
    for app in apps.get_app_configs():
        if hasattr(app, method):
            answers += getattr(app, method)(*arguments) or ()
    return answers
