"""Tags and filters that every template has."""

import re
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.templatetags.static import static
from django.urls import reverse
from django.utils import timezone
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import mark_safe

from wakeiq import __version__, seen
from wakeiq.pages import prose
from wakeiq.pages.wording import for_people
from wakeiq.text.diffs import word_diff
from wakeiq.text.ids import CONTEXT_ID

register = template.Library()
register.filter(for_people)
register.filter("prose", prose.inline)
register.filter("marked", prose.marked)
_UNITS = (("y", 365 * 86_400), ("d", 86_400), ("h", 3600), ("min", 60))


@register.simple_tag
def asset(path: str) -> str:
    return f"{static(path)}?v={__version__}"


@register.filter
def moment(value: datetime | None) -> str:
    """A time in the workspace's zone, with the zone."""
    if not value:
        return "never"
    local = timezone.localtime(value)
    return format_html('<time datetime="{}">{}</time>', local.isoformat(), f"{local:%Y-%m-%d %H:%M %Z}")


@register.filter
def clock(value: datetime) -> str:
    """For where the day is said already."""
    local = timezone.localtime(value)
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', local.isoformat(), f"{local:%Y-%m-%d %H:%M %Z}", f"{local:%H:%M}"
    )


@register.filter
def day(value: datetime) -> str:
    local, today = timezone.localdate(value), timezone.localdate()
    if nearby := {0: "Today", 1: "Yesterday"}.get((today - local).days):
        return nearby
    return f"{local:%A}, {local.day} {local:%B %Y}"


@register.filter
def duration(value: timedelta) -> str:
    seconds = abs(value.total_seconds())
    return next((f"{seconds // size:.0f} {unit}" for unit, size in _UNITS if seconds >= size), f"{seconds:.0f} s")


@register.filter
def until(start: datetime, end: datetime) -> timedelta:
    return end - start


@register.filter
def ago(value: datetime | None) -> str:
    if not value:
        return "never"
    local, passed = timezone.localtime(value), timezone.now() - value
    words = "just now" if abs(passed) < timedelta(minutes=1) else f"{duration(passed)} ago"
    words = f"in {duration(passed)}" if passed <= -timedelta(minutes=1) else words
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', local.isoformat(), f"{local:%Y-%m-%d %H:%M %Z}", words
    )


@register.filter
def section(path: str) -> str:
    return "/".join(path.split("/")[:2])


@register.filter
def spaced(name: str) -> str:
    return str(name).replace("_", " ")


@register.filter
def breakable(path: str) -> str:
    """A long path or test name wraps between its parts."""
    return mark_safe(re.sub("(/|::)", r"\1<wbr>", escape(path)))


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


@register.filter
def link_ids(text: str) -> str:
    """Escapes the text, and turns each context's id in it into a link."""

    def link(uid: re.Match[str]) -> str:
        return format_html('<a href="{}">open it</a>', reverse("context", args=[uid[0]]))

    return mark_safe(CONTEXT_ID.sub(link, escape(text)))


@register.filter
def diff(before: str, after: str) -> str:
    return format_html_join("", "<{0}>{1}</{0}>", word_diff(before, after))


@register.simple_tag(takes_context=True)
def act(context: Any, action: str, state: seen.State | None = None) -> str:
    """The hidden fields of a form that `submit` handles. `state` is what the page shows of the thing it acts on."""
    hidden = {"csrfmiddlewaretoken": context["csrf_token"], "action": action}
    if state:
        hidden[seen.FIELD] = seen.to_field(seen.marks(state))
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', hidden.items())


@register.simple_tag(takes_context=True)
def problem(context: Any) -> str:
    """Why a button was refused. A form shows its own refusals."""
    failure = getattr(context["request"], "failure", None)
    if not failure or failure.shown:
        return ""
    return format_html('<p class="error" role="alert">{}</p>', for_people(failure.message))
