"""OAuth 2.1 for MCP clients that cannot send a token. It is on when WAKEIQ_PUBLIC_URL is set."""

from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.urls import include, path
from django.utils import timezone
from oauth2_provider import urls, views
from oauth2_provider.models import AccessToken, Application, RefreshToken
from oauth2_provider.models import Grant as AuthorizationCode

from wakeiq.accounts import audit
from wakeiq.accounts.access import Caller, caller_for_user, digest
from wakeiq.config import config
from wakeiq.errors import NotFound, Refused
from wakeiq.models import Role, Workspace
from wakeiq.storage import db

RESOURCE = f"{config.public_url}/mcp"


class Consent(views.AuthorizationView):
    template_name = "consent.html"

    def get(self, request: Any, *arguments: Any, **named: Any) -> HttpResponse:
        """Asks only for what will then work: this server's MCP route, with no more rights than the member has."""
        asked = request.GET.copy()
        if not _is_for_mcp(asked.setlistdefault("resource", [RESOURCE])):
            raise Refused(f"The application asks for another address than this server's, which is {RESOURCE}.")
        asked["approval_prompt"] = "force"  # the toolkit's other way skips the page, and the default above with it
        request.GET = asked
        return super().get(request, *arguments, **named)

    def validate_authorization_request(self, request: Any) -> tuple[list[str], dict[str, Any]]:
        scopes, credentials = super().validate_authorization_request(request)
        if not request.caller.can_write:
            return ["read"], credentials
        return (["read", "write"] if "write" in scopes else scopes), credentials

    def get_context_data(self, **values: Any) -> dict[str, Any]:
        return super().get_context_data(**values) | {
            "workspace": Workspace.objects.get(id=self.request.caller.workspace_id)
        }


@dataclass(frozen=True)
class Grant:
    """An application that a member has let in."""

    name: str
    client_id: str
    member_name: str
    can_write: bool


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
    if not token or not token.user or not token.application or not _is_for_mcp(token.resource):
        return None
    scopes, caller = token.scope.split(), caller_for_user(token.user)
    if not caller or not {"read", "write"} & set(scopes):
        return None
    name = _name(token.application)
    return replace(
        caller, name=name, can_write=caller.can_write and "write" in scopes, can_manage=False, can_destroy=False
    )


def grants(caller: Caller) -> list[Grant]:
    """An owner sees those of the whole workspace, and other members their own."""
    usable = Q(expires__gt=timezone.now()) | Q(refresh_token__isnull=False, refresh_token__revoked=None)
    tokens = _visible(AccessToken.objects.filter(usable), caller).select_related("application", "user__member")
    found: dict[tuple[str, str], Grant] = {}
    for token in tokens.order_by("id"):
        can_write = "write" in token.scope.split() and token.user.member.role != Role.VIEWER
        key = (token.application.client_id, token.user.username)
        found[key] = Grant(_name(token.application), *key, can_write or (key in found and found[key].can_write))
    return list(found.values())


def revoke(caller: Caller, client_id: str, member_name: str) -> str:
    """Returns the application's name."""
    whose = {"application__client_id": client_id, "user__username": member_name}
    with db.writing():
        models = (RefreshToken, AccessToken, AuthorizationCode)
        if not sum(_visible(model.objects.filter(**whose), caller).delete()[0] for model in models):
            raise NotFound("That application has no access any more.")
        name = _name(Application.objects.get(client_id=client_id))
        audit.record(caller, "revoke application", name)
    return name


def _visible(rows: QuerySet, caller: Caller) -> QuerySet:
    rows = rows.filter(user__member__workspace_id=caller.workspace_id, application__isnull=False)
    return rows if caller.can_manage else rows.filter(user__member__id=caller.member_id)


def _is_for_mcp(resources: list[str]) -> bool:
    """Some clients name the server as a whole."""
    return bool(resources) and all(one.rstrip("/") in (RESOURCE, config.public_url) for one in resources)


def _name(application: Application) -> str:
    return " ".join(application.name.split())[:100] or "oauth"
