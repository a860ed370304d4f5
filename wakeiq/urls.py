from importlib import import_module

from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.urls import include, path

from wakeiq.api.rest import api
from wakeiq.config import config
from wakeiq.pages import shell
from wakeiq.views import members, metrics, settings, sign_in

# Here rather than at start-up, so that short commands skip it. Only our own apps: other admins know no workspaces.
for package in ("wakeiq", "timeline", "playbooks", "brain"):
    import_module(f"{package}.admin")

urlpatterns = [
    path("api/", api.urls),
    path("login", sign_in.login_page, name="login"),
    path("login/<secret>", sign_in.use_link, name="sign_in_link"),
    path("invite/<secret>", sign_in.accept_invitation, name="invitation"),
    path("logout", sign_in.sign_out, name="logout"),
    path("settings", settings.settings_page, name="settings"),
    path("settings/members", members.members_page, name="members"),
    path("metrics", login_not_required(metrics.metrics_view), name="metrics"),
    path("admin", shell.to_admin),
    path("admin/login/", sign_in.login_page),
    path("admin/", admin.site.urls),
    path("", include("timeline.urls")),
    path("", include("playbooks.urls")),
    path("", include("brain.urls")),
]
if config.public_url:
    urlpatterns += import_module("wakeiq.accounts.oauth").urlpatterns

handler400 = shell.bad_request
handler404 = shell.not_found
