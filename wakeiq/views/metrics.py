"""/metrics for Prometheus: this process's calls and memory, and the jobs' health. No name or text is in them."""

import secrets
from collections.abc import Iterator

from django.http import HttpRequest, HttpResponse
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily

from wakeiq.accounts.access import caller_for_header
from wakeiq.config import config
from wakeiq.errors import Refused
from wakeiq.index import caches
from wakeiq.models import JobRun, Workspace
from wakeiq.storage import db


class _State:
    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield GaugeMetricFamily("wakeiq_index_bytes", "Memory held by indexes", caches.held_bytes())
        succeeded = GaugeMetricFamily("wakeiq_job_success_timestamp_seconds", "A job's last success", labels=["job"])
        for run in JobRun.objects.all():
            succeeded.add_metric([run.name], run.succeeded_at.timestamp() if run.succeeded_at else 0)
        yield succeeded


def metrics_view(request: HttpRequest) -> HttpResponse:
    try:
        with db.explained_errors():
            if not _may_read(request.headers.get("Authorization", "")):
                return HttpResponse("Send WAKEIQ_METRICS_TOKEN as a bearer token.\n", "text/plain", 401)
            state = CollectorRegistry()
            state.register(_State())
            return HttpResponse(generate_latest(REGISTRY) + generate_latest(state), CONTENT_TYPE_LATEST)
    except Refused as error:
        return HttpResponse(f"{error}\n", "text/plain", error.status)


def _may_read(authorization: str) -> bool:
    """The figures span every workspace, so a workspace's own token does only while there is just the one."""
    if secret := config.metrics_token.get_secret_value():
        return secrets.compare_digest(authorization.encode(), f"Bearer {secret}".encode())
    caller = caller_for_header(authorization)
    return bool(caller and not caller.only_project_id and Workspace.objects.count() == 1)
