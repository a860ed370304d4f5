from django.urls import path

from timeline.views import alert_settings, alerts, world

urlpatterns = [
    path("world-model", world.world_page, name="world"),
    path("world-model/alerts", alerts.list_page, name="alerts"),
    path("settings/alerts", alert_settings.alerts_page, name="alert_settings"),
]
