from django import template

from brain.reviews import queue

register = template.Library()
register.simple_tag(queue.count, name="review_count")
