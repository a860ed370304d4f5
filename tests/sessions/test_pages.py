import re
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import forms
from tests.doors import ago
from tests.sessions.conftest import capture, sessions
from wakeiq.pages import prose

ASKED, ANSWERED = "Why does the gateway time out?", "The gateway drops idle connections after a minute."


def address(agent, **arguments):
    return f"/sessions/{sessions(agent)[0]['id']}?{urlencode(arguments)}"


def test_sessions_are_listed_by_day(agent, person):
    capture(agent, "Rename the billing module please", session="old", at="2024-03-04T10:00:00Z")
    capture(agent, ASKED, ANSWERED)
    listed = forms.texts(person.get("/sessions"), "h2.group, a.title")
    assert listed == ["Today", ASKED, "Monday, 4 March 2024", "Rename the billing module please"]


def test_a_row_says_where_a_session_ran_and_how_it_ended(agent, person):
    capture(agent, ASKED, ANSWERED, branch="timeouts", failing_tests=["test_idle"])
    row = forms.texts(person.get("/sessions"), ".rows .passage, .rows .meta > *")
    assert row == [ANSWERED, "shop", "timeouts", "claude-code", "✕ 1 test failing"]


def test_older_sessions_are_a_link_away(agent, person):
    for number in range(26):
        capture(agent, f"Look at the invoice {number}", session=f"s{number}", at=ago(hours=number))
    older = person.get("/sessions" + forms.link(person.get("/sessions"), "Older"))
    assert (forms.texts(older, "a.title"), forms.link(older, "Older")) == (["Look at the invoice 25"], None)


def test_a_search_leads_to_the_turn_that_matched(agent, person):
    capture(agent, ASKED, ANSWERED)
    capture(agent, "Rename the billing module please", session="other")
    found = person.get("/sessions?q=idle+connections")
    opened = person.get(forms.find(found, ".passage a")["href"])
    assert forms.texts(found, "a.title")[0] == ASKED
    assert forms.texts(opened, ".said .text") == [ASKED, ANSWERED]


def test_a_link_to_a_turn_opens_its_page_of_a_long_session(agent, person):
    capture(agent, *(f"Step {number}" for number in range(90)))
    turn = agent.rest("GET", "/sessions/monday")["contexts"][85]["id"]
    page = person.get(address(agent, turn=turn))
    assert forms.texts(page, f"#{turn} .text") == ["Step 85"]
    assert "81–90 of 90" in page.text


def test_a_link_by_label_opens_the_session_that_holds_its_turn(agent, person):
    capture(agent, ASKED, at=ago(days=1))
    turn = agent.rest("GET", "/sessions/monday")["contexts"][0]["id"]
    capture(agent, "Another project's Monday", project="blog")
    assert forms.texts(person.get(f"/sessions/monday?turn={turn}"), ".said .text") == [ASKED]


def test_a_search_inside_a_session_ignores_case_in_any_script(agent, person):
    capture(agent, "Где ЗАКАЗ (старый)?", "Nothing here", "The заказ is lost")
    assert forms.texts(person.get(address(agent, q="заказ (ст")), "mark") == ["ЗАКАЗ", "(ст"]


def test_what_was_given_shows_in_its_place_with_its_use(agent, person):
    agent.save("The gateway needs keep-alive pings", files=["gateway.py"])
    capture(agent, ASKED, at=ago(minutes=1))
    agent.rest("POST", "/sessions/files", project="shop", session="monday", files=["gateway.py"])
    person.get(address(agent))  # which writes what is waiting
    capture(agent, "Go on", ANSWERED, files_changed=["gateway.py"])
    steps = forms.texts(person.get(address(agent)), ".said .text, .given li")
    assert steps == [ASKED, "The gateway needs keep-alive pings ✓ worked from", "Go on", ANSWERED]


def test_a_turn_is_kept_as_a_note_in_one_action(agent, person):
    capture(agent, ASKED, ANSWERED)
    turn = agent.rest("GET", "/sessions/monday")["contexts"][1]["id"]
    page = forms.send(person, address(agent), "keep", snapshot_id=turn)
    note = forms.link(page, "✓ Kept as a note").rpartition("/")[2]
    assert agent.get_context(snapshot_id=note)["content"] == ANSWERED


def test_sharing_opens_a_session_to_colleagues_until_it_is_taken_back(agent, person, colleague):
    capture(agent, ASKED)
    forms.send(person, address(agent), "share")
    assert len(sessions(colleague)) == 1
    forms.send(person, "/sessions?project=shop", "unshare")
    assert sessions(colleague) == []


def test_erasing_says_what_went(agent, person):
    capture(agent, ASKED, ANSWERED)
    assert forms.texts(forms.send(person, address(agent), "erase"), ".toast") == ["Erased the session and its 2 turns."]
    assert sessions(agent) == []


def test_erasing_takes_no_turn_that_was_not_shown(agent, person):
    capture(agent, ASKED)
    form = forms.values(person.get(address(agent)), "erase")
    capture(agent, "And one more thing")
    assert person.post(address(agent), form).status_code == 409
    assert agent.rest("GET", "/sessions/monday")["total"] == 2


def test_an_editor_is_not_offered_to_erase_a_colleagues_session(team, agent, person):
    capture(agent, ASKED)
    forms.send(person, address(agent), "share")
    page = team.add_member().signed_in().get(address(agent))
    assert forms.texts(page, "main button") == ["Keep as a note"]


@pytest.mark.parametrize("query", ["cursor=x", "branch=%00", "q=%00", "project=none", f"q={'a' * 9000}"])
def test_a_bad_address_is_no_fault(agent, person, query):
    capture(agent, ASKED)
    assert person.get(f"/sessions?{query}").status_code < 500
    assert person.get(f"/sessions/monday?{query}&page=x&turn=%00").status_code < 500


def test_code_and_bold_are_set_apart_and_markup_stays_text():
    text = prose.of("**Why:** `a<b`\n```py\n<i>\n```\nsrc/**/*.py and **/x")
    assert text.opening == "<strong>Why:</strong> <code>a&lt;b</code>\n<pre>&lt;i&gt;</pre>src/**/*.py and **/x"


@given(
    st.lists(st.sampled_from(["word ", "\n", "`", "**", "\n```\n", "# ", "<", "long" * 60]), max_size=60).map("".join)
)
def test_folding_a_long_turn_loses_no_word(text):
    folded = prose.of(text)
    shown = re.sub(r"</?\w+>", "", folded.opening + folded.rest)
    assert shown.count("long") + shown.count("word") == text.count("long") + text.count("word")


def test_a_cited_turn_can_still_be_kept_and_the_page_stays_at_it(agent, person):
    capture(agent, "Add partial refunds", "They go through the ledger.", branch="refunds", at=ago(hours=1))
    turn = agent.rest("GET", "/sessions/monday")["contexts"][1]["id"]
    agent.save("The ledger needs an index", caused_by=turn)
    assert "Kept as a note" not in person.get("/sessions/monday").text
    assert person.post("/sessions/monday", {"action": "keep", "snapshot_id": turn}).url.endswith(f"#{turn}")
    assert "✓ Kept as a note" in person.get("/sessions/monday").text
    assert forms.texts(person.get("/sessions?branch=refunds"), "h1") == ["Sessions refunds"]
