"""What reaches the queue as a contradiction, and what does not. None of it needs the embedding model."""

import pytest

from brain.transfer import imports
from brain.transfer.items import Options, Report
from contexts.graph import conflicts
from contexts.models import Context
from tests import forms
from tests.doors import ago
from tests.review.conftest import settle, waiting


def note(text):
    return Context(content=text, origin="saved", source="agent")


def section(path, text):
    return Context(content=text, origin="document" if "adr/" in path else "rules", files=[path])


def timeouts(agent, *values):
    for seconds in values:
        agent.save(f"The worker timeout is {seconds} seconds.")
        agent.indexed()


@pytest.mark.parametrize(
    ("form", "earlier", "later"),
    [
        ("The backup runs every {} at dawn.", "Monday", "Friday"),
        ("Use {}.", "Poetry", "uv"),
        ("We deploy to {}", "Heroku", "Google Cloud"),
        ("Hotfixes are merged into the {} branch first.", "release", "develop"),
        ("{} is our package manager.", "npm", "Bun"),
        ("Logs are kept for {}.", "30 days", "one year"),
        ("Run the migrations {} the deploy.", "before", "after"),
        ("Feature flags are {} by default.", "on", "off"),
        ("Telemetry is {} in production.", "enabled", "disabled"),
        ("{} squash commits on merge.", "Always", "Don't"),
        ("The API is rate limited. {}", "The limit is 100 calls a minute.", "The limit is 500 calls a minute now."),
        ("{}", "The upload limit is 10 MB.", "We raised the upload limit to 25 MB for the launch."),
        ("Link to {}, not to local files.", "docs.example.com", "example.org/docs"),
        ("Die Datenbank wird jeden {} gesichert.", "Sonntag", "Mittwoch"),
        ("超时时间是{}秒。", "30", "60"),
    ],
)
def test_notes_that_differ_in_one_value_disagree(form, earlier, later):
    assert conflicts.between(note(form.format(earlier)), note(form.format(later)))


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("The frontend is written in TypeScript.", "The backend is written in TypeScript."),
        ("The staging port is 8001.", "The production port is 8002."),
        ("Use Redis for sessions.", "Use Redis for locks."),
        ("Never commit secrets.", "Never commit binaries."),
        ("Released build 12 to the store.", "Released build 13 to the store."),
        ("The nightly build took 12 minutes.", "The nightly build took 14 minutes."),
        ("Tests live in the spec folder.", "Tests live in the spec directory."),
        ("We run on Node.", "We run on Node 20."),
        ("Is the timeout 30 seconds?", "Is the timeout 60 seconds?"),
        ("The cache holds 500 entries.", "The cache keeps answers for 5 seconds."),
    ],
)
def test_notes_that_can_both_hold_do_not(earlier, later):
    assert conflicts.between(note(earlier), note(later), likeness=2) == ""


@pytest.mark.parametrize(
    ("earlier", "later", "reason"),
    [
        ("Never rebase shared branches, others build on them.", "Rebasing a shared branch is fine.", "forbids"),
        ("Sessions are stored in Redis", "Sessions now live in Postgres; Redis was removed", "a change"),
    ],
)
def test_weaker_signs_count_between_notes_on_one_subject(earlier, later, reason):
    assert reason in conflicts.between(note(earlier), note(later), likeness=2)
    assert conflicts.between(note(earlier), note(later), likeness=0) == ""


RECORD = "Decision\n\nThe team signed this record on %s.\n\n" + "It has its reasons. " * 20
MOCHA, JEST = "Tests\n\nRun the tests with Mocha.", "Tests\n\nRun the tests with Jest."


