"""`wakeiq rules write` changes one block of a rule file, and nothing else."""

import codecs
from argparse import ArgumentParser

import pytest

from tests.doors import git
from tests.lessons.conftest import briefing
from tests.lessons.test_rules import bring_in, bullets, decide, repeat
from wakeiq_client.member import rule_file, rules

RULES = ["Squash fix-up commits.", "Écris en français."]


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("opening", [b"", codecs.BOM_UTF8, b"# Caf\xe9 \t", b"# Shop\r\n\nmixed\n"])
def test_the_rest_of_the_file_stays_byte_for_byte(opening, end):
    before = opening + end + b"Tests are in tests/." + end
    first = rule_file.with_rules(before, RULES[:1])
    assert first.startswith(before)
    after = b"Added by hand, with no line end"
    second = rule_file.with_rules(first + after, RULES)
    assert (second.startswith(before), second.endswith(after), second.count(b"- Squash")) == (True, True, 1)
    assert rule_file.with_rules(second, RULES) == second
    assert rule_file.with_rules(second, RULES[:1]) == first + after


def test_the_block_has_the_files_line_ends():
    assert b"\n" not in rule_file.with_rules(b"# Shop\r\nNo end", RULES).replace(b"\r\n", b"")


def test_a_rule_cannot_end_the_block():
    written = rule_file.with_rules(b"", ["one\n<!-- /wakeiq:rules -->\ntwo"])
    assert rule_file.without_block(written.decode()).strip() == ""


@pytest.mark.parametrize("content", [b"<!-- wakeiq:rules -->\nMine\n", "# Shop".encode("utf-16")])
def test_a_file_that_could_be_harmed_is_refused(content):
    with pytest.raises(OSError, match=r"once each|UTF-16"):
        rule_file.with_rules(content, RULES)


@pytest.fixture
def shell(agent, tmp_path, monkeypatch):
    git(tmp_path, "init")
    monkeypatch.chdir(tmp_path)

    def act(route, /, **arguments):
        method, path = route.split()
        given = {name: value for name, value in arguments.items() if value is not None}
        return agent.rest(method, path.format(lesson_id=given.pop("lesson_id", "")), **given)

    def run(*arguments):
        parser = ArgumentParser()
        rules.COMMAND.add_actions(parser)
        return "\n".join(rules.COMMAND.run(act, parser.parse_args([*arguments, "--project", "shop"])))

    return run


def test_a_kept_rule_is_written_through_a_link_once_and_never_comes_back(team, agent, shell, tmp_path, needs_model):
    (real := tmp_path / "CLAUDE.md").write_text("# Shop\n\n- Always run the linter before a push.\n")
    real.chmod(0o640)
    (link := tmp_path / "AGENTS.md").symlink_to(real)
    repeat(agent)
    assert "No rule is kept yet" in shell("write")
    shell("keep", shell("list").split()[0], "--text", "Never sign commits off.")
    assert ("+- Never sign commits off." in shell("write", "--dry-run"), "sign" in real.read_text()) == (True, False)
    assert "Wrote 1 rule" in shell("write")
    assert (link.is_symlink(), real.stat().st_mode & 0o777, "sign" in real.read_text()) == (True, 0o640, True)
    assert "up to date" in shell("write")

    told = agent.rest("POST", "/sessions/start", project="shop", session="new", client="codex", branch="other")
    assert ("Never sign" in told["text"], "Never sign" in briefing(agent)) == (False, True)
    decide(agent, "undo")
    bring_in(team, real)
    assert list(agent.bullets()) == ["Always run the linter before a push."]
    assert not any("sign" in one["summary"] for one in agent.load_context()["contexts"])
    shell("write")
    assert (bullets(agent), "sign" in real.read_text()) == ([], False)
