"""/world-model/alerts: every alert. An alert's buttons post here from whichever page shows it."""

from functools import partial

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from timeline.models import Alert
from timeline.operations.alerts import MarkAlerts, entry, list_alerts, mark_alerts_seen
from wakeiq.pages.shell import Button, PageRequest, asked, chosen_project, page, submit
from wakeiq.seen import State

_PAGE = 50


def list_page(request: PageRequest) -> HttpResponse:
    buttons = {
        "settle": Button(partial(_mark, request, seen=True), partial(_state, request)),
        "reopen": Button(partial(_mark, request, seen=False), partial(_state, request)),
    }
    if response := submit(request, buttons):
        return response
    found = list_alerts(request.caller, limit=_PAGE, **asked(request, "project", "entity", "unseen_only", "cursor"))
    project = chosen_project(request) if request.GET.get("project") else None
    return page(request, "timeline/alert_list.html", project, found=found)


def _state(request: PageRequest) -> State:
    named = MarkAlerts.parse({"alert_ids": request.POST.getlist("alert_id")}).alert_ids or []
    alert = Alert.objects.within(request.caller).filter(id__in=named).first()
    return entry(alert).state if alert else {}


def _mark(request: PageRequest, seen: bool) -> HttpResponse:
    mark_alerts_seen(request.caller, alert_ids=request.POST.getlist("alert_id"), seen=seen)
    messages.success(request, "Settled." if seen else "Reopened.")
    shown_on = request.POST.get("next", "")
    is_ours = shown_on.startswith("/") and url_has_allowed_host_and_scheme(shown_on, allowed_hosts=None)
    return redirect(shown_on if is_ours else "alerts")
