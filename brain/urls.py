from django.urls import path

from brain.views import (
    cognitive,
    context,
    context_list,
    data,
    overview,
    premises,
    recall,
    review,
    session,
    session_list,
    tasks,
)

urlpatterns = [
    path("", overview.overview_page, name="overview"),
    path("contexts", context_list.list_page, name="contexts"),
    path("contexts/<path:snapshot_id>", context.context_page, name="context"),
    path("panels/resting", premises.resting_panel, name="resting"),
    path("settings/data", data.data_page, name="data"),
    path("sessions", session_list.list_page, name="sessions"),
    path("sessions/<path:session_id>", session.session_page, name="session"),
    path("tasks", tasks.tasks_page, name="tasks"),
    path("review", review.review_page, name="review"),
    path("recall", recall.recall_page, name="recall"),
    path("cognitive", cognitive.cognitive_page, name="cognitive"),
]
