from django.urls import path

from timeline.views import alert_settings, world

urlpatterns = [
    path("world-model", world.world_page, name="world"),
    path("settings/alerts", alert_settings.alerts_page, name="alert_settings"),
]
