"""The REST door: every operation as a django-ninja route under /api/v1."""

import json
import logging
import re
from collections.abc import Callable
from functools import cache
from inspect import Parameter, Signature
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI, Schema
from ninja.errors import AuthenticationError
from ninja.openapi.docs import Swagger
from ninja.openapi.schema import OpenAPISchema
from ninja.security import HttpBearer

from wakeiq import __version__
from wakeiq.accounts.access import Caller, caller_for_header
from wakeiq.api.operations import Operation, all_operations, flat_schema
from wakeiq.errors import BODY_TOO_LARGE, FAILED, NEEDS_TOKEN, TOO_DEEP, Refused
from wakeiq.storage import db

logger = logging.getLogger(__name__)


class Problem(Schema):
    detail: str


class BearerToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Caller | None:
        with db.explained_errors():
            return caller_for_header(f"Bearer {token}")


def _for_members_and_tokens(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """A program that generates a client has a token, but no session."""

    @login_not_required
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if request.user.is_authenticated or caller_for_header(request.headers.get("Authorization", "")):
            return view(request, **arguments)
        return redirect_to_login(request.get_full_path())

    return guarded


class _Api(NinjaAPI):
    def get_openapi_schema(self, **placing: Any) -> OpenAPISchema:
        return _schema()


@cache
def _schema() -> OpenAPISchema:
    """Ninja builds a model for each status of each route, 15 MB in all, and only this needs them."""
    described = NinjaAPI(title=api.title, version=api.version, auth=api.auth, urls_namespace=api.urls_namespace)
    for operation in _operations():
        responses = {200: operation.result, frozenset({401, 403, 404, 409, 413, 422, 429, 503}): Problem}
        _add_route(described, operation, response=responses, openapi_extra=_documentation(operation))
    return described.get_openapi_schema()


api = _Api(
    title="WakeIQ",
    version=__version__,
    auth=BearerToken(),
    docs=Swagger(settings={"validatorUrl": None}),
    docs_decorator=_for_members_and_tokens,
    urls_namespace="api",
)


@api.exception_handler(Exception)
def _problem(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error, Refused):
        return JsonResponse({"detail": str(error)}, status=error.status)
    if isinstance(error, RequestDataTooBig):
        return JsonResponse({"detail": BODY_TOO_LARGE}, status=413)
    logger.error(
        "%s %s failed", request.method, request.resolver_match and request.resolver_match.route, exc_info=error
    )
    return JsonResponse({"detail": FAILED}, status=500)


@api.exception_handler(AuthenticationError)
def _unknown_token(request: HttpRequest, error: Any) -> HttpResponse:
    return JsonResponse({"detail": NEEDS_TOKEN}, status=401, headers={"WWW-Authenticate": "Bearer"})


def _arguments(request: HttpRequest) -> dict[str, Any]:
    assert request.resolver_match
    query = {name: values if len(values) > 1 else values[0] for name, values in request.GET.lists()}
    try:
        body = json.loads(request.body or "{}")
    except RecursionError:
        raise Refused(TOO_DEEP) from None
    except ValueError as error:
        raise Refused(f"The body is not JSON: {error}.") from None
    if not isinstance(body, dict):
        raise Refused("The body must be a JSON object.")
    return query | body | request.resolver_match.kwargs


def _path_names(operation: Operation) -> list[str]:
    return re.findall(r"{(\w+)}", operation.path)


def _documentation(operation: Operation) -> dict[str, Any]:
    """Ninja would validate a second time if it knew the schema, so it is handed the description alone."""
    schema = flat_schema(operation.arguments)
    fields, required = schema.get("properties", {}), schema.get("required", [])
    in_path = _path_names(operation)
    parameters = [
        {"name": name, "in": "query", "required": name in required, "schema": field}
        for name, field in fields.items()
        if name not in in_path
    ]
    if operation.method in ("GET", "DELETE"):
        return {"parameters": parameters}
    body = {
        "type": "object",
        "properties": {name: field for name, field in fields.items() if name not in in_path},
        "required": [name for name in required if name not in in_path],
    }
    return {"requestBody": {"content": {"application/json": {"schema": body}}}}


def _add_route(to: NinjaAPI, operation: Operation, **description: Any) -> None:
    def view(request: Any, **path: str) -> HttpResponse:
        return HttpResponse(operation.answer(request.auth, _arguments(request)), content_type="application/json")

    # Ninja wants a parameter for each name in the path.
    in_path = [Parameter(name, Parameter.KEYWORD_ONLY, annotation=str) for name in _path_names(operation)]
    view.__signature__ = Signature([Parameter("request", Parameter.POSITIONAL_ONLY), *in_path])  # type: ignore[attr-defined]
    to.default_router.add_api_operation(
        f"/v1{operation.path}",
        [operation.method],
        view,
        operation_id=operation.name,
        url_name=operation.name,
        summary=operation.name.replace("_", " ").capitalize(),
        description=operation.description,
        tags=[operation.path.split("/")[1]],
        **description,
    )


def _operations() -> list[Operation]:
    """Fixed paths first, so that /contexts/search is not read as a context's id."""
    return sorted(all_operations().values(), key=lambda operation: operation.path.count("{"))


for _operation in _operations():
    _add_route(api, _operation)
