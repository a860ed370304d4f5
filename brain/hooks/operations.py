"""What an agent's hooks call: a briefing at the start, recall on a prompt, and what is captured on the way."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated

from django.utils import timezone
from pydantic import AwareDatetime, Field

from brain.hooks import health, tallies
from brain.indexing import follow_up
from brain.lessons import telling
from brain.lessons.rules import telling as rules
from brain.models import Occasion
from brain.recall import items, standing_notes, unasked
from brain.recall.brief import Brief
from brain.recall.operations.briefing import note_given, prime_context
from brain.recall.unasked import Listener, Message
from brain.sessions import capture, standing
from brain.sessions.schemas import SessionFacts
from contexts import saves
from contexts.models import Context, Cue
from contexts.schemas import NewContext
from timeline import entities
from timeline.extraction import workspaces
from timeline.operations.observations import add_observations, extract_observations
from timeline.recorder import FROM_COMMAND, FROM_MANIFEST
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Content, Line, Lines, Name, Past, Query
from wakeiq.api.operations import Result, operation
from wakeiq.api.replies import Layout, joined, one_line
from wakeiq.errors import Refused
from wakeiq.models import Project
from wakeiq.projects.operations import InRepository
from wakeiq.storage import db
from wakeiq_client.shared import HookStatus, without_private

BRIEFING_CHARS = 4000
BRIEFING_NOTES = 6
# Standing notes have this much room besides. Claude Code takes 10,000 characters in all.
_STANDING_CHARS = 5000
_LONGEST_SESSION = timedelta(days=90)


class InSession(InRepository):
    session: Name = ""


class AtWork(InSession):
    client: Name = ""
    branch: Line = ""
    given: Annotated[list[Name], Field(max_length=1000)] = Field(default_factory=list, description="Ids to leave out.")


class HookReply(Result):
    project: str
    text: str = Field("", description="What to add to the agent's context. Often nothing.")
    given: list[str] = Field(default_factory=list, description="The ids of the notes in `text`.")
    announcement: str = Field("", description="For the person, if the client can show it.")


def _count(caller: Caller, args: AtWork, result: HookReply, reply: object) -> None:
    tallies.note(caller, result.project, result.text, timezone.now())


class StartSession(AtWork):
    files: Lines = Field(default_factory=list, description="Changed in the working tree, or on this branch.")
    versions: Annotated[dict[Name, Name], Field(max_length=2000)] = Field(default_factory=dict)


@operation("POST /sessions/start", delivered=_count)
def start_session(caller: Caller, args: StartSession) -> HookReply:
    """Record the versions in a repository's manifests, if the caller may write, and then give the briefing."""
    match = projects.for_repository(caller, args.project, args.repository)
    name = match.name
    if caller.can_write:
        with suppress(Refused):  # the disk is full, or a writer is in the way; the next session sends them again
            name = _record_versions(caller, name, args.versions)
    reply = _briefing(caller, name, args)
    reply.text = "\n\n".join([reply.text, *match.notes])
    return reply


def _record_versions(caller: Caller, name: str, versions: dict[str, str]) -> str:
    """Writes only if one has changed, so that the usual start needs no lock. Returns the project's name."""
    project = projects.lookup(caller, name)
    versions = workspaces.with_outdated_names(project, versions) if project else versions
    known = entities.by_keys(project, set(map(projects.key_of, versions))) if project and versions else {}
    rows = []
    for tool, version in versions.items():
        entity = known.get(projects.key_of(tool))
        if not entity or (entity.source, entity.value) != (FROM_MANIFEST, version):
            rows.append({"entity": tool, "observation_type": "state", "value": version, "source": FROM_MANIFEST})
    if not rows:
        return name
    with db.explained_errors(), db.writing(patience=0.2):
        return add_observations(caller, project=name, observations=rows, skip_misfits=True).project


def _briefing(caller: Caller, name: str, args: StartSession) -> HookReply:
    about_the_work = args.model_dump(include={"session", "client", "branch", "files"})
    asked = prime_context.parse(caller, {"project": name, "limit": BRIEFING_NOTES, **about_the_work})
    brief = prime_context.run(caller, asked)
    if not brief.project_id:  # a hook's project is no misspelling
        brief.notes.clear()
    reply = prime_context.describe(brief, layout_at_start(caller, brief))
    if prime_context.delivered:
        prime_context.delivered(caller, asked, brief, reply)
    too_long = [card for card in brief.pinned if card.id not in reply.ids]
    text = f"{reply.text}\n\n{standing_notes.for_the_agent(too_long)}" if too_long else reply.text
    announcement = standing_notes.warning(too_long + brief.crowded_out)
    return HookReply(project=name, text=text, given=list(reply.ids), announcement=announcement)


def layout_at_start(caller: Caller, brief: Brief) -> Layout:
    standing_chars = len(joined(items.whole(brief.pinned, Layout(caller.zone), set())))
    return Layout(caller.zone, BRIEFING_CHARS + min(standing_chars, _STANDING_CHARS))


class Recall(AtWork):
    text: Query
    is_error: bool = Field(False, description="The text is a failed command's output rather than a prompt.")
    is_typed: bool = Field(False, description="A person has just typed it, in a conversation that is being kept.")


