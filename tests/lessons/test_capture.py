"""Failed commands arrive from hooks and imports, as far as the person has agreed."""

import json
import shutil

import pytest

from tests.client.conftest import remote as remote
from tests.client.conftest import repository as repository
from tests.client.hooks import Hooks
from tests.doors import eventually, git
from tests.lessons.conftest import MISSING_SCRIPT, lessons
from tests.sessions.conftest import Transcript
from wakeiq_client.failures import permission

ADVICE = "Instead, `npm run verify` worked."
PROJECT = "acme/api"


def make_the_mistake(transcript, command="npm run check"):
    transcript.row("user", f"Tidy the {transcript.path.stem}")
    transcript.tool("Bash", {"command": command}, f"Exit code 1\n{MISSING_SCRIPT}", is_error=True)
    return transcript.tool("Bash", {"command": command.replace("check", "verify")}, "ok")


def live(wakeiq, repository, name, client=None, **more):
    """A session that makes the mistake. Returns the briefing of the one after it."""
    hooks, transcript = Hooks(wakeiq, repository, client, name), Transcript(wakeiq.folder / f"{name}.jsonl", repository)
    hooks.prompt("Tidy it", transcript_path=str(transcript.path))
    make_the_mistake(transcript, **more)
    return Hooks(wakeiq, repository, client, f"after {name}").start()


def fixes_in(agent):
    return [one["sessions"] for one in lessons(agent, "fix", PROJECT)]


def test_live_sessions_teach_the_next_briefing_and_the_next_error(install, remote, repository):
    wakeiq = install()
    assert permission.NOTICE in wakeiq.run("connect", "claude-code", *remote)
    assert ADVICE not in live(wakeiq, repository, "footer", "claude-code")
    assert ADVICE in live(wakeiq, repository, "header", "claude-code")
    later = Hooks(wakeiq, repository, "claude-code", "later")
    assert ADVICE in later.command("npm run check 2>&1 | tail -3", MISSING_SCRIPT)
    assert later.failed_command("npm run check", MISSING_SCRIPT) == ""


def test_an_agent_without_a_transcript_teaches_by_its_events(install, remote, repository, agent):
    wakeiq = install()
    wakeiq.run("connect", "opencode", *remote)
    hooks, about = Hooks(wakeiq, repository, "opencode"), {"session_id": "s1", "cwd": str(repository)}
    hooks.send(about | {"hook_event_name": "UserPromptSubmit", "prompt": "Tidy the footer"})
    for command, output, status in (("npm run check", MISSING_SCRIPT, 1), ("npm run verify", "ok", 0)):
        ran = {"tool_name": "bash", "tool_input": {"command": command}, "output": output, "exit_status": status}
        hooks.send(about | {"hook_event_name": "PostToolUse"} | ran)
    hooks.send(about | {"hook_event_name": "SessionStart", "session_id": "s2"})
    assert eventually(lambda: fixes_in(agent)) == [1]


def test_no_errors_holds_until_it_is_taken_back(install, remote, repository, agent):
    wakeiq = install()
    assert permission.NOTICE not in wakeiq.run("connect", "claude-code", *remote, "--no-errors")
    wakeiq.run("connect", "claude-code")
    live(wakeiq, repository, "footer", "claude-code")
    assert fixes_in(agent) == []
    wakeiq.run("connect", "claude-code", "--capture-errors")
    live(wakeiq, repository, "header", "claude-code")
    assert fixes_in(agent) == [1]


def test_an_upgrade_turns_nothing_on(install, remote, repository, agent):
    wakeiq = install()
    wakeiq.run("connect", "claude-code", *remote)
    profile = wakeiq.data_dir / "clients/claude-code.json"
    profile.write_text(json.dumps({k: v for k, v in json.loads(profile.read_text()).items() if k != permission.SINCE}))
    live(wakeiq, repository, "footer", "claude-code")
    assert fixes_in(agent) == []
    wakeiq.run("import", wakeiq.folder / "footer.jsonl")
    live(wakeiq, repository, "header", "claude-code")
    assert fixes_in(agent) == [1]


