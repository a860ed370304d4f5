"""/recall: the exact text that an agent would get on each occasion, and why."""

from dataclasses import dataclass
from typing import Any, get_args

from django.http import HttpResponse

from brain.prediction import outcomes, usage
from brain.recall.modes import Mode
from brain.recall.views import recalled, trials
from brain.recall.views.trials import Trial
from wakeiq import limits
from wakeiq.accounts.access import Caller
from wakeiq.errors import Refused
from wakeiq.models import Project
from wakeiq.pages.forms import Choice, Hidden, SchemaForm, Text
from wakeiq.pages.shell import Failure, PageRequest, chosen_project, page, paged
from wakeiq_client.shared import adapters

_RECENT_BRIEFINGS = 8
_SENT_AT_ONCE: dict[str, Any] = {"data-submit": True}
_MODES = get_args(get_args(Mode)[0])


@dataclass(frozen=True)
class Occasion:
    title: str
    meaning: str
    text_label: str = ""
    example: str = ""
    other_fields: tuple[str, ...] = ()
    needs_text: bool = True
    takes_words: bool = True  # rather than a name, so what was typed is worth trying on the others that do


OCCASIONS = {
    "prompt": Occasion(
        "Prompt",
        "What a hook adds, unasked, when you send this prompt. It speaks only if something matches clearly.",
        "A prompt",
        "Why is the checkout slow?",
        ("client",),
    ),
    "start": Occasion(
        "Session start",
        "The briefing that a hook gives when a session begins.",
        "Branch",
        "main",
        ("changed", "client"),
        needs_text=False,
        takes_words=False,
    ),
    "file": Occasion(
        "File", "What a hook adds when the agent first opens this file.", "A file", "src/cart.py", takes_words=False
    ),
    "task": Occasion(
        "Task",
        "The briefing that an agent gets when it asks for one, or claims a task.",
        "A task",
        "Speed up the checkout",
        needs_text=False,
    ),
    "search": Occasion("Search", "What an agent gets when it searches.", "A query", "connection pool", ("mode",)),
    "list": Occasion("List", "What an agent gets when it loads the project.", other_fields=("mode",), needs_text=False),
}


class RecallForm(SchemaForm):
    project = Hidden()
    occasion = Hidden()
    words = Hidden()  # typed for another occasion, and kept for the next that takes words
    text = Text("", maxlength=limits.QUERY_CHARS)
    changed = Text("Changed files", placeholder="db/pool.py, Makefile")
    mode = Choice("Mode", _MODES, blank="default", **_SENT_AT_ONCE)
    client = Choice("Agent", adapters.BY_NAME, **_SENT_AT_ONCE)

    def __init__(self, request: PageRequest, project: Project, name: str) -> None:
        defaults = {"client": next(iter(adapters.BY_NAME))}
        super().__init__(defaults | request.GET.dict() | {"project": project.name, "occasion": name})
        occasion = OCCASIONS[name]
        self.fields["text"].label = occasion.text_label
        self.fields["text"].widget.attrs["placeholder"] = occasion.example
        kept = {"project", "occasion", *occasion.other_fields, *(["text"] if occasion.text_label else [])}
        kept |= set() if occasion.takes_words else {"words"}
        self.fields = {name: field for name, field in self.fields.items() if name in kept}


def recall_page(request: PageRequest) -> HttpResponse:
    caller, project = request.caller, chosen_project(request)
    if not project:
        return page(request, "recall.html")
    name = request.GET["occasion"] if request.GET.get("occasion") in OCCASIONS else "prompt"
    form, trial = RecallForm(request, project, name), None
    try:
        if form.is_valid() and (form.cleaned_data.get("text", "").strip() or not OCCASIONS[name].needs_text):
            trial = _try(caller, project, form.cleaned_data)
    except Refused as error:
        form.refuse(error)
    if form.errors:
        request.failure = Failure("try", "", Refused.status, shown=True)
    usage.flush()
    briefings = paged(request, outcomes.own_briefings(caller).filter(project=project), _RECENT_BRIEFINGS)
    return page(
        request,
        "recall.html",
        project,
        occasions=OCCASIONS,
        occasion=OCCASIONS[name],
        words=request.GET.get("text" if OCCASIONS[name].takes_words else "words") or None,
        form=form,
        trial=trial,
        page=briefings,
        recalled=recalled.of(caller, list(briefings)),
    )


def _try(caller: Caller, project: Project, asked: dict[str, str]) -> Trial:
    text = asked.get("text", "").strip()
    match asked["occasion"]:
        case "prompt":
            return trials.prompt(caller, project, text, asked["client"])
        case "start":
            files = [path.strip() for path in asked["changed"].split(",") if path.strip()]
            return trials.session_start(caller, project, text or "main", files, asked["client"])
        case "file":
            return trials.at_file(caller, project, text)
        case "task":
            return trials.task(caller, project, text)
        case "search":
            return trials.search(caller, project, text, asked["mode"])
    return trials.listing(caller, project, asked["mode"])
