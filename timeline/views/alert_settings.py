"""/settings/alerts: the daily cap, quiet hours, a test button and the outbox."""

from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpResponse

from timeline.alerts import outbox
from timeline.forms import LimitsForm
from timeline.models import Alert, Message
from wakeiq.errors import Refused, Unavailable
from wakeiq.models import Workspace
from wakeiq.pages.shell import PageRequest, page, submit


def alerts_page(request: PageRequest) -> HttpResponse:
    workspace = Workspace.objects.get(id=request.caller.workspace_id)
    addresses = list(outbox.channels(workspace).values())

    def test() -> str:
        request.caller.require_manage()
        if not addresses:
            raise Refused("No channel is set.")
        outcomes = {address: outbox.send(address, "WakeIQ test", "Alerts reach you here.") for address in addresses}
        failed = [address for address, outcome in outcomes.items() if outcome != outbox.Outcome.TAKEN]
        if failed:
            raise Unavailable(f"Not delivered to: {', '.join(map(_service, failed))}. The server's log has the cause.")
        return "The test was delivered."

    form = LimitsForm(request, workspace)
    return submit(request, {"test": test}, form) or page(
        request,
        "timeline/alert_settings.html",
        workspace=workspace,
        form=form,
        channels=list(map(_service, addresses)),
        outbox=Paginator(_messages(request), 10).get_page(request.GET.get("page")),
    )


def _messages(request: PageRequest) -> QuerySet[Message]:
    """The newest first, each with its last alert."""
    alerts = Alert.objects.within(request.caller).filter(messages=OuterRef("id")).order_by("-id")
    own = Message.objects.filter(workspace_id=request.caller.workspace_id).order_by("-id")
    return own.annotate(alert_count=Count("alerts"), text=Subquery(alerts.values("text")[:1]))


def _service(address: str) -> str:
    """The rest of an address is a credential."""
    return address.partition("://")[0][:20]
