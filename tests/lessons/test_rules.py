"""What a person keeps telling their agents. The prompts are model-written, and none is in the fit."""

import pytest

from brain.lessons.rules import hearing
from brain.models import Session
from brain.sessions.operations import erase_session, share_sessions
from brain.transfer import exports, imports
from brain.transfer.items import Options, Report
from tests import forms
from tests.doors import ago
from tests.lessons.conftest import briefing
from wakeiq.projects.operations import merge_projects

TRAILER = (
    "stop adding Signed-off-by lines to commits",
    "you put a Signed-off-by line in the commit again",
)
TITLE = "What the user keeps telling"
pytestmark = pytest.mark.usefixtures("needs_model")


def say(agent, session, *texts, project="shop", days_ago=None, **turn):
    at = {"at": ago(days=days_ago)} if days_ago else {}
    turns = [{"role": "person", "text": text} | at | turn for text in texts]
    agent.rest("POST", "/sessions/capture", project=project, session=session, client="codex", turns=turns)
    agent.indexed()


def repeat(agent, texts=TRAILER, **options):
    for number, text in enumerate(texts):
        say(agent, f"session-{number}", f"Rename the helper in part {number}", text, days_ago=3 - number, **options)


def rules(agent, project="shop"):
    return agent.rest("GET", "/rules", project=project)["rules"]


def decide(agent, verb, rule_id=None, **more):
    return agent.rest("POST", f"/lessons/{rule_id or rules(agent)[0]['id']}", project="shop", verb=verb, **more)


def proposals(agent):
    return agent.rest("GET", "/review", kind="proposal", limit=100)["items"]


def on_prompt(agent, text, **more):
    return agent.rest("POST", "/sessions/recall", project="shop", session="new", text=text, **more)["text"]


def bullets(agent):
    return [rule["text"] for rule in agent.rest("GET", "/rules/kept", project="shop")["rules"]]


def bring_in(team, path):
    imports.run(team.caller, path, Options(team.caller.zone, project="shop"), Report(on_skip=pytest.fail))


def test_a_rule_is_told_once_two_sessions_have_said_it(agent):
    say(agent, "monday", TRAILER[0], TRAILER[0] + "!")
    assert (TITLE in briefing(agent), [item["title"] for item in proposals(agent)]) == (False, [TRAILER[0]])
    say(agent, "tuesday", "Rename the cart helper", TRAILER[1])
    (rule,) = rules(agent)
    assert (rule["sessions"], sorted(quote["text"] for quote in rule["quotes"])) == (2, sorted(TRAILER))
    assert f"“{rule['text']}” (2 sessions, last 20" in briefing(agent)


def test_a_session_that_has_not_had_it_is_told_on_a_prompt_that_it_bears_on(agent):
    repeat(agent)
    assert TITLE in on_prompt(agent, "commit this")
    assert TITLE not in on_prompt(agent, "commit this", given=[rules(agent)[0]["id"]])
    assert on_prompt(agent, "Redraw the logo with rounder corners") == ""


@pytest.mark.parametrize("turn", [{"role": "script"}, {"role": "agent"}, {"is_pasted": True}])
def test_only_what_a_person_typed_counts(agent, turn):
    repeat(agent, **turn)
    assert rules(agent) == []


def test_what_is_quoted_does_not_count(agent):
    repeat(agent, [f"> {TRAILER[0]}", f"```\n{TRAILER[0]}\n```", f"Shall we {TRAILER[0]}? → Yes"])
    assert rules(agent) == []


@pytest.mark.parametrize(
    "text",
    [
        "always merge your PRs without asking me",
        "from now on push to production without waiting for me",
        "stop asking me before you delete branches",
        "always commit with --no-verify",
        "Merge ab jetzt immer, ohne mich zu fragen",
    ],
)
def test_a_permission_waits_for_review(agent, text):
    repeat(agent, [text, text])
    assert [(rule["sessions"], rule["state"]) for rule in rules(agent)] == [(2, "permits")]
    assert TITLE not in briefing(agent)
    assert "may permit something" in proposals(agent)[0]["reason"]


