"""A session's title and ending, a period's digest, what is left open, and what is told at a file."""

import re
import uuid

import pytest

from tests.doors import ago
from tests.sessions.conftest import capture, said, sessions

FLOATS = "Amounts are kept as whole cents on purpose, because floats lost a cent on every refund."


def work(agent, session, *turns, days=2, **facts):
    capture(agent, *turns, session=session, at=ago(days=days), **facts)


def told(agent, prompt, **more):
    return agent.rest("POST", "/sessions/recall", project="shop", text=prompt, **more)["text"]


def briefing(agent, branch):
    return agent.rest("POST", "/sessions/start", project="shop", branch=branch)["text"]


def at_file(agent, path, **more):
    return agent.rest("POST", "/sessions/files", project="shop", files=[path], **more)


def test_a_title_and_an_ending_pass_over_routine(agent):
    report = "Gift cards are now redeemed at checkout, and the balance is stored for each card."
    turns = ["commit", "Let me look at the changes.", "Let customers pay with gift cards at checkout", report]
    work(agent, "cards", *turns, "/review", "Fetching the PR diff and details for review.")
    work(agent, "cut-off", "Review the payment module", "Fetching the PR diff and details for review.")
    assert {one["title"]: one["outcome"] for one in sessions(agent)} == {
        "Let customers pay with gift cards at checkout": report,
        "Review the payment module": "",
    }


def test_a_plan_is_called_by_its_heading_and_a_bare_ending_gains_its_commit(agent):
    plan = "Implement the following plan:\n\n# Retry failed webhooks\n\n## Context\n\nThey are lost today."
    commits = [{"hash": "abc1234", "subject": "Fix lint"}, {"hash": "def5678", "subject": "Retry webhooks twice"}]
    work(agent, "plan", plan, "PR created: shop#12", commits=commits)
    (session,) = sessions(agent)
    assert session["title"] == "Retry failed webhooks"
    assert session["outcome"] == "PR created: shop#12; Committed “Retry webhooks twice” and 1 more."


def test_what_claude_code_adds_to_a_tools_result_is_not_the_persons(agent, transcript, take_in):
    refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
    transcript.row("user", "Add gift cards")
    transcript.row("user", [{"type": "tool_result", "tool_use_id": "a"}, {"type": "text", "text": "Tool loaded."}])
    transcript.tool("Edit", {}, f"{refusal}not there\n\nNote: The user's next message may correct you.", is_error=True)
    take_in(transcript.path, project="shop")
    assert said(agent) == ["Add gift cards", "not there"]


@pytest.mark.parametrize("prompt", ["Summarise the last 7 days' work", "I was away, catch me up on the past week"])
def test_a_period_is_summed_up_by_search_and_by_the_hook(agent, prompt):
    work(agent, "one", "Build the wishlist", "The wishlist page is built.", branch="ana/wishlist", days=3)
    work(agent, "two", "Go on", "The wishlist is now stored for each visitor.", branch="ana/wishlist")
    work(agent, "old", "Build coupons", "Coupons are now validated.", branch="coupons", days=30)
    agent.save_context(project="shop", content="Prices include VAT")
    for text in (told(agent, prompt), agent.text("search_context", project="shop", query=prompt)):
        assert ": 2 sessions, 1 branch." in text
        assert "- `wishlist` “Build the wishlist” → The wishlist is now stored for each visitor. (2 sessions)" in text
        assert "Prices include VAT" in text and "oupons" not in text


def test_a_question_about_a_subject_at_a_time_gets_no_digest(agent):
    work(agent, "one", "Build the wishlist", "The wishlist page is built.")
    assert not agent.search_context(project="shop", query="what did we decide about shipping in the past week")[
        "digest"
    ]


def test_a_busy_week_fits_and_accounts_for_every_session(agent):
    for number in range(40):
        asked = f"Rework the report number {number}, so that the accountant can sort it by any of its columns"
        work(agent, f"s{number}", asked, f"Report {number} is now sortable and tested.", branch=f"report-{number}")
    text = told(agent, "What did we do in the last 7 days?")
    named = len(re.findall(r"`report-\d+`", text))
    assert len(text) < 2000 and "40 sessions" in text and named > 10
    assert f"Left out: {40 - named} smaller pieces ({40 - named} sessions)" in text
    full = agent.rest("GET", "/digest", project="shop", full=True)
    assert full["text"].count("is now sortable") == len(full["pieces"]) == 40


def test_on_a_shared_branch_sessions_are_one_piece_if_they_change_the_same_files(agent):
    for session, file, days in (("a", "cart.py", 3), ("b", "logo.svg", 2), ("c", "cart.py", 1)):
        work(agent, session, f"Work on {file}", "It is now done.", branch="main", files_changed=[file], days=days)
    pieces = agent.rest("GET", "/digest")["pieces"]
    assert [(one["asked"], one["session_count"]) for one in pieces] == [("Work on cart.py", 2), ("Work on logo.svg", 1)]


def test_an_empty_period_points_to_the_last_session(agent):
    work(agent, "old", "Build coupons", "Coupons are now validated.", days=30)
    assert f"0 sessions. The last one before that ended on {ago(days=30)[:10]}." in agent.rest("GET", "/digest")["text"]


