import re

from django import template
from django.utils.html import escape
from django.utils.safestring import mark_safe

from brain.hooks import health
from brain.reviews import queue

register = template.Library()
register.simple_tag(health.agents_of)
register.simple_tag(queue.count, name="review_count")

_QUOTATION_OR_CODE = re.compile(r"“[^”]*”|`([^`]+)`")


@register.filter
def with_code(lesson: str) -> str:
    """Its commands in a code font. A quotation stays as the tool printed it."""
    return mark_safe(_QUOTATION_OR_CODE.sub(_marked, escape(lesson)))


def _marked(part: re.Match[str]) -> str:
    return f"<code>{part[1]}</code>" if part[1] else part[0]