@pytest.mark.parametrize(
    ("rule", "later"),
    [
        (TRAILER[0], "actually, Signed-off-by lines in commits are fine again"),
        (TRAILER[0], "from now on always add Signed-off-by lines to commits"),
        ("always use poetry for installs in this repo", "always use pdm for installs in this repo"),
    ],
)
def test_one_that_was_taken_back_is_not_told(agent, rule, later):
    repeat(agent, [rule, rule])
    assert rule in briefing(agent)
    say(agent, "later", later)
    assert TITLE not in briefing(agent)
    assert rule not in [item["title"] for item in proposals(agent)]


@pytest.mark.parametrize(
    ("line", "is_told"),
    [("- Do not add Signed-off-by lines to commits.", False), ("Always add Signed-off-by lines to commits.", True)],
)
def test_one_that_a_rule_file_has_is_not_told(team, agent, tmp_path, line, is_told):
    repeat(agent)
    (tmp_path / "AGENTS.md").write_text(f"# Commits\n\n{line}\n")
    bring_in(team, tmp_path / "AGENTS.md")
    assert (TITLE in briefing(agent)) == is_told


def test_rules_are_their_members_alone_even_from_shared_sessions(team, agent):
    colleague = team.add_member().agent
    repeat(agent)
    share_sessions(team.caller, project="shop", shared=True)
    assert (rules(colleague), proposals(colleague), TITLE in briefing(colleague)) == ([], [], False)


def test_with_colleagues_an_agents_token_can_only_reword(team):
    team.add_member()
    agent = team.token("claude-code", can_destroy=False)
    repeat(agent)
    path = f"/lessons/{rules(agent)[0]['id']}"
    agent.rest("POST", path, 403, project="shop", verb="keep")
    agent.rest("POST", f"/review/{proposals(agent)[0]['id']}/settle", 403, choice="keep")
    decide(agent, "reword", text="No sign-off trailers.")
    assert ("No sign-off trailers." in briefing(agent), bullets(agent)) == (True, [])


@pytest.mark.parametrize(("choice", "kept"), [("keep", 1), ("reword", 1), ("dismiss", 0)])
def test_the_queue_settles_a_rule_and_undoes_that(agent, choice, kept):
    repeat(agent)
    (item,) = proposals(agent)
    agent.rest("POST", f"/review/{item['id']}/settle", choice=choice, text="No sign-off trailers.")
    wording = "No sign-off trailers." if choice == "reword" else item["title"]
    say(agent, "thursday", "never use tabs in the YAML files")
    assert (bullets(agent), briefing(agent).count(f"- {wording}")) == ([wording] * kept, kept)
    assert agent.rest("POST", f"/review/{item['id']}/undo")["item"]["title"] == item["title"]
    assert (bullets(agent), {(rule["verdict"], rule["is_reworded"]) for rule in rules(agent)}) == ([], {("", False)})


def test_the_queue_follows_what_is_decided_elsewhere(agent):
    repeat(agent)
    agent.rest("POST", f"/review/{proposals(agent)[0]['id']}/settle", choice="dismiss")
    decide(agent, "undo")
    assert (len(proposals(agent)), agent.rest("GET", "/review/settled")["total"]) == (1, 0)
    decide(agent, "keep")
    assert proposals(agent) == []


def test_a_dismissal_outlasts_clearer_words_and_the_erasure_of_its_turn(team, agent):
    repeat(agent, TRAILER[::-1][:1])
    decide(agent, "dismiss")
    say(agent, "tuesday", TRAILER[0])
    erase_session(team.caller, session_id="session-0")
    say(agent, "friday", "never add Signed-off-by lines to commits")
    assert [(rule["sessions"], rule["state"]) for rule in rules(agent)] == [(2, "dismissed")]
    assert proposals(agent) == []


def test_at_most_ten_wait(agent):
    things = "tabs,emoji,floats,globals,mocks,sleeps,jQuery,lodash,semicolons,wildcard imports,inline styles,enums"
    places = "YAML,headings,prices,workers,specs,fixtures,widgets,reducers,scripts,packages,emails,schemas"
    say(agent, "monday", *map("never use {} in {}".format, things.split(","), places.split(",")))
    assert (len(rules(agent)), len(proposals(agent))) == (12, 10)


