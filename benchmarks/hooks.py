"""What the hooks cost an agent: time beside bare Python's start, the text that they add, and the bridge's memory."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import time
import uuid
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.server import Server, running

_PROJECT = "shop"
_PROMPTS = 20
_AREAS = "billing search uploads login reports exports webhooks themes quotas audits".split()
# What follows each prompt, in about the shares that Claude Code's tools have in real sessions.
_CALLS = ("Read", "Read", "Read", "Grep", "Glob", "Edit", "Edit", "ls", "git status", "pytest")
_CHARS_PER_TOKEN = 4


class Timing:
    """The agent waits for `wall`. `cpu` is that process's own, and holds on a busy machine."""

    is_awaited = True

    def __init__(self, command: list[str], given: str, environment: dict[str, str]) -> None:
        began = time.perf_counter()
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
            assert process.stdin and process.stdout
            process.stdin.write(given.encode())
            process.stdin.close()
            self.printed = process.stdout.read().decode()
            usage = os.wait4(process.pid, 0)[2]
            self.wall = time.perf_counter() - began
        self.cpu = usage.ru_utime + usage.ru_stime


class Machine:
    """A home with Claude Code's settings in it, as `wakeiq connect` writes them, and a repository."""

    def __init__(self, server: Server, home: Path) -> None:
        self.home, self.repository = home, home / _PROJECT
        server.environment |= {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home)}
        # As in an installed copy, the modules are compiled once.
        server.environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(home / "compiled")}
        self.environment = server.environment
        server.command("connect", "claude-code")
        self.hooks = json.loads((home / "settings.json").read_text())["hooks"]
        subprocess.run(["git", "init", "-q", self.repository], check=True)

    def fire(self, transcript: Path, event: str, **fields: Any) -> Timing | None:
        """None if Claude Code would start no hook for it."""
        tool = fields.get("tool_name", "")
        matching = [entry["hooks"][0] for entry in self.hooks[event] if re.fullmatch(entry.get("matcher", ".*"), tool)]
        if not matching:
            return None
        (handler,) = matching
        place = {"session_id": transcript.stem, "transcript_path": str(transcript), "cwd": str(self.repository)}
        payload = json.dumps(place | {"hook_event_name": event} | fields)
        timing = Timing(shlex.split(handler["command"]), payload, self.environment)
        timing.is_awaited = not handler.get("async")
        return timing

    def write(self, transcript: Path, role: str, content: object) -> None:
        row = {"type": role, "uuid": str(uuid.uuid4()), "sessionId": transcript.stem, "cwd": str(self.repository)}
        with transcript.open("a") as file:
            said = {"timestamp": datetime.now(UTC).isoformat(), "message": {"role": role, "content": content}}
            file.write(json.dumps(row | said) + "\n")

    def answer(self, transcript: Path, text: str) -> Timing | None:
        self.write(transcript, "assistant", text)
        return self.fire(transcript, "Stop", last_assistant_message=text)


def _medians(timings: list[Timing]) -> tuple[float, float]:
    return 1000 * median(one.wall for one in timings), 1000 * median(one.cpu for one in timings)


def capturing_hook(machine: Machine, kilobytes: int, rounds: int) -> None:
    transcript = machine.home / f"{kilobytes}.jsonl"
    for _ in range(kilobytes // 10):
        machine.write(transcript, "user", [{"type": "tool_result", "tool_use_id": "", "content": "x" * 10_000}])
    bare, hooks = [], []
    for number in range(rounds):
        bare.append(Timing([sys.executable, "-P", "-c", "pass"], "", machine.environment))
        timing = machine.answer(transcript, f"Finding {number}: the export stalls when its queue is full.")
        assert timing
        hooks.append(timing)
        time.sleep(0.5)  # as between two answers, for the work in the background
    (wall, cpu), (bare_wall, bare_cpu) = _medians(hooks), _medians(bare)
    print(
        f"The capturing hook at {kilobytes:,} kB: {wall:.1f} ms, {wall / bare_wall:.2f} times bare Python's "
        f"{bare_wall:.1f} ms (by CPU time {cpu:.1f} ms, {cpu / bare_cpu:.2f} times)"
    )


def whole_session(machine: Machine) -> None:
    transcript = machine.home / "session.jsonl"
    timings: dict[str, list[Timing]] = defaultdict(list)

    def count(kind: str, timing: Timing | None) -> None:
        if timing:
            timings[kind if timing.is_awaited else f"{kind}, in the background"].append(timing)

    count("start", machine.fire(transcript, "SessionStart", source="startup"))
    for number in range(_PROMPTS):
        area = _AREAS[number % len(_AREAS)]
        prompt = f"Why do {area} retry five times?" if number % 2 else "Go on, and tidy up afterwards"
        count("prompt", machine.fire(transcript, "UserPromptSubmit", prompt=prompt))
        machine.write(transcript, "user", prompt)
        for step, call in enumerate(_CALLS):
            if call[0].isupper():
                path = machine.repository / f"src/{area}/{step % 3}.py"
                tool = {"tool_name": call, "tool_input": {"file_path": str(path)}, "tool_response": {}}
            else:
                response = {"stdout": f"== {40 + number} passed in 1.20s ==" if call == "pytest" else "src"}
                tool = {"tool_name": "Bash", "tool_input": {"command": call}, "tool_response": response}
            count("file" if call[0].isupper() else "command", machine.fire(transcript, "PostToolUse", **tool))
        count("stop", machine.answer(transcript, f"Step {number}: {area} now wait longer between their retries."))
        time.sleep(0.5)
    count("end", machine.fire(transcript, "SessionEnd", reason="other"))
    everything = [timing for own in timings.values() for timing in own]
    awaited = [timing for timing in everything if timing.is_awaited]
    added = [json.loads(one.printed)["hookSpecificOutput"]["additionalContext"] for one in everything if one.printed]
    print(
        f"A start, {_PROMPTS} prompts and {_PROMPTS * len(_CALLS)} tool calls: "
        f"the agent waits {sum(one.wall for one in awaited):.2f} s "
        f"(by CPU time {sum(one.cpu for one in awaited):.2f} s, of {sum(one.cpu for one in everything):.2f} s in all), "
        f"and gets about {sum(map(len, added)) // _CHARS_PER_TOKEN:,} tokens in {len(added)} additions"
    )
    for kind, own in timings.items():
        print("  {}: {} hooks, {:.1f} ms each (by CPU time {:.1f} ms)".format(kind, len(own), *_medians(own)))


def bridge(machine: Machine) -> None:
    entry = json.loads((machine.home / ".claude.json").read_text())["mcpServers"]["wakeiq"]
    streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([entry["command"], *entry["args"]], env=machine.environment, **streams) as process:
        assert process.stdin and process.stdout
        for number in range(20):
            print(json.dumps({"jsonrpc": "2.0", "id": number, "method": "tools/list"}), file=process.stdin)
            process.stdout.readline()
        resident = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)]))
    print(f"The bridge holds {resident / 1024:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    rounds = parser.parse_args().rounds
    with running() as server, TemporaryDirectory(ignore_cleanup_errors=True) as home:
        notes = [f"Decided that {area} retry five times, as src/{area}/0.py is throttled" for area in _AREAS]
        server.client().save_all(_PROJECT, [{"content": note} for note in notes])
        server.client().await_index(_PROJECT)
        machine = Machine(server, Path(home))
        whole_session(machine)
        capturing_hook(machine, 50, rounds)
        capturing_hook(machine, 50_000, rounds)
        bridge(machine)
        time.sleep(3)  # the last hook's background process still reads from these folders


if __name__ == "__main__":
    main()
