"""How each connected agent's hooks are doing, for `wakeiq status`, `wakeiq doctor` and the dashboard."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from wakeiq_client import adapters, events, health
from wakeiq_client.connection import profiles

HOOK_TITLES = {
    events.START: "Session start",
    events.PROMPT: "Prompt",
    events.TOOL: "Command or file",
    events.STOP: "Conversation",
    events.COMPACTION: "Compaction",
    health.READING: "Reading an event",
}
# A rare hook may not get another try for weeks.
_FAILING_FOR = timedelta(days=1)


@dataclass(frozen=True)
class HookStatus:
    hook: str
    worked_at: datetime | None = None
    failed_at: datetime | None = None
    problem: str = ""

    @property
    def title(self) -> str:
        return HOOK_TITLES.get(self.hook, self.hook)

    @property
    def is_failing(self) -> bool:
        if not self.failed_at or (self.worked_at and self.worked_at > self.failed_at):
            return False
        return datetime.now(UTC) - self.failed_at < _FAILING_FOR


@dataclass(frozen=True)
class AgentStatus:
    client: str
    hooks: list[HookStatus]
    where: str = ""  # the server that it calls, or the machine that it runs on, if that is another one
    problem: str = ""  # why its hooks cannot run at all

    @classmethod
    def of(cls, client: str, recorded: list[HookStatus], where: str = "", problem: str = "") -> "AgentStatus":
        """Adds the agent's hooks that have no record yet, but for the one that may have been declined."""
        adapter = adapters.BY_NAME.get(client)
        kinds = adapter.events.values() if adapter else ()
        hooks = {kind: HookStatus(kind) for kind in kinds if kind != events.STOP}
        hooks |= {status.hook: status for status in recorded}
        in_order = [hooks.pop(kind) for kind in HOOK_TITLES if kind in hooks]
        return cls(client, [*in_order, *hooks.values()], where, problem)

    @property
    def title(self) -> str:
        return adapters.BY_NAME[self.client].title if self.client in adapters.BY_NAME else self.client

    @property
    def advice(self) -> str:
        """For an agent whose hooks have never run."""
        if self.problem or not self.hooks or any(hook.worked_at or hook.failed_at for hook in self.hooks):
            return ""
        adapter = adapters.BY_NAME[self.client]
        return f"No hook has run yet. Restart it, and begin a session. {adapter.after_connecting}".rstrip()

    @property
    def summary(self) -> str:
        worked = [f"{hook.title.lower()} {shown(hook.worked_at)}" for hook in self.hooks if hook.worked_at]
        if worked:
            return f"{self.title} last worked: {', '.join(worked)}"
        return f"{self.title} has run no hook yet" if self.hooks else f"{self.title} has no hooks"

    def problems(self) -> list[str]:
        if self.problem:
            return [f"{self.title}: {self.problem}"]
        return [f"{self.title}, {hook.title.lower()}: {hook.problem}" for hook in self.hooks if hook.is_failing]


def on_this_machine(data_folder: str) -> list[AgentStatus]:
    connected, agents = profiles(data_folder), []
    for client in dict.fromkeys([*adapters.BY_NAME, *connected]):
        recorded = [
            HookStatus(hook, _time(stored.get("worked_at")), _time(stored.get("failed_at")), stored.get("problem", ""))
            for hook, stored in health.records(data_folder, client).items()
        ]
        profile = connected.get(client, {})
        problem = _disk_problem(data_folder, client) or _setup_problem(client, profile)
        if recorded or problem or (client in connected and client in adapters.BY_NAME):
            agents.append(AgentStatus.of(client, recorded, profile.get("url", ""), problem))
    return agents


def shown(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M %Z}"


def _time(seconds: float | None) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


def _disk_problem(data_folder: str, client: str) -> str:
    if not (since := _time(health.unwritable_since(data_folder, client))):
        return ""
    return (
        f"Its hooks FAILED to write to {data_folder} from {shown(since)} on. The disk may be full. "
        "Once there is room, its next session brings in the transcripts that were missed."
    )


def _setup_problem(client: str, profile: dict) -> str:
    python, hooks_file = profile.get("python"), profile.get("hooks_file")
    again = f"wakeiq connect {client}"
    if url := profile.get("url"):
        again += f" --url {url} --token TOKEN"
    if python and not os.path.exists(python):
        return f"It runs WakeIQ with {python}, which is gone. Run `{again}`."
    if hooks_file and not (os.path.isfile(hooks_file) and b"--client" in Path(hooks_file).read_bytes()):
        return f"Its hooks are no longer in {hooks_file}. Run `{again}`."
    return ""