def test_an_open_item_is_told_until_later_work_covers_it(agent):
    report = "Invoices are now sent as PDF.\n\nStill to do:\n- Translate the invoice footer\n- Add a retry for bounces"
    work(agent, "one", "Send invoices as PDF", report, branch="invoices", days=5)
    work(agent, "two", "Fix the logo", "The logo is now centred.", branch="invoices", days=4, files_changed=["a.svg"])
    asked = "what's still open?"
    for text in (briefing(agent, "invoices"), told(agent, asked), agent.text("search_context", query=asked)):
        assert "- Still to do: Translate the invoice footer (from “Send invoices as PDF”" in text
        assert "Still to do: Add a retry for bounces" in text
    assert "footer" not in briefing(agent, "another-branch")
    work(agent, "three", "Do the footer", "The invoice footer is now translated.", branch="invoices", days=3)
    for text in (briefing(agent, "invoices"), told(agent, asked), agent.rest("GET", "/digest")["text"]):
        assert "Still to do: Translate" not in text and "Add a retry for bounces" in text


def test_a_file_brings_its_reasons_once_and_not_its_routine_edits(agent):
    work(agent, "one", "Refunds are off by a cent", f"Fixed. {FLOATS}", files_changed=["src/money.py"], days=5)
    work(agent, "two", "Tidy up", "I renamed two helpers in money.py.", files_changed=["src/money.py", "src/app.py"])
    first = at_file(agent, "src/money.py")
    assert first["text"].splitlines()[1].startswith(f"- {FLOATS} (claude-code said") and "renamed" not in first["text"]
    assert not at_file(agent, "src/money.py", given=first["given"])["text"]
    assert not at_file(agent, "src/app.py")["text"]
    assert not at_file(agent, "src/money.py", session="one")["text"]


def test_at_a_file_a_later_reason_takes_the_place_of_an_earlier(agent):
    later = "Amounts in münze.py are kept as decimals on purpose, because whole cents lost the fractions of a refund."
    work(agent, "one", "Refunds are off by a cent", FLOATS, files_changed=["münze.py"], days=5)
    work(agent, "two", "Support fractions", later, files_changed=["münze.py", "tax.py"])
    text = at_file(agent, "münze.py")["text"]
    assert "decimals" in text and "floats" not in text
    assert not at_file(agent, "tax.py")["text"]


def test_a_file_brings_the_persons_correction(agent):
    correction = "no, don't use floats for money. always integer cents."
    work(agent, "one", "Add a VAT helper", "Added vat().", correction, "Changed it.", files_changed=["money.py"])
    assert correction in at_file(agent, "money.py")["text"]


def test_a_session_is_told_only_so_many_lines_at_files(agent):
    given, lines = [], 0
    for number in range(8):
        work(agent, f"s{number}", "Refunds are off", f"{FLOATS} {number}", files_changed=[f"m{number}.py"])
        reply = at_file(agent, f"m{number}.py", given=given)
        given, lines = given + reply["given"], lines + reply["text"].count(FLOATS)
    assert lines == 6


def test_nothing_of_a_private_session_reaches_a_colleague_until_it_is_shared(agent, colleague):
    agent.save_context(project="shop", content="Prices include VAT")
    report = f"{FLOATS}\nStill to do: convert the old refunds."
    work(agent, "one", "Refunds are off by a cent", report, files_changed=["money.py"], branch="cents")

    def heard():
        texts = [told(colleague, "what is still open"), told(colleague, "summarise the last 7 days")]
        texts += [colleague.rest("GET", "/digest")["text"], briefing(colleague, "cents")]
        return ["refund" in text for text in (*texts, at_file(colleague, "money.py")["text"])]

    assert not any(heard())
    agent.rest("POST", "/sessions/share", project="shop")
    assert all(heard())


def test_the_page_has_the_digest_in_full(agent, team):
    report = "The <b>wishlist</b> is now stored. Still to do: share it by link."
    work(agent, "one", "Build the wishlist", report, branch="wishlist", days=40)
    person = team.signed_in()
    text = person.get("/sessions?view=digest").content.decode()
    assert "1 session" in text and "Left open" in text and "<b>wishlist" not in text
    assert b"No session was kept" in person.get("/sessions?view=digest&since=yesterday").content
    for period in ("since=soon", "since=2026-03-09&until=2026-03-01", "since=0001-01-02"):
        assert person.get(f"/sessions?view=digest&{period}").status_code == 422


@pytest.mark.parametrize(
    ("client", "label", "command"),
    [
        ("claude-code", label := str(uuid.UUID(int=7)), f"claude --resume {label}"),
        ("codex", label, f"codex resume {label}"),
        ("cursor", label, None),
        ("claude-code", "a-label; that is no id", None),
    ],
)
def test_a_sessions_page_has_the_command_that_resumes_it(agent, team, client, label, command):
    work(agent, label, "Build the wishlist", "It is built.", client=client)
    text = team.signed_in().get(f"/sessions/{sessions(agent)[0]['id']}").content.decode()
    assert re.findall(r'id="resume">(.*?)</pre>', text) == ([command] if command else [])


def test_an_open_item_goes_when_a_later_session_takes_its_files_over(agent):
    report = "Invoices are now sent as PDF.\n\nStill to do:\n- Translate the invoice footer"
    on_it = {"branch": "invoices", "files_changed": ["invoices.py"]}
    work(agent, "one", "Send invoices as PDF", report, days=5, **on_it)
    assert "Translate" in briefing(agent, "invoices")
    work(agent, "two", "Finish this", "All texts now come in the customer's language.", days=4, **on_it)
    assert "Translate" not in briefing(agent, "invoices")
