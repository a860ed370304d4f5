import pytest

from tests.doors import commit, git
from tests.transfer.reading import cards


def test_a_rule_may_move_to_another_file_or_come_back(agent, bring, folder):
    rule, other = "- Never push to main\n", "- Be brief\n"
    for claude, agents, is_live in ((rule, other, True), (other, rule, True), (other, other, False), (rule, "", True)):
        bring(folder({"CLAUDE.md": claude, "AGENTS.md": agents}))
        assert ("Never push to main" in agent.bullets()) == ("Never push to main" in cards(agent)) == is_live


def test_rules_that_a_file_has_dropped_are_withdrawn(agent, bring, folder):
    first = "## Style\n- Use npm\n- Use tabs\n"
    root = folder({"CLAUDE.md": first, ".claude/rules/tests.md": "## Tests\n- Run them"})
    bring(root)
    agent.add("Learned here")
    folder({"CLAUDE.md": "## Code style\n- Use pnpm\n- Use tabs\n"})
    assert [bring(root / "CLAUDE.md", dry_run=dry).withdrawn for dry in (True, False, False)] == [2, 2, 0]
    assert set(agent.bullets()) == {"Use pnpm", "Use tabs", "Run them", "Learned here"}
    assert {summary.split(":")[0] for summary in cards(agent)} == {"Code style", "Tests"}
    bring(folder({"CLAUDE.md": first}))
    assert {summary.split(":")[0] for summary in cards(agent)} == {"Style", "Tests"}


@pytest.mark.parametrize(
    ("text", "bullets"),
    [
        ("Always:\n- Rebase\n\nNever:\n- Force-push", ["Always: Rebase", "Never: Force-push"]),
        ("History is shared. **Do not:**\n\n1. Amend\n2) Squash", ["Do not: Amend", "Do not: Squash"]),
        ("Never do any of the following.\n\n- Force-push", ["Never do any of the following: Force-push"]),
        ("## Don'ts\n### Git\n- Force-push\n- Never amend", ["Don'ts: Force-push", "Never amend"]),
        ("Never:\n- Amend\n\nAlso:\n- Squash", ["Never: Amend", "Never: Squash"]),
        ("Never do these. They break the build.\n- Amend", ["Never do these: Amend"]),
        ("Avoid magic. For example:\n- Metaclasses", ["Avoid magic. For example: Metaclasses"]),
        ("## Out of scope\n- Add a mobile app", ["Out of scope: Add a mobile app"]),
        ("## Do's and don'ts\n- Rebase first", ["Rebase first"]),
        ("Never:\n- Amend\n```\n- code\n```\n- Squash", ["Never: Amend", "Never: Squash"]),
        ("- Never:\n  - Amend\n  - Squash", ["Never:\n- Amend\n- Squash"]),
        ("History is shared by the whole team.\n\n- Rebase first", ["Rebase first"]),
        ("-\u00a0Use tabs\n•\tBe brief\n\u200b-\u3000Run tests", ["Use tabs", "Be brief", "Run tests"]),
        ("<rules>\n- Use tabs\n\n</rules>\n<!--\n- Use spaces\n-->", ["Use tabs"]),
        ("## API\n- Endpoints: /cart, /pay\n- Owner: payments\n- Errors: always JSON", ["Errors: always JSON"]),
        ("## Style\n- Indentation: two spaces\n- Endpoints: /cart", ["Indentation: two spaces"]),
        ("## Stack\n- Django 5 on PostgreSQL\n- Use uv for packages", ["Use uv for packages"]),
        ("## Commands\n- `make test`: run the tests\n- [ ] Write more", []),
        ("## Build\n- The bundle is ESM\n- Emits types\n- `a.js` is a shim\n- Lint first", ["Lint first"]),
        ("## API\n- Store: Redis\n- If it is new, store it once", ["If it is new, store it once"]),
        ("## Tests\n- Toujours tester avant de pousser", ["Toujours tester avant de pousser"]),
        ("## Tests\n- Jeder Fehler bekommt einen Test", ["Jeder Fehler bekommt einen Test"]),
    ],
)
def test_which_items_are_rules_and_how_they_read(bring, agent, text, bullets):
    agent.add("Learned here")
    bring("CLAUDE.md", text)
    assert list(agent.bullets()) == ["Learned here", *bullets]


def test_the_header_that_init_writes_is_no_memory(agent, bring):
    header = "This file provides guidance to Claude Code (claude.ai/code) when working with code in this repository."
    bring("CLAUDE.md", f"# CLAUDE.md\n\n{header}\n\n@AGENTS.md\n\n## Git\n\nRebase.")
    assert list(cards(agent)) == ["Git: Rebase."]


def test_a_page_about_agents_is_no_rule_file(bring, folder):
    assert bring(folder({"docs/agents.md": "# Agents\n- Use one for each task"})).added == {"context": 1}


