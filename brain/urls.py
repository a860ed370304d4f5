from django.urls import path

from brain.lessons import views as lessons
from brain.notes.views import context, context_list
from brain.overview import views as overview
from brain.prediction import views as cognitive
from brain.recall.views import recall
from brain.reviews.views import premises, review
from brain.sessions.views import session, session_list
from brain.tasks import views as tasks
from brain.transfer import views as data

urlpatterns = [
    path("", overview.overview_page, name="overview"),
    path("contexts", context_list.list_page, name="contexts"),
    path("contexts/<path:snapshot_id>", context.context_page, name="context"),
    path("panels/resting", premises.resting_panel, name="resting"),
    path("settings/data", data.data_page, name="data"),
    path("sessions", session_list.list_page, name="sessions"),
    path("sessions/<path:session_id>", session.session_page, name="session"),
    path("playbooks", lessons.playbooks_page, name="playbooks"),
    path("tasks", tasks.tasks_page, name="tasks"),
    path("review", review.review_page, name="review"),
    path("recall", recall.recall_page, name="recall"),
    path("cognitive", cognitive.cognitive_page, name="cognitive"),
]
