from django.urls import path

from playbooks import views

urlpatterns = [
    path("playbooks", views.shelf_page, name="playbooks"),
    path("playbooks/<path:name>", views.editor_page, name="playbook"),
]
