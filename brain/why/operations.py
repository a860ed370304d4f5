"""Why a context exists, and why some code does."""

import re
from typing import Annotated

from django.utils import timezone
from pydantic import Field

from brain.why import trails
from brain.why.accounts import Account, Quoted
from brain.why.makers import Change, Evidence
from brain.why.trails import Trail
from contexts import cards, lookup, replies
from contexts.operations.why import Reasoning, link_blocks, reasoning
from contexts.schemas import OfContext
from wakeiq import limits, projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Line, Name, Query, Start
from wakeiq.api.operations import Result, operation
from wakeiq.api.replies import Layout, clip, counted, one_line
from wakeiq.errors import NotFound
from wakeiq.projects.operations import InProject

NO_SESSION = "No session that you can read is known to have led to it."
DID = {
    Evidence.WROTE: "wrote the code",
    Evidence.COMMITTED: "made the commit",
    Evidence.EDITED: "changed the file just before, so this is a guess",
}
_HASH = re.compile("[0-9a-f]{7,64}")
_SHORT_HASH = 10
_MOST_CHANGES = 10
_SUBJECT_CHARS = 200


def _trail_blocks(trail: Trail, layout: Layout) -> list[str]:
    heading = "Not committed yet."
    if trail.commit:
        details = [f"{trail.timestamp.astimezone(layout.zone):%Y-%m-%d}"]
        details += [f"id: {trail.context_id}"] if trail.context_id else []
        subject = clip(one_line(trail.subject), _SUBJECT_CHARS)
        heading = f"Commit {one_line(trail.commit[:_SHORT_HASH])}: {subject} ({'; '.join(details)})"
    told = [_account_block(account, trail, layout) for account in trail.sessions] or [NO_SESSION]
    more = [f"And {counted(trail.more_sessions, 'more session')}."] if trail.more_sessions else []
    return [replies.block(heading, told[0]), *told[1:], *more]


def _account_block(account: Account, trail: Trail, layout: Layout) -> str:
    def line(label: str, turn: Quoted) -> str:
        when = f"{turn.timestamp.astimezone(layout.zone):%Y-%m-%d}"
        return f"- {label}: {turn.text} ({turn.speaker}, {when}; id: {turn.id})"

    where = f" on `{one_line(account.branch)}`" if account.branch else ""
    did = " and ".join(DID[evidence] for evidence in account.evidence)
    earlier = [made["hash"] for made in account.commits if not trail.commit.startswith(made["hash"])]
    as_what = f", as {', '.join(earlier[:3])} before a rebase or squash" if earlier else ""
    return replies.block(
        f"A session of {account.client}{where} {did}{as_what} (session: {account.session_id}).",
        *(line(label, turn) for label, turn in zip(("Asked", "Then"), account.requests, strict=False)),
        *(line("Said", turn) for turn in account.reasons),
    )


class OfContextOrCommit(OfContext):
    snapshot_id: Name = Field(description="A context's id, or a commit's hash from git blame")


class ReasoningWithTrail(Reasoning):
    trail: Trail | None = Field(description="For a commit, or a turn that led to one: the conversations behind it.")


def _reasoning_text(result: ReasoningWithTrail, layout: Layout) -> list[str]:
    heading = replies.heading(result, layout, result.action_type)
    why = [f"Rationale: {one_line(result.rationale)}"] if result.rationale else []
    why += _trail_blocks(result.trail, layout) if result.trail else []
    return [
        replies.block(heading, replies.alone(result.summary), replies.review(result)),
        *(why or ["No rationale was recorded."]),
        *link_blocks(result, layout),
    ]


@operation(
    "GET /contexts/{snapshot_id}/reasoning",
    toolset="memory",
    text=_reasoning_text,
    delivered=lambda caller, args, result, reply: cards.note_received(caller, [result]),
)
def reconstruct_reasoning(caller: Caller, args: OfContextOrCommit) -> ReasoningWithTrail:
    """Why a context or commit exists: its rationale, its causes, the request behind it, and what replaced it."""
    try:
        context = lookup.context(caller, args.snapshot_id)
    except NotFound:
        if not _HASH.fullmatch(args.snapshot_id):
            raise
        return _of_a_hash(caller, args.snapshot_id)
    return ReasoningWithTrail(**dict(reasoning(caller, context.id)), trail=trails.of_context(caller, context))


def _of_a_hash(caller: Caller, prefix: str) -> ReasoningWithTrail:
    """It is told of the imported commit, or else of the request."""
    trail = trails.of_hash(caller, prefix)
    ids = [trail.context_id, *(turn.id for account in trail.sessions for turn in account.turns)] if trail else []
    if not (uid := next(filter(None, ids), None)):
        raise NotFound(
            f"No context has the id `{prefix}`, and no imported commit or session that you can read has that hash. "
            "`wakeiq why FILE:LINE` also finds what a session wrote and a person committed."
        )
    return ReasoningWithTrail(**dict(reasoning(caller, lookup.id_of(caller, uid))), trail=trail)


class Blamed(Arguments):
    file: Line = Field(description="Its path in the repository, as of that commit")
    lines: Annotated[list[Query], Field(max_length=limits.LIST_ITEMS)] = Field(
        default_factory=list, description="The line's text, then its neighbours from that commit"
    )
    commit: Name = Field("", description="The full hash. Leave it out if the lines are not committed")
    message: Query = Field("", description="The commit's")
    timestamp: Start | None = Field(None, description="The commit's author date")
    since: Start | None = Field(None, description="That of the file's commit before it")


class ExplainCode(InProject):
    changes: Annotated[list[Blamed], Field(max_length=_MOST_CHANGES, description="What git blame says")]


class Trails(Result):
    project: str
    trails: list[Trail]


def _trails_text(result: Trails, layout: Layout) -> list[str]:
    return [block for trail in result.trails for block in _trail_blocks(trail, layout)]


@operation("POST /code/reasoning", toolset="insights", text=_trails_text)
def explain_code(caller: Caller, args: ExplainCode) -> Trails:
    """The sessions that wrote some lines of code, with what was asked and the reasons given. Nothing is stored."""
    project = projects.find(caller, args.project)
    changes = [
        Change(one.commit, one.timestamp or timezone.now(), one.message, [one.file], one.lines, one.since)
        for one in args.changes
    ]
    return Trails(project=project.name, trails=[trails.of_change(caller, project, change) for change in changes])
