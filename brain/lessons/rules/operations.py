"""List the rules that the caller keeps repeating."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, computed_field

from brain.lessons import votes
from brain.lessons.lesson import facts_seen
from brain.lessons.models import Verdict
from brain.lessons.rules import finding, hearing
from brain.lessons.rules.finding import Found, Saying, State
from brain.lessons.votes import Votes
from contexts.models import Context
from playbooks.models import Bullet
from wakeiq import projects, seen
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Count, Limit, Name
from wakeiq.api.operations import Record, Result, operation
from wakeiq.api.replies import counted
from wakeiq.projects.operations import InProject
from wakeiq.storage import db

_MOST_QUOTES = 5
_WHOLE_PROMPT = 400  # characters; of a longer one, only the sentence is quoted
_STATES_IN_WORDS = {
    State.BRIEFED: "in the briefing",
    State.ON_A_PROMPT: "told on a prompt that it bears on",
    State.SUGGESTED: "told once you keep it",
    State.PERMITS: "may permit something: told once you keep it",
    State.STANDING: "a standing note has it",
    State.WRITTEN_DOWN: "a rule file or the playbook has it",
    State.TAKEN_BACK: "not told: you said otherwise since",
    State.DISMISSED: "dismissed",
}


class Quote(Record):
    id: str = Field(description="The turn's.")
    text: str
    at: datetime


class RuleEntry(Record):
    id: str
    text: str
    state: State
    verdict: str = Field(description="kept, dismissed, or empty.")
    is_reworded: bool
    is_told: bool
    sessions: int
    last_said_at: datetime
    quotes: list[Quote] = Field(description="One for each of some sessions, the clearest first.")
    votes: Votes

    @property
    def is_kept(self) -> bool:
        return self.verdict == Verdict.KEPT

    @computed_field  # type: ignore[prop-decorator]
    @property
    def state_in_words(self) -> str:
        return _STATES_IN_WORDS[self.state]

    @property
    def seen(self) -> seen.State:
        return facts_seen(self.text, self.verdict)


class ListRules(InProject):
    limit: Limit = 20
    offset: Count = 0


class Rules(Result):
    project: str
    total: int
    rules: list[RuleEntry]
    unread_sessions: int = Field(description="Those that have not been learned from yet.")


@operation("GET /rules")
def list_rules(caller: Caller, args: ListRules) -> Rules:
    """What the caller typed as corrections and preferences, grouped by meaning, the likeliest rule first."""
    project = projects.find(caller, args.project)
    unread = hearing.waiting(project).filter(member=caller.member_id).count()
    found = finding.find(caller, project)
    shown = found[args.offset : args.offset + args.limit]
    turns = quoted_turns(caller, shown)
    counted_votes = votes.count_for_rules(caller, project, {rule.id: rule.sayings for rule in shown}) if shown else {}
    entries = [
        RuleEntry(
            id=rule.id,
            text=rule.wording,
            state=rule.state,
            verdict=rule.verdict,
            is_reworded=rule.wording != rule.text,
            is_told=rule.is_told,
            sessions=rule.sessions,
            last_said_at=max(one.at for one in rule.sayings),
            quotes=[_quote(one, turns[one.turn_id]) for one in quoted(rule) if one.turn_id in turns],
            votes=counted_votes[rule.id],
        )
        for rule in shown
    ]
    notes = [f"Still learning from {counted(unread, 'session')}."] if unread else []
    return Rules(project=project.name, total=len(found), rules=entries, unread_sessions=unread, notes=notes)


def quoted(rule: Found) -> list[Saying]:
    first_of_each: dict[str, Saying] = {}
    for saying in rule.sayings:
        first_of_each.setdefault(saying.session, saying)
    return list(first_of_each.values())[:_MOST_QUOTES]


def quoted_turns(caller: Caller, rules: list[Found]) -> dict[int, Context]:
    turns = Context.objects.within(caller).defer("terms", "metadata")
    return turns.in_bulk({one.turn_id for rule in rules for one in quoted(rule)})


def _quote(saying: Saying, turn: Context) -> Quote:
    return Quote(id=turn.uid, text=turn.content if len(turn.content) <= _WHOLE_PROMPT else saying.text, at=saying.at)


class KeptRule(Record):
    bullet_id: str
    text: str


class KeptRules(Result):
    rules: list[KeptRule]


@operation("GET /rules/kept")
def list_kept_rules(caller: Caller, args: InProject) -> KeptRules:
    """The playbook's section `rules`, whoever kept them, without those that came from a rule file."""
    return KeptRules(rules=[KeptRule(bullet_id=one.uid, text=one.content) for one in _kept(caller, args.project)])


class Written(InProject):
    file: Name = Field(description="Its name, such as AGENTS.md.")
    bullet_ids: Annotated[list[Name], Field(max_length=1000)] = Field(default_factory=list)


@operation("POST /rules/written", effect="adds")
def note_rules_written(caller: Caller, args: Written) -> Result:
    """Say that a rule file now has these kept rules. An agent that loads the file is then not told them again."""
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        for bullet in _kept(caller, args.project):
            if bullet.uid in args.bullet_ids:
                bullet.extra["rule_file_name"] = args.file
                bullet.save(update_fields=["extra"])
    return Result()


def _kept(caller: Caller, project: str) -> list[Bullet]:
    bullets = Bullet.objects.live().filter(playbook__project=projects.find(caller, project), section=Found.section)
    return [one for one in bullets.order_by("id") if "rule_file" not in one.extra]
