"""Which agents a member has, and how their hooks are doing."""

from datetime import timedelta
from itertools import groupby

from django.db.models import QuerySet
from django.utils import timezone

from brain.hooks.models import HookReport
from wakeiq.accounts.access import Caller
from wakeiq.config import config
from wakeiq.errors import Refused
from wakeiq.models import Member
from wakeiq.storage import db
from wakeiq_client.shared import AgentStatus, HookStatus, agent_status

# An agent that has not reported for this long is taken to be gone.
_KEPT = timedelta(days=30)
_MOST_REPORTS = 500


def store(caller: Caller, machine: str, client: str, hooks: list[HookStatus]) -> None:
    now = timezone.now()
    with db.writing():
        for status in hooks:
            HookReport.objects.update_or_create(
                {"worked_at": status.worked_at, "failed_at": status.failed_at, "problem": status.problem}
                | {"reported_at": now},
                member_id=caller.member_id,
                machine=machine,
                client=client,
                hook=status.hook,
            )
        own = HookReport.objects.filter(member_id=caller.member_id)
        own.exclude(id__in=_recent(caller).order_by("-reported_at").values("id")[:_MOST_REPORTS]).delete()


def agents_of(caller: Caller) -> list[AgentStatus]:
    """The server's own machine is that of the first member, who set it up."""
    is_operator = caller.can_manage and not Member.objects.filter(id__lt=caller.member_id).exists()
    agents = agent_status.on_this_machine(str(config.data_dir)) if is_operator else []
    reports = _recent(caller).order_by("machine", "client", "id")
    for (machine, client), own in groupby(reports, lambda report: (report.machine, report.client)):
        hooks = [HookStatus(report.hook, report.worked_at, report.failed_at, report.problem) for report in own]
        agents.append(AgentStatus.of(client, hooks, where=machine))
    return agents


def hooks() -> str:
    """A check of `wakeiq doctor`."""
    agents = agent_status.on_this_machine(str(config.data_dir))
    if problems := [problem for agent in agents for problem in agent.problems()]:
        raise Refused(" ".join([*problems, "`wakeiq status` shows each hook."]))
    return "; ".join(agent.summary for agent in agents) or "no agent is connected; `wakeiq connect` finds them"


def _recent(caller: Caller) -> QuerySet[HookReport]:
    return HookReport.objects.filter(member_id=caller.member_id, reported_at__gt=timezone.now() - _KEPT)
