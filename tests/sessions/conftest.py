import itertools
import json
import uuid

import pytest

from brain.transfer import imports
from brain.transfer.items import Options, Report
from tests.doors import Agent, ago
from wakeiq.accounts.access import caller_for_member
from wakeiq.team import members, tokens

_numbers = itertools.count()


def capture(agent, *said, session="monday", project="shop", at=None, **facts):
    """The person and the agent speak in turn."""
    turns = [
        {"role": role, "text": text, "key": f"{session} {text}"[:200], "at": at}
        for role, text in zip(itertools.cycle(("person", "agent")), said)
    ]
    told = {"project": project, "session": session, "client": "claude-code", "turns": turns} | facts
    return agent.rest("POST", "/sessions/capture", **told)


def sessions(agent, **arguments):
    return agent.rest("GET", "/sessions", **arguments)["sessions"]


def said(agent, session="monday"):
    return [one["content"] for one in agent.rest("GET", f"/sessions/{session}")["contexts"]]


class Transcript:
    """As Claude Code writes it."""

    def __init__(self, path, folder="/home/dev/shop"):
        self.path, self.folder = path, str(folder)
        path.touch()

    def row(self, role, content, **more):
        row = {"type": role, "uuid": str(uuid.uuid4()), "sessionId": self.path.stem, "cwd": self.folder}
        row |= {"timestamp": ago(seconds=0), "gitBranch": "main", "message": {"role": role, "content": content}}
        return self.write(json.dumps(row | more) + "\n")

    def tool(self, name, given, output="", **result):
        call = str(uuid.uuid4())
        self.row("assistant", [{"type": "tool_use", "id": call, "name": name, "input": given}])
        return self.row("user", [{"type": "tool_result", "tool_use_id": call, "content": output, **result}])

    def write(self, text):
        with self.path.open("a") as file:
            file.write(text)
        return self


@pytest.fixture
def transcript(tmp_path):
    return Transcript(tmp_path / "monday.jsonl")


@pytest.fixture
def take_in(team):
    """Imports a path, and returns the summary followed by what was reported."""

    def run(path, **options):
        reported = []
        report = Report(on_skip=reported.append, on_notice=reported.append)
        imports.run(team.caller, path, Options(team.caller.zone, **options), report)
        return "\n".join([report.summary(options.get("dry_run", False)), *reported])

    return run


@pytest.fixture
def colleague(team):
    member = members.add(team.member.workspace, f"colleague-{next(_numbers)}", "editor")
    return Agent(team.port, tokens.create_token(caller_for_member(member), tokens.NewToken(name="theirs")))
