from django.urls import path

from playbooks import pages

urlpatterns = [
    path("playbooks", pages.shelf_page),
    path("playbooks/<path:name>", pages.editor_page, name="playbook"),
]
