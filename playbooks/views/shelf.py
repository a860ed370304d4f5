"""/playbooks: every playbook, and the way to start one."""

from django.http import HttpResponse

from playbooks.forms import AddForm, ImportForm
from playbooks.operations.contents import list_playbooks
from wakeiq.pages.shell import PageRequest, page, submit


def shelf_page(request: PageRequest) -> HttpResponse:
    add, upload = AddForm(request), ImportForm(request)
    if response := submit(request, {}, add, upload):
        return response
    return page(request, "playbooks/shelf.html", add=add, upload=upload, shelf=list_playbooks(request.caller).playbooks)