def test_a_new_data_folder_keeps_them_but_not_for_another_machine(install):
    wakeiq = install(first_run=True)
    wakeiq.run("token", "list")
    assert permission.since(str(wakeiq.data_dir), {}, is_near=True) == 0
    assert permission.since(str(wakeiq.data_dir), {}, is_near=False) is None


def test_no_credential_is_written_down_by_the_hook(install, remote, repository, agent):
    wakeiq, secret = install(), "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    wakeiq.run("connect", "claude-code", *remote)
    live(wakeiq, repository, "footer", "claude-code", command=f"npm run check --token {secret}")
    assert secret.encode() not in b"".join(path.read_bytes() for path in wakeiq.data_dir.rglob("*") if path.is_file())
    live(wakeiq, repository, "header", "claude-code", command=f"npm run check --token {secret}")
    assert "--token '[masked]'" in lessons(agent, project=PROJECT)[0]["text"]


@pytest.fixture
def past(tmp_path, repository):
    (folder := tmp_path / "past").mkdir()
    for name in ("footer", "header"):
        make_the_mistake(Transcript(folder / f"{name}.jsonl", repository))
    return folder


def test_importing_again_adds_the_lessons_and_says_so(install, past, repository):
    wakeiq = install()
    assert "Learned" not in wakeiq.run("import", past, "--no-errors")
    assert "0 of 0 lessons" in wakeiq.run("lessons", "list", cwd=repository)
    printed = wakeiq.run("import", past)
    assert f"Learned in `{PROJECT}`: 1 pitfall for the briefing and 1 fix." in printed
    assert ADVICE in printed
    wakeiq.run("import", past, "--project", PROJECT)
    assert wakeiq.sql("SELECT count(*) FROM brain_failure") == [(2,)]


def test_past_sessions_teach_a_server_elsewhere(install, remote, past, agent):
    wakeiq = install()
    shutil.copytree(past, wakeiq.home / ".claude/projects/-api")
    wakeiq.run("connect", "claude-code", *remote)
    wakeiq.run("import", "--sessions", "--no-errors")
    assert fixes_in(agent) == []
    assert f"{remote[1]}/playbooks" in wakeiq.run("import", "--sessions")
    assert fixes_in(agent) == [2]


def test_an_import_keeps_to_what_was_declined(install, past, repository):
    wakeiq = install()
    wakeiq.run("connect", "claude-code", "--no-errors")
    wakeiq.run("import", past)
    wakeiq.run("connect", "claude-code", "--capture-errors")
    git(repository, "config", "wakeiq.capture", "false")
    wakeiq.run("import", past)
    assert wakeiq.sql("SELECT count(*) FROM brain_failure UNION SELECT count(*) FROM brain_pass") == [(0,)]


def test_a_rejected_call_is_never_got_round(install, tmp_path, repository):
    transcript = Transcript(tmp_path / "s.jsonl", repository).row("user", "Tidy the footer")
    transcript.tool("Bash", {"command": "npm run check"}, f"Exit code 1\n{MISSING_SCRIPT}", is_error=True)
    transcript.tool("Bash", {"command": "npm run verify"}, "The user doesn't want to proceed with this.", is_error=True)
    transcript.tool("Bash", {"command": "npm run verify --silent"}, "ok")
    wakeiq = install()
    wakeiq.run("import", transcript.path)
    assert wakeiq.sql("SELECT command, fix FROM brain_failure") == [("npm run check", "")]


def test_a_lesson_is_settled_from_the_shell(install, past, repository):
    wakeiq = install()
    wakeiq.run("import", past)
    lesson = wakeiq.run("lessons", "list", cwd=repository).split()[0]
    assert f"wakeiq lessons undo {lesson}" in wakeiq.run("lessons", "dismiss", lesson, cwd=repository)
    wakeiq.run("lessons", "undo", lesson, "--project", PROJECT)
    wakeiq.run("lessons", "keep", lesson, "--text", "Use verify", "--project", PROJECT)
    assert f"{lesson}  in the briefing, kept\n  Use verify\n" in wakeiq.run("lessons", "list", "--project", PROJECT)
    assert "has no lesson" in wakeiq.run("lessons", "keep", "pit_0", "--project", PROJECT, succeeds=False)
