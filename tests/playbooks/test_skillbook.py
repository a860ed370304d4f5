"""The `skillbook` export, read by the real ace-framework."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.doors import missing

RELEASE = "ace-framework==0.13.0"


@pytest.fixture(scope="module")
def ace(pytestconfig):
    """Runs code on `book`, its Skillbook of a text, and returns what that prints.

    Its skillbook needs none of its heavy dependencies, nor the Python 3.12 that it asks for, so it is installed alone.
    """
    folder = pytestconfig.cache.mkdir(RELEASE)
    if not (folder / "ace").exists():
        uv = os.environ.get("UV") or shutil.which("uv") or missing("uv is not installed")
        where = ["--python", sys.executable, "--python-version", "3.12", "--target", folder]
        installed = subprocess.run([uv, "pip", "install", "--no-deps", *where, RELEASE], capture_output=True, text=True)
        if installed.returncode:
            missing(f"{RELEASE} could not be installed: {installed.stderr}")

    def run(text, code):
        script = f"import sys; from ace import Skillbook; book = Skillbook.loads(sys.stdin.read()); {code}"
        done = subprocess.run([sys.executable, "-c", script], input=text, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def export(agent, playbook="shop", form="skillbook"):
    return agent.ace_export_playbook(context_id=playbook, format=form)["text"]


def test_its_prompt_has_every_bullet(agent, ace):
    agent.add({"content": "Try a migration on a copy", "section": "Database Rules"}, "Be brief")
    prompt = ace(export(agent), "print(book.as_prompt())")
    assert "Issue: Database Rules\n  Insight: Try a migration on a copy" in prompt
    assert "Insight: Be brief" in prompt


def test_a_playbook_comes_back_from_it_whole(agent, ace):
    agent.add({"content": "Page: through\n  results", "section": "HARD Rules", "helpful_count": 2, "harmful_count": 1})
    agent.rest("POST", "/playbook/import", context_id="copy", text=ace(export(agent), "print(book.dumps())"))
    assert export(agent, "copy", "ace") == export(agent, form="ace")


def test_its_own_skills_come_back_from_us_whole(agent, ace):
    add = "book.add_skill('harness', 'Tests: slow', insight='Run them in parallel', keywords=['ci'])"
    theirs = ace('{"schema_version": "2"}', f"{add}; print(book.dumps())")
    agent.rest("POST", "/playbook/import", context_id="shop", text=theirs)
    assert json.loads(ace(export(agent), "print(book.dumps())")) == json.loads(theirs)


def test_a_skill_that_it_adds_replaces_none_of_ours(agent, ace):
    agent.add({"id": "context-00002", "content": "Be brief"})
    assert ace(export(agent), "book.add_skill('context', 'a', insight='b'); print(len(book.skills()))") == "2\n"
