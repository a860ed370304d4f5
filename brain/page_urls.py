from django.urls import path

from brain.pages import context, context_list, overview

urlpatterns = [
    path("", overview.overview_page, name="overview"),
    path("contexts", context_list.list_page, name="contexts"),
    path("contexts/<snapshot_id>", context.context_page, name="context"),
]
