from importlib import import_module

from django.apps import apps
from django.contrib import admin
from django.urls import path
from django.utils.module_loading import module_has_submodule

from wakeiq.pages import settings, shell, sign_in
from wakeiq.rest import api

admin.autodiscover()  # here rather than at start-up, so that short commands skip it

urlpatterns = [
    path("api/", api.urls),
    path("login", sign_in.login_page, name="login"),
    path("login/<secret>", sign_in.use_link),
    path("logout", sign_in.sign_out, name="logout"),
    path("settings", settings.settings_page, name="settings"),
    path("admin", shell.to_admin),
    path("admin/", admin.site.urls),
]
for app in apps.get_app_configs():
    if module_has_submodule(app.module, "page_urls"):
        urlpatterns += import_module(f"{app.name}.page_urls").urlpatterns

handler404 = shell.not_found
