"""/settings/alerts: the daily cap, quiet hours, a test button and the outbox."""

from django.http import HttpResponse

from timeline.alerts import outbox
from timeline.jobs import perceive
from timeline.models import AlertSettings, Message
from timeline.schemas import AlertLimits
from wakeiq.errors import Refused, Unavailable
from wakeiq.models import Workspace
from wakeiq.pages.shell import PageRequest, page, posted, submit
from wakeiq.storage import db


def alerts_page(request: PageRequest) -> HttpResponse:
    workspace = Workspace.objects.get(id=request.caller.workspace_id)
    addresses = list(outbox.channels(workspace).values())

    def save() -> str:
        request.caller.require_manage()
        chosen = AlertLimits.parse(posted(request, *AlertLimits.model_fields))
        with db.writing():
            AlertSettings.objects.update_or_create(chosen.model_dump(), workspace=workspace)
        perceive.enqueue()
        return "Saved."

    def test() -> str:
        request.caller.require_manage()
        if not addresses:
            raise Refused("No channel is set.")
        failed = [address for address in addresses if not outbox.send(address, "WakeIQ test", "Alerts reach you here.")]
        if failed:
            raise Unavailable(f"Not delivered to: {', '.join(map(_service, failed))}. The server's log has the cause.")
        return "The test was delivered."

    return submit(request, {"save": save, "test": test}) or page(
        request,
        "timeline/alert_settings.html",
        workspace=workspace,
        limits=outbox.settings_of(workspace),
        channels=list(map(_service, addresses)),
        outbox=Message.objects.filter(workspace=workspace).order_by("-id")[:10],
    )


def _service(address: str) -> str:
    """The rest of an address is a credential."""
    return address.partition("://")[0][:20]
