"""What the hooks tell the server about files."""

import pytest

from tests.doors import commit, git


@pytest.fixture
def sent(hooks, receiver):
    """Stands in for the server, and gives the lists of files that it has been sent."""
    receiver.respond = lambda path, body: (200, {"text": "", "given": []})
    hooks.wakeiq.environment["WAKEIQ_URL"] = f"http://127.0.0.1:{receiver.start().port}"
    return lambda: [body["files"] for body in receiver.bodies if body.get("files")]


def read(hooks, path, **fields):
    return hooks.fire("PostToolUse", tool_name="Read", tool_input={"file_path": str(hooks.folder / path)}, **fields)


def test_a_file_is_asked_about_once_by_each_agent(hooks, sent):
    read(hooks, "src/app.js")
    read(hooks, "src/../src/app.js")
    read(hooks, "src/app.js", agent_id="helper")
    assert sent() == [["src/app.js"], ["src/app.js"]]


def test_a_compaction_makes_it_new_again(hooks, sent):
    read(hooks, "src/app.js")
    hooks.start("compact")
    read(hooks, "src/app.js")
    assert len(sent()) == 2


def test_a_file_that_a_command_shows_counts_as_read(hooks, sent):
    hooks.command("sed -n 1,20p src/app.js", "")
    assert sent() == [["src/app.js"]]


def test_a_file_outside_the_repository_is_not_named(hooks, sent):
    read(hooks, "../checkout-notes/diary.md")
    assert sent() == []


def test_a_start_names_what_has_changed_on_the_branch_and_in_the_working_tree(hooks, sent, repository, receiver):
    git(repository, "switch", "-c", "undo")
    commit(repository, "Add undo", {"src/undo.js": "export {}"})
    (repository / "src/app.js").write_text("import './undo.js'")
    hooks.start()
    assert (sent(), receiver.bodies[0]["branch"]) == ([["src/app.js", "src/undo.js"]], "undo")


def test_files_that_are_read_at_once_are_both_remembered(hooks, sent, receiver):
    def respond(path, body):
        if body["files"] == ["src/app.js"]:  # the other's hook begins and ends while this one waits
            read(hooks, ".nvmrc")
        return 200, {"text": "", "given": []}

    receiver.respond = respond
    read(hooks, "src/app.js")
    read(hooks, ".nvmrc")
    assert sent() == [["src/app.js"], [".nvmrc"]]
