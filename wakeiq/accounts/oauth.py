"""OAuth 2.1 for MCP clients that cannot send a token. It is on when WAKEIQ_PUBLIC_URL is set."""

from dataclasses import replace
from typing import Any

from django.urls import include, path
from django.utils import timezone
from oauth2_provider import urls, views
from oauth2_provider.models import AccessToken, Application, RefreshToken

from wakeiq.accounts.access import Caller, caller_for_user, digest
from wakeiq.config import config
from wakeiq.models import Workspace
from wakeiq.storage import db

RESOURCE = f"{config.public_url}/mcp"


class Consent(views.AuthorizationView):
    template_name = "consent.html"

    def get_context_data(self, **values: Any) -> dict[str, Any]:
        return super().get_context_data(**values) | {
            "workspace": Workspace.objects.get(id=self.request.caller.workspace_id)
        }


_OFFERED = ("token", "revoke-token", "dcr-register", "dcr-register-management")
_FLOW = [one for one in (*urls.base_urlpatterns, *urls.dcr_urlpatterns) if one.name in _OFFERED]
_ROUTES = [
    *urls.metadata_urlpatterns,
    path("oauth/authorize/", Consent.as_view(), name="authorize"),
    path("oauth/", include(_FLOW)),
]
urlpatterns = [path("", include((_ROUTES, "oauth2_provider")))]


def caller_for_token(secret: str) -> Caller | None:
    """The toolkit's own check passes a token with no resource, such as a registration token. Ours must be exact."""
    live = AccessToken.objects.filter(token_checksum=digest(secret), expires__gt=timezone.now())
    token = live.select_related("application", "user").first()
    if (
        not token
        or not token.user
        or not token.application
        or [one.rstrip("/") for one in token.resource] != [RESOURCE]
    ):
        return None
    scopes, caller = token.scope.split(), caller_for_user(token.user)
    if not caller or not {"read", "write"} & set(scopes):
        return None
    name = " ".join(token.application.name.split())[:100] or "oauth"
    return replace(
        caller, name=name, can_write=caller.can_write and "write" in scopes, can_manage=False, can_destroy=False
    )


def applications_of(user: Any) -> Any:
    return Application.objects.filter(refreshtoken__user=user, refreshtoken__revoked=None).distinct()


def revoke(user: Any, client_id: str) -> None:
    with db.writing():
        for model in (RefreshToken, AccessToken):
            model.objects.filter(user=user, application__client_id=client_id).delete()