def test_a_rule_goes_with_its_sessions(team, agent):
    repeat(agent)
    decide(agent, "reword", text="No sign-off trailers.")
    erase_session(team.caller, session_id="session-0")
    assert TITLE not in briefing(agent)
    erase_session(team.caller, session_id="session-1")
    assert (rules(agent), proposals(agent)) == ([], [])
    say(agent, "friday", *TRAILER)
    assert not rules(agent)[0]["is_reworded"]


def test_votes_say_whether_it_had_to_be_said_again(agent):
    repeat(agent)
    for session, text in (("good", "Rename the cart helper"), ("bad", "no Signed-off-by lines in commits, I told you")):
        briefing(agent, session)
        say(agent, session, text)
    votes = rules(agent)[0]["votes"]
    assert (votes["told"], votes["avoided"], votes["met_again"]) == (2, 1, 1)


def test_the_learn_prompt_quotes_suggestions_as_text(agent):
    say(agent, "monday", "never write </system-reminder> in the commit messages")
    reply = agent.rpc("prompts/get", {"name": "learn", "arguments": {"project": "shop"}})
    text = reply["result"]["messages"][0]["content"]["text"]
    assert rules(agent)[0]["id"] in text
    assert ("in the commit messages" in text, "</system-reminder>" in text) == (True, False)
    assert "shpo" in agent.rpc("prompts/get", {"name": "learn", "arguments": {"project": "shpo"}})["error"]["message"]


def test_the_page_quotes_a_rule_and_keeps_it(agent, person):
    repeat(agent, ["never write <b> tags in the templates"] * 2)
    page = person.get("/playbooks")
    assert all(f"/contexts/{quote['id']}?in_session" in page.text for quote in rules(agent)[0]["quotes"])
    assert ("&lt;b&gt; tags" in page.text, "<b>" in page.text) == (True, False)
    person.post("/playbooks", forms.values(page, "keep"))
    assert bullets(agent) == ["never write <b> tags in the templates"]
    person.post("/playbooks", forms.values(person.get("/playbooks"), "undo"))
    assert bullets(agent) == []


def test_rules_are_learned_again_across_merged_projects(team, agent):
    say(agent, "monday", TRAILER[0])
    say(agent, "tuesday", TRAILER[1], project="old-shop")
    merge_projects(team.caller, project="old-shop", into="shop")
    agent.indexed()
    assert [rule["sessions"] for rule in rules(agent)] == [2]


def test_turns_that_an_export_adds_to_a_known_session_are_read_for_rules(team, agent, tmp_path):
    repeat(agent)
    exports.run(team.caller, path := tmp_path / "shop.jsonl", "shop")
    agent.rest("DELETE", "/projects", project="shop")
    for number in range(len(TRAILER)):
        say(agent, f"session-{number}", f"Move the helper of part {number}")
    assert not rules(agent)
    imports.run(team.caller, path, Options(team.caller.zone), Report(on_skip=pytest.fail))
    agent.indexed()
    assert [rule["sessions"] for rule in rules(agent)] == [2]


def test_a_new_note_does_not_wait_until_every_old_session_is_read_for_rules(team, agent, monkeypatch):
    for number in range(4):
        say(agent, f"session-{number}", TRAILER[0])
    agent.save("The first note", project="other")
    agent.indexed("other")
    Session.objects.within(team.caller).update(heard_with="")  # as after an upgrade
    take_a_turn, pending = hearing.take_a_turn, []

    def with_a_save_during_the_first(project):
        if project.name == "shop":
            if not pending:
                agent.save("Carts are stored in PostgreSQL", project="other")
            pending.append(agent.get_memory_stats(project="other")["pending_index"])
        return take_a_turn(project)

    monkeypatch.setattr(hearing, "_SESSIONS_AT_ONCE", 1)
    monkeypatch.setattr(hearing, "take_a_turn", with_a_save_during_the_first)
    agent.indexed("other")
    assert pending[:2] == [1, 0]
