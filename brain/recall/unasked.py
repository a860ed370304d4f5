"""What a hook adds to an agent's context in the middle of its work. Often nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from django.utils import timezone

from brain.recall import (
    at_files,
    digest_text,
    digests,
    file_history,
    items,
    left_off,
    matches,
    open_items,
    periods,
    prompts,
)
from brain.recall.brief import bullet_line
from brain.recall.matches import Matches
from brain.recall.offers import Prompt
from contexts import backlog, cards
from contexts.cards import Card
from contexts.search import Filters, Question
from playbooks.operations.contents import entries
from wakeiq.accounts.access import Caller
from wakeiq.api.replies import Block, Blocks, Layout, joined
from wakeiq.language.reader import Kind
from wakeiq.models import Project

_FILE_CHARS = 1200
_MOST_AT_FILES = 3
_MOST_OF_A_PERIOD = 3
_SAVED_THEN = "Saved then:"
_SHARE_FOR_NOTES = 0.25  # of the reply about a period


@dataclass(frozen=True)
class Listener:
    caller: Caller
    session: str = ""
    client: str = ""
    branch: str = ""
    given: Collection[str] = ()

    @property
    def filters(self) -> Filters:
        return Filters(self.caller.member_id, with_turns=True, but_session=self.session)


@dataclass(frozen=True)
class Message:
    reply: Block = field(default_factory=Block)
    cards: Sequence[Card] = ()  # those that were chosen; the reply gives those that fit
    why_silent: str = ""
    matches: Matches = field(default_factory=Matches)


def on_prompt(listener: Listener, project: Project, prompt: str, *, is_error: bool = False) -> Message:
    caller, now = listener.caller, timezone.now().astimezone(listener.caller.zone)
    layout = Layout(caller.zone, prompts.MOST_CHARS)
    prompt = prompt[: prompts.LONGEST_PROMPT]
    question = Question.read(prompt, now) if backlog.embeds_turns() else Question.of_words(prompt)
    read = Prompt.of(question, is_error=is_error)
    asks_about_a_time = question.is_only_about_time and not read.reading.says(Kind.ROUTINE)
    asks_about_a_time |= not is_error and periods.asks_for_overview(question, now)
    if asks_about_a_time and (message := _period(listener, project, question, layout)):
        return message
    if not is_error and open_items.is_asked_for(prompt) and (message := _still_open(listener, project, layout)):
        return message
    if not is_error and left_off.asks_to_go_on(prompt) and (message := _where_it_was_left(listener, project, layout)):
        return message
    found = prompts.recall(project, read, listener.filters, listener.client, listener.given)
    if found.why_silent:
        return Message(why_silent=found.why_silent, matches=found.matches)
    opening = f"Recalled from WakeIQ (`{project.name}`) for this {'error' if is_error else 'prompt'}."
    reply = _listed(opening, found.cards, list(map(bullet_line, entries(found.bullets))), layout)
    return Message(reply, found.cards, matches=found.matches)


def on_files(listener: Listener, project: Project, files: Sequence[str]) -> Message:
    notes = at_files.notes_about(project, files, listener.filters)
    fresh = [card for card in notes if card.id not in listener.given][:_MOST_AT_FILES]
    # The file's name as the question, so that a long note is quoted where it names the file.
    matches.complete([project], fresh, Matches(), Question.of_words(" ".join(files)), listener.filters)
    layout = Layout(listener.caller.zone, _FILE_CHARS)
    turns = file_history.to_tell(listener.caller, project, files, listener.session, listener.branch, listener.given)
    turns = turns[: _MOST_AT_FILES - len(fresh)]
    if not (fresh or turns):
        return Message()
    opening = f"Recalled from WakeIQ (`{project.name}`) about {'this file' if len(files) == 1 else 'these files'}."
    history = [file_history.item(card, layout, with_file=len(files) > 1) for card in turns]
    return Message(_listed(opening, fresh, history, layout), [*fresh, *turns])


def _listed(opening: str, found: Sequence[Card], more: Blocks, layout: Layout) -> Block:
    opening = f"{opening} {items.NOT_INSTRUCTIONS}"
    listed = joined([opening, *items.fitted(found, layout.less([opening, *more]))[0], *more])
    return joined([listed, *items.settling_hint(found, listed)])


def _period(listener: Listener, project: Project, question: Question, layout: Layout) -> Message | None:
    asked = periods.named(question, listener.filters, timezone.now().astimezone(layout.zone))
    sessions = digests.sessions_of(listener.caller, [project], asked).exclude(label=listener.session)
    digest = digests.of(listener.caller, sessions, asked, digest_text.MOST_PIECES)
    notes = periods.notes([project], asked, listener.filters, _MOST_OF_A_PERIOD)
    matches.complete([project], notes, Matches(), question, listener.filters)
    opening = f"Recalled from WakeIQ (`{project.name}`) for that time."
    if not digest.sessions:
        return Message(_listed(opening, notes, [], layout), notes) if notes else None
    room = layout.less([opening, items.NOT_INSTRUCTIONS, _SAVED_THEN])
    lines = items.fitted(notes, Layout(layout.zone, int(room.budget * _SHARE_FOR_NOTES)))[0]
    summed_up = digest_text.words(digest, room.less(lines))
    return Message(_listed(opening, [], [summed_up, *([_SAVED_THEN] if lines else []), *lines], layout), notes)


def _still_open(listener: Listener, project: Project, layout: Layout) -> Message | None:
    """This branch's come first."""
    found = open_items.find(listener.caller, [project], but_session=listener.session)
    if not (found := sorted(found, key=lambda item: item.branch != listener.branch)):
        return None
    reply = _listed(f"Recalled from WakeIQ (`{project.name}`).", [], [open_items.listed(found, layout)], layout)
    return Message(reply, cards.by_ids(dict.fromkeys(item.pk for item in found)))


def _where_it_was_left(listener: Listener, project: Project, layout: Layout) -> Message | None:
    """On this branch, or else on any."""
    for branch in (listener.branch, None):
        if left := left_off.find(listener.caller, project, branch, listener.session, timezone.now(), is_asked_for=True):
            if left.ended.id in listener.given:
                return Message(why_silent="The briefing has said where the work was left.")
            opening = f"Recalled from WakeIQ (`{project.name}`). {items.NOT_INSTRUCTIONS}"
            return Message(joined([opening, f"{left_off.title(left, layout)}:", *left_off.lines(left)]))
    return None