def test_a_copy_of_a_rule_file_adds_nothing(agent, bring, folder):
    report = bring(folder(dict.fromkeys(["AGENTS.md", "CLAUDE.md"], "## Git\n- Rebase first")))
    assert report.added == {"context": 1, "bullet": 1}


def test_the_rules_of_a_deleted_file_are_withdrawn(agent, bring, folder):
    bring(folder({"CLAUDE.md": "- Use npm", "AGENTS.md": "- Be brief"}))
    assert bring(folder({"CLAUDE.md": None})).withdrawn == 2
    assert (list(agent.bullets()), list(cards(agent))) == (["Be brief"], ["Be brief"])


def test_a_rule_that_has_moved_is_withdrawn_by_its_new_file(agent, bring, folder):
    bring(folder({"CLAUDE.md": "- Use npm"}))
    bring(folder({"CLAUDE.md": None, "AGENTS.md": "- Use npm\n- Be brief"}))
    bring(folder({"AGENTS.md": "- Be brief"}) / "AGENTS.md")
    assert list(agent.bullets()) == ["Be brief"]


def test_a_section_put_before_its_namesakes_loses_none(agent, bring, folder):
    bring(folder({"CLAUDE.md": "## A\nx\n## A\ny"}))
    bring(folder({"CLAUDE.md": "## A\nz\n## A\nx\n## A\ny"}))
    assert set(cards(agent)) == {"A x", "A y", "A z"}


def only_bullet(agent):
    (bullet,) = agent.ace_get_playbook(context_id="shop")["bullets"]
    return bullet["id"]


def test_a_rule_that_gains_its_lead_in_keeps_its_votes(agent, bring):
    bring("CLAUDE.md", "- Run the linter")
    agent.edit({"operation": "VOTE", "bullet_id": only_bullet(agent), "vote": "helpful"})
    bring("CLAUDE.md", "Before you push:\n- Run the linter")
    assert agent.bullets() == {"Before you push: Run the linter": (1, 0)}


@pytest.mark.parametrize("later", ["- Use npm", "Nothing"])
def test_a_rule_that_was_reworded_here_stays_so(agent, bring, later):
    bring("CLAUDE.md", "- Use npm")
    agent.edit({"operation": "UPDATE", "bullet_id": only_bullet(agent), "updates": {"content": "Use npm 10"}})
    bring("CLAUDE.md", later)
    assert list(agent.bullets()) == ["Use npm 10"]


def test_a_section_that_was_reworded_here_is_not_withdrawn(agent, bring):
    bring("CLAUDE.md", "## Git\nRebase.")
    agent.update_context(snapshot_id=agent.load()[0], content="Rebase, then push.")
    assert (bring("CLAUDE.md", "## Tests\nRun them.").withdrawn, len(agent.load())) == (0, 2)


def test_a_rule_that_was_deleted_here_stays_deleted(agent, bring):
    bring("CLAUDE.md", "- Use npm")
    agent.edit({"operation": "DELETE", "bullet_id": only_bullet(agent)})
    assert (bring("CLAUDE.md", "Always:\n- Use npm").deleted_here, agent.bullets()) == (1, {})


def test_a_rule_that_was_erased_here_stays_erased(agent, bring):
    bring("CLAUDE.md", "- Use npm")
    uid = only_bullet(agent)
    agent.edit({"operation": "DELETE", "bullet_id": uid})
    agent.rest("DELETE", "/playbook/bullet", context_id="shop", bullet_id=uid)
    assert (bring("CLAUDE.md", "- Use npm").erased, agent.bullets()) == (1, {})


def test_a_withdrawal_that_was_undone_stays_undone(agent, bring):
    bring("CLAUDE.md", "- Use npm")
    bring("CLAUDE.md", "Nothing")
    agent.rest("POST", "/playbook/undo", context_id="shop", number=2)
    bring("CLAUDE.md", "Nothing")
    assert list(agent.bullets()) == ["Use npm"]


def test_a_section_dates_from_when_its_own_lines_changed(agent, bring, tmp_path):
    def commit_on(day, runner):
        rules = f"## Style\n\nIndent with tabs:\n```\ntabs\n```\n\n## Tests\n\nRun them with:\n```\n{runner}\n```\n"
        commit(tmp_path, "Tend the rules", {"AGENTS.md": rules})
        git(tmp_path, "commit", "--amend", "--no-edit", f"--date={day}T12:00:00Z")

    def days():
        bring(tmp_path / "AGENTS.md")
        return [(one["summary"][:5], one["timestamp"][:10]) for one in agent.load_context()["contexts"]]

    commit_on("2025-01-10", "mocha")
    commit_on("2025-06-10", "jest")
    assert days() == [("Tests", "2025-06-10"), ("Style", "2025-01-10")]
    commit_on("2025-11-10", "vitest")
    assert days() == [("Tests", "2025-11-10"), ("Style", "2025-01-10")]
    assert len(agent.search("run them", since="2025-10-01")) == 1