@pytest.mark.parametrize(
    ("earlier", "later", "disagree"),
    [
        (("AGENTS.md", MOCHA), ("CLAUDE.md", JEST), True),
        (("AGENTS.md", MOCHA), (".cursor/rules/tests.mdc", JEST), True),
        (("api/AGENTS.md", MOCHA), ("web/AGENTS.md", JEST), False),
        (("AGENTS.md", MOCHA), ("AGENTS.md", JEST), False),
        (("AGENTS.md", f"{MOCHA} Jest is for the browser."), ("CLAUDE.md", JEST), False),
        (
            ("AGENTS.md", "Tools\n\nInstall with pnpm."),
            ("CLAUDE.md", "Tools\n\nInstall with pnpm instead of npm."),
            False,
        ),
        (("adr/1.md", RECORD % "2021-08-12"), ("adr/2.md", RECORD % "2025-03-03"), False),
    ],
)
def test_documents_disagree_only_on_the_same_thing_in_the_same_place(earlier, later, disagree):
    assert bool(conflicts.between(section(*earlier), section(*later), likeness=2)) == disagree


def test_the_queue_says_what_differs(agent):
    agent.save_all(["Use yarn.", "Invoices are numbered per country"])
    agent.save("Use pnpm.")
    agent.indexed()
    assert [one["reason"] for one in waiting(agent)] == ["The earlier says “yarn”, and the later “pnpm”."]


def test_a_note_that_arrives_late_meets_the_one_that_it_contradicts(agent):
    timeouts(agent, 60)
    agent.save("The worker timeout is 30 seconds.", timestamp=ago(days=9))
    agent.indexed()
    assert [one["reason"] for one in waiting(agent)] == ["The earlier says “30”, and the later “60”."]


def test_every_button_of_three_values_gets_an_answer(agent, person):
    timeouts(agent, 30, 60, 90)
    page = person.get("/review")
    sent = [forms.values(page, f"#{item['id']} form") for item in waiting(agent)]
    answers = [person.post("/review", form, headers={"HX-Request": "true"}) for form in sent]
    assert [answer.status_code for answer in answers] == [200] * 3
    assert "no longer waits" in answers[-1].text
    assert [one["summary"] for one in agent.load_context()["contexts"]] == ["The worker timeout is 90 seconds."]


def test_more_values_take_no_item_away(agent):
    timeouts(agent, 30, 60, 90)
    before = waiting(agent)
    timeouts(agent, 120)
    assert waiting(agent)[3:] == before
    before = waiting(agent)
    timeouts(agent, 150, 180, 210)
    assert waiting(agent)[-6:] == before


def test_four_values_can_be_settled_down_to_one(agent):
    timeouts(agent, 30, 60, 90, 120)
    while items := waiting(agent):
        settle(agent, items[0], "replaces")
    assert [one["summary"] for one in agent.load_context()["contexts"]] == ["The worker timeout is 120 seconds."]


def test_a_long_list_of_alike_notes_is_no_contradiction(agent):
    agent.save_all([f"The shop sells the colour number {number}" for number in range(100, 120)])
    agent.indexed()
    assert waiting(agent) == []


def test_an_edit_that_ends_the_disagreement_ends_the_item(agent):
    timeouts(agent, 30, 60)
    agent.update_context(snapshot_id=agent.load()[1], content="The browser timeout is 30 seconds.")
    agent.indexed()
    assert waiting(agent) == []


def test_of_imported_rule_files_only_those_that_disagree_wait(team, agent, tmp_path):
    rules = "## Tests\n\nRun the tests with {}.\n\n## Packages\n\nInstall packages with pnpm{}.\n"
    (tmp_path / "web").mkdir()
    (tmp_path / "AGENTS.md").write_text(rules.format("Mocha", ""))
    (tmp_path / "CLAUDE.md").write_text(rules.format("Jest", " instead of npm"))
    (tmp_path / "web/AGENTS.md").write_text(rules.format("Playwright", " too"))
    imports.run(
        team.caller, tmp_path, Options(team.caller.zone, project="shop"), Report(on_skip=print, on_notice=print)
    )
    agent.indexed()
    assert [{word for one in item["excerpts"] for word in one["differs"]} for item in waiting(agent, kind="pair")] == [
        {"Mocha", "Jest"}
    ]
