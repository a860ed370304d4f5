"""/tasks: work that was handed on, by state."""

from django.http import HttpResponse

from brain.operations.tasks import get_tasks
from wakeiq.pages.shell import PageRequest, page


def tasks_page(request: PageRequest) -> HttpResponse:
    return page(request, "tasks.html", tasks=get_tasks(request.caller).tasks)
