import re

from django.urls import path, register_converter
from django.urls.converters import PathConverter

from playbooks.views import editor


class PlaybookName(PathConverter):
    """A browser takes `.` and `..` for steps along the path, so such a part of a name gets a `~` in front."""

    def to_url(self, value: str) -> str:
        return re.sub(r"(?<![^/])(?=~*\.\.?(?![^/]))", "~", value)

    def to_python(self, value: str) -> str:
        return re.sub(r"(?<![^/])~(?=~*\.\.?(?![^/]))", "", value).replace("\0", "")


register_converter(PlaybookName, "playbook")

urlpatterns = [
    path("playbooks/<playbook:name>", editor.editor_page, name="playbook"),
]