@operation("POST /sessions/recall", delivered=_count)
def recall_in_session(caller: Caller, args: Recall) -> HookReply:
    """Only what clearly matches a prompt or an error, and has not been given in this session."""
    match = projects.for_repository(caller, args.project, args.repository)
    reply, prompt = HookReply(project=match.name), without_private(args.text)
    if project := projects.lookup(caller, match.name):
        listener = Listener(caller, args.session, args.client or caller.name, args.branch, args.given)
        told = unasked.on_prompt(listener, project, prompt, is_error=args.is_error)
        reply = _logged(caller, project, Occasion.ERROR if args.is_error else Occasion.PROMPT, args.session, told)
        if args.is_error and (fix := telling.at_error(caller, project, args.session, prompt, args.given)):
            reply.text, reply.given = f"{fix.text}\n\n{reply.text}".strip(), [*fix.ids, *reply.given]
        if not args.is_error and (
            own := rules.on_prompt(caller, project, prompt, args.session, listener.client, [*args.given, *reply.given])
        ):
            reply.text, reply.given = f"{own.text}\n\n{reply.text}".strip(), [*own.ids, *reply.given]
    if args.is_typed and not args.is_error and args.session and caller.can_write:
        with suppress(Refused):  # the turn is captured in any case, and then proposed
            _keep_standing(caller, match.own_name, args, prompt, reply)
    return reply


def _keep_standing(caller: Caller, project_name: str, args: Recall, prompt: str, reply: HookReply) -> None:
    facts = SessionFacts(session=args.session, client=args.client or caller.name, branch=args.branch)
    if kept := standing.keep_if_ordered(caller, project_name, facts, prompt):
        done = f"WakeIQ kept that as a standing note in `{reply.project}`"
        undo = f"If the user did not mean it to last, update_context(id={kept.uid}, pinned=false) undoes that."
        reply.text = f"{reply.text}\n\n{done}, so it need not be saved. {undo}".strip()
        reply.announcement = (
            f"{done}: “{one_line(kept.content)}” To undo that, tell the agent, or run `wakeiq unpin {kept.uid}`."
        )
        for warning in standing_notes.after_pinning(caller, kept.project):
            reply.text += f" {warning}"
            reply.announcement += f" {warning}"
        reply.given.append(kept.uid)


def _logged(caller: Caller, project: Project, occasion: Occasion, session: str, told: Message) -> HookReply:
    given = items.given(told.cards, told.reply)
    note_given(caller, project.id, occasion, session, [card.pk for card in given])
    return HookReply(project=project.name, text=told.reply.text, given=list(told.reply.ids))


class AtFiles(AtWork):
    files: Lines


@operation("POST /sessions/files", delivered=_count)
def recall_at_files(caller: Caller, args: AtFiles) -> HookReply:
    """Notes about these files, and what sessions said as they changed them, unless this session has had that."""
    name = projects.for_repository(caller, args.project, args.repository).name
    if not (project := projects.lookup(caller, name)):
        return HookReply(project=name)
    listener = Listener(caller, args.session, args.client or caller.name, args.branch, args.given)
    return _logged(caller, project, Occasion.FILE, args.session, unasked.on_files(listener, project, args.files))


class CommandOutput(InSession):
    command: Line
    output: Content
    exit_status: int | None = Field(None, description="Leave it out if the agent does not say.")


@operation("POST /sessions/output", effect="adds")
def observe_output(caller: Caller, args: CommandOutput) -> HookReply:
    """Record what a known tool's output says. The output itself is not stored."""
    name = projects.for_repository(caller, args.project, args.repository).name
    printed = {"text": args.output, "command": args.command or "?", "source": FROM_COMMAND, "chat_id": args.session}
    return HookReply(
        project=extract_observations(caller, project=name, exit_status=args.exit_status, **printed).project
    )


class SessionSummary(InRepository):
    session: Name
    summary: Content
    timestamp: Past


@operation("POST /sessions/summary", effect="adds")
def save_session_summary(caller: Caller, args: SessionSummary) -> HookReply:
    """Save a session's summary in place of its previous one. Sending it again, or late, changes nothing."""
    match = projects.for_repository(caller, args.project, args.repository)
    if not (content := without_private(args.summary).strip()):
        return HookReply(project=match.name)
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        project = capture.home(caller, match.own_name, args.session)
        previous = _summaries(caller, project, args) if project.id else {}
        if capture.is_erased(caller, project, args.session) or any(at >= args.timestamp for at in previous.values()):
            return HookReply(project=project.name)
        summary = NewContext(
            content=content,
            timestamp=args.timestamp,
            source="compaction",
            session=args.session,
            action_type="conversation",
            author_type="ai-agent",
            supersedes=list(previous),
        )
        draft = saves.draft(caller, summary)
        saves.store(caller, projects.find_or_create(caller, project.name, privately=True)[0], [draft])
        capture.adopt_summary(caller, match.own_name, draft.context)
    follow_up()
    return HookReply(project=project.name)


def _summaries(caller: Caller, project: Project, args: SessionSummary) -> dict[str, datetime]:
    own = Context.objects.within(caller).current().in_session(project.id, args.session).filter(cue=Cue.SUMMARY)
    since = args.timestamp - _LONGEST_SESSION
    # Only the order by id, and no time in the query, keep SQLite to the session's index rather than the project's.
    return {uid: at for uid, at in own.order_by("id").values_list("uid", "timestamp") if at > since}


class HookRecord(Arguments):
    hook: Name
    worked_at: AwareDatetime | None = None
    failed_at: AwareDatetime | None = None
    problem: Line = ""


class ReportHooks(Arguments):
    machine: Name = ""
    client: Name = ""
    hooks: Annotated[list[HookRecord], Field(max_length=50)] = Field(default_factory=list)


@operation("POST /hooks/health", effect="adds")
def report_hook_health(caller: Caller, args: ReportHooks) -> Result:
    """Say when each hook of an agent last worked, and what last went wrong. Only its member is shown that."""
    hooks = [HookStatus(record.hook, record.worked_at, record.failed_at, record.problem) for record in args.hooks]
    health.store(caller, args.machine, args.client, hooks)
    return Result()
