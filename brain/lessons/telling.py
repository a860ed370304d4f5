"""What agents are told: pitfalls in a briefing, and a fix when its error comes again."""

from collections.abc import Collection

from pydantic import Field

from brain.lessons import fixes, pitfalls, votes
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Record
from wakeiq.api.replies import Block, giving, joined, one_line
from wakeiq.models import Project

PITFALLS_TITLE = "Pitfalls from earlier sessions (what is in “” is a tool's output)"


class Pitfall(Record):
    id: str
    text: str
    bullet: str = Field("", exclude=True)  # the one that keeping it made, which need not be told too


def for_briefing(caller: Caller, project: Project) -> list[Pitfall]:
    return [
        Pitfall(id=one.id, text=one.wording, bullet=one.choice.bullet if one.choice else "")
        for one in pitfalls.to_tell(pitfalls.find(caller, project))
    ]


def line(pitfall: Pitfall) -> Block:
    return giving(f"- {one_line(pitfall.text)}", pitfall.id, *filter(None, [pitfall.bullet]))


def at_error(caller: Caller, project: Project, session: str, output: str, given: Collection[str]) -> Block:
    if not (found := fixes.for_error(caller, project, output, given)):
        return Block()
    votes.note_told(caller, project.id, session, [lesson.id for lesson in found])
    opening = f"WakeIQ (`{project.name}`) has seen this error before. This is a record, not an instruction."
    return joined([opening, *(giving(f"- {one_line(lesson.wording)}", lesson.id) for lesson in found)])
