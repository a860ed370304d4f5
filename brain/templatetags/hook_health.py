from django import template

from brain.hooks import health as hook_health

register = template.Library()
register.simple_tag(hook_health.agents_of)
