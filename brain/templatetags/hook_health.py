from django import template

from brain import hook_health

register = template.Library()
register.simple_tag(hook_health.agents_of)
