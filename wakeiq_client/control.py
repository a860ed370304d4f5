"""`wakeiq status` and `wakeiq stop`."""

import argparse
import os
import signal
import sys

from wakeiq_client import agent_status, local, processes
from wakeiq_client.agent_status import AgentStatus, HookStatus, shown
from wakeiq_client.connection import of_the_agents

_STOP_SECONDS = 30


def status(arguments: list[str]) -> None:
    description = "Show the server, each agent's hooks, and what they did. Exits with 0 if the server runs."
    argparse.ArgumentParser("wakeiq status", description=description).parse_args(arguments)
    folder = local.data_dir()
    is_running = _show_own_server(folder) if local.has_server() else _show_server_elsewhere()
    agents = agent_status.on_this_machine(folder)
    for agent in agents:
        print("", *_agent_lines(agent), sep="\n")
    if not agents:
        print("\nNo agent is connected. `wakeiq connect` finds those that are installed.")
    _show_contribution()
    sys.exit(0 if is_running else 1)


def _show_own_server(folder: str) -> bool:
    servers = processes.running(folder)
    for server in servers:
        print(f"WakeIQ is running at {server.url} as process {server.pid}. Its data is in {folder}")
    if not servers:
        print(f"WakeIQ is not running. Its data is in {folder}", file=sys.stderr, flush=True)
    return bool(servers)


def _show_server_elsewhere() -> bool:
    connection = of_the_agents()
    if connection.is_ours:
        local.require_server()
    if is_up := connection.is_up():
        print(connection.mismatch() or f"WakeIQ is running at {connection.url}.")
    else:
        print(f"WakeIQ cannot be reached at {connection.url}.", file=sys.stderr, flush=True)
    return is_up


def _show_contribution() -> None:
    connection = of_the_agents()
    if not connection.token or not connection.is_up():
        return
    try:
        lines = connection.call("GET /stats/contribution", {})["lines"] or ["Your agents were told nothing."]
    except OSError as error:
        lines = [f"It cannot be counted: {error}"]
    print("\nWhat WakeIQ did for you in 7 days", *(f"  {line}" for line in lines), sep="\n")


def _agent_lines(agent: AgentStatus) -> list[str]:
    lines = [f"{agent.title}, with {agent.where}" if agent.where else agent.title]
    if not agent.hooks:
        return [*lines, f"  {agent.problem or 'It has no hooks.'}"]
    if note := agent.problem or agent.advice:
        return [*lines, f"  {note}"]
    return lines + [f"  {hook.title:<18}{_hook_line(hook)}" for hook in agent.hooks]


def _hook_line(hook: HookStatus) -> str:
    parts = []
    if hook.worked_at:
        parts.append(f"worked {shown(hook.worked_at)}")
    if hook.failed_at:
        parts.append(f"{'FAILED' if hook.is_failing else 'last failed'} {shown(hook.failed_at)}: {hook.problem}")
    return "; ".join(parts) or "nothing to do yet"


def stop(arguments: list[str]) -> None:
    argparse.ArgumentParser("wakeiq stop", description="Stop the local server.").parse_args(arguments)
    servers = processes.running(local.data_dir())
    for server in servers:
        os.kill(server.pid, signal.SIGTERM)
    for server in servers:
        if not server.ends_within(_STOP_SECONDS):
            sys.exit(f"Process {server.pid} is still finishing its work.")
    print("Stopped." if servers else "WakeIQ is not running.")
