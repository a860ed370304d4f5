"""What agents are told of their person's rules: the first few in the briefing, and others on a prompt."""

from collections.abc import Collection

from pydantic import Field

from brain.lessons import votes
from brain.lessons.models import Verdict
from brain.lessons.rules import finding
from brain.lessons.rules.finding import Found, State
from brain.recall import noise
from playbooks.models import Bullet
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Record
from wakeiq.api.replies import Block, giving, joined, one_line
from wakeiq.models import Project
from wakeiq.text.terms import term_ids

TITLE = "What the user keeps telling their agents (what they ask now comes first)"
_MOST_ON_A_PROMPT = 2


class ToldRule(Record):
    id: str
    text: str
    bullet: str = Field("", exclude=True)  # the one that keeping it made, which need not be told too


def for_briefing(caller: Caller, project: Project, client: str) -> list[ToldRule]:
    rules = [one for one in finding.to_tell(caller, project) if one.state == State.BRIEFED]
    return _worded(caller, project, rules, client)


def line(rule: ToldRule) -> Block:
    return giving(f"- {one_line(rule.text)}", rule.id, *filter(None, [rule.bullet]))


def on_prompt(
    caller: Caller, project: Project, prompt: str, session: str, client: str, given: Collection[str]
) -> Block:
    """Those that bear on it and that the session has not had, as when it began before they were learned."""
    asked = set(term_ids(prompt))

    def is_news(rule: Found) -> bool:
        is_known = rule.id in given or any(one.key in given or one.session == session for one in rule.sayings)
        return not is_known and _bears_on(rule.wording, asked)

    rules = finding.to_tell(caller, project, is_news)
    if not (told := _worded(caller, project, rules, client)[:_MOST_ON_A_PROMPT]):
        return Block()
    votes.note_told(caller, project.id, session, [rule.id for rule in told])
    return joined([f"From WakeIQ (`{project.name}`). {TITLE}:", *map(line, told)])


def _bears_on(rule: str, asked: set[int]) -> bool:
    """The two share half the terms of the shorter, as "commit this" does with any rule on commits."""
    terms = set(term_ids(rule))
    return 2 * len(terms & asked) >= max(min(len(terms), len(asked)), 1)


def _worded(caller: Caller, project: Project, rules: list[Found], client: str) -> list[ToldRule]:
    """One that was kept is told as the playbook now has it, unless the agent reads it in a rule file."""
    uids = [rule.choice.bullet for rule in rules if rule.choice and rule.verdict == Verdict.KEPT]
    live = list(Bullet.objects.live().filter(playbook__project=project, uid__in=uids)) if uids else []
    bullets, told = {one.uid: one.content for one in noise.not_loaded(live, client)}, []
    for rule in rules:
        if rule.choice and rule.verdict == Verdict.KEPT:
            if (uid := rule.choice.bullet) in bullets:
                told.append(ToldRule(id=rule.id, text=bullets[uid], bullet=uid))
        else:
            last_said = max(one.at for one in rule.sayings).astimezone(caller.zone)
            told.append(
                ToldRule(id=rule.id, text=f"“{rule.wording}” ({rule.sessions} sessions, last {last_said:%Y-%m-%d})")
            )
    return told
