"""A context's earlier versions: what each edit changed, one version whole, and the way back to it."""

from dataclasses import dataclass

from django.core.paginator import Page

from brain.notes.operations.context import Detail, VersionDetail, get_context_version, update_context
from contexts import descriptions
from contexts.models import Version
from wakeiq.pages.shell import PageRequest, paged, posted

_PAGE = 10


@dataclass(frozen=True)
class Edit:
    number: int
    version: Version  # as it was before
    changes: list[tuple[str, str, str]]  # a field's label, its text before, and after


def history(request: PageRequest, context: Detail) -> tuple[Page, list[Edit]]:
    """A page of the edits, newest first."""
    page = paged(request, range(len(context.versions), 0, -1), _PAGE)
    if not page:
        return page, []
    newest, oldest = page[0], page[-1]
    # One more than is shown, since each is compared with what replaced it.
    versions = list(Version.objects.filter(context_id=context.pk).order_by("id")[oldest - 1 : newest + 1])
    states: list[Version | Detail] = [*versions, context]
    edits = []
    for number in page:
        place = number - oldest
        edits.append(Edit(number, versions[place], _changes(states[place], states[place + 1])))
    return page, edits


def _changes(before: Version | VersionDetail | Detail, after: Version | Detail) -> list[tuple[str, str, str]]:
    pairs = {
        "Content": (before.content, after.content),
        "Summary": (before.summary, after.summary),
        "Why": (before.rationale, after.rationale),
        "Tags": (", ".join(before.tags), ", ".join(after.tags)),
    }
    if pairs["Summary"] == pairs["Content"]:
        pairs = {"Content and summary": pairs.pop("Content")} | pairs
        del pairs["Summary"]
    return [(label, old, new) for label, (old, new) in pairs.items() if old != new]


def opened(request: PageRequest, snapshot_id: str) -> VersionDetail | None:
    number = request.GET.get("version")
    return get_context_version(request.caller, snapshot_id=snapshot_id, number=number) if number else None


def restore(request: PageRequest, context: Detail) -> str:
    version = get_context_version(request.caller, snapshot_id=context.id, **posted(request, "number"))
    if not _changes(version, context):
        return "It says that already."
    wording = version.model_dump(include={"content", "summary", "rationale", "tags"})
    if version.summary == descriptions.summary(version.content):
        wording["summary"] = ""  # nobody wrote it, so it goes on following the content
    update_context(request.caller, snapshot_id=context.id, **wording)
    return f"Version {version.number} is back. What it replaced is kept as a version."
