import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from contexts.models import Context, LaterNote
from tests import forms
from tests.review.conftest import NEW, OLD, broken_premise, contradiction, correction, settle, turns, waiting
from tests.sessions.conftest import capture
from wakeiq.storage import db


def main(response):
    assert response.status_code == 200
    return BeautifulSoup(response.text, "html.parser").select_one("main")


def post(person, path, action, item, choice):
    return person.post(path, {"action": action, "item_id": item["id"], "choice": choice}, follow=True)


def test_the_sidebar_counts_the_queue(person, one_of_each):
    sidebar = BeautifulSoup(person.get("/playbooks").text, "html.parser")
    assert sidebar.select_one("[data-review-count]").text == str(len(one_of_each))


def test_it_works_without_scripts(agent, person):
    item, _, _ = contradiction(agent)
    assert "Nothing is waiting" in main(post(person, "/review", "settle_item", item, "both_hold")).text
    assert OLD in main(person.get("/review?settled")).text
    post(person, "/review?settled", "undo_item", item, "both_hold")
    assert len(waiting(agent)) == 1


def test_a_viewer_gets_no_forms(team, agent, one_of_each):
    viewer = team.add_member(role="viewer").signed_in()
    pair = waiting(agent, kind="pair")[0]
    settle(agent, one_of_each[0], "stands")
    for path in ("/review", "/review?settled", f"/contexts/{pair['context_id']}"):
        shown = main(viewer.get(path))
        assert shown.select(".queue > li")
        assert not shown.select("form[method=post]")


def test_a_long_queue_leads_to_its_rest(agent, person):
    agent.observe("node", "18", "state")
    agent.save_all([{"content": f"Decision {number}", "assumes": ["node < 20"]} for number in range(25)])
    agent.observe("node", "22", "state")
    first = main(person.get("/review?kind=flag"))
    rest = main(person.get("/review" + first.find("a", string="Next")["href"]))
    assert "25 waiting" in first.text
    assert len({row["id"] for page in (first, rest) for row in page.select(".queue > li")}) == 25


@pytest.mark.parametrize("query", ["kind=nonsense", "cursor=x", "project=nowhere", "settled&cursor=x", "project=%00x"])
def test_a_bad_address_is_explained(person, query):
    assert person.get(f"/review?{query}").status_code in (404, 422)


def test_each_end_of_a_pair_shows_the_other(agent, person):
    _, earlier, later = contradiction(agent)
    assert NEW in main(person.get(f"/contexts/{earlier}")).select_one(".queue").text
    assert OLD in main(person.get(f"/contexts/{later}")).select_one(".queue").text


def test_a_doubtful_pair_is_on_neither_page(agent, person):
    _, earlier, later = contradiction(agent)
    LaterNote.objects.filter(earlier__uid=earlier).update(likeness=0.1, conflict="")
    assert [main(person.get(f"/contexts/{end}")).select(".queue") for end in (earlier, later)] == [[], []]


def test_a_pair_is_settled_and_reopened_on_a_contexts_page(agent, person):
    item, earlier, later = contradiction(agent)
    assert main(post(person, f"/contexts/{earlier}", "settle_item", item, "replaces")).find("button", string="Undo")
    assert agent.load() == [later]
    post(person, f"/contexts/{earlier}", "undo_item", item, "replaces")
    assert agent.load() == [later, earlier]


def test_a_notes_page_hides_a_colleagues_private_correction(team, agent):
    colleague = team.add_member().signed_in()
    _, earlier, _ = correction(agent)
    assert "Postgres" not in colleague.get(f"/contexts/{earlier}").text


def test_a_turns_page_says_who_spoke_and_where(agent, person):
    _, answer = turns(agent, "Where are carts kept?", "Carts are kept in Redis, under the key cart.")
    shown = main(person.get(f"/contexts/{answer}"))
    assert "Said by claude-code" in shown.text
    assert "Where are carts kept?" in person.get(shown.find("a", string="In its session")["href"]).text


def test_a_contexts_page_shows_its_caveat(agent, person):
    note = agent.save("Retries are capped in src/retry.py")
    Context.objects.filter(uid=note).update(caveat="src/retry.py is now src/retries.py.")
    assert "is now src/retries.py" in main(person.get(f"/contexts/{note}")).text


@pytest.mark.parametrize(("path", "cap"), [("/review", 26), ("/review?settled", 17)])
def test_queries_are_capped(agent, person, one_of_each, path, cap):
    for rule in ("tabs in YAML", "emoji", "floats for money", "jQuery", "wildcard imports", "inline styles"):
        turns(agent, f"No, never use {rule}.", session=rule.replace(" ", "-"))
    agent.indexed()
    for item in waiting(agent) if "settled" in path else ():
        settle(agent, item, item["choices"][0]["name"])
    with CaptureQueriesContext(connection) as queries:
        assert len(main(person.get(path)).select(".queue > li")) > 10
    assert len(queries) <= cap


@pytest.mark.parametrize("label", ["a/b", "..", "é ?#%", "<b>"])
def test_a_proposal_leads_to_its_session_whatever_the_label(agent, person, label):
    capture(agent, "No, always use pnpm in this repo.", session=label)
    agent.indexed()
    link = main(person.get("/review")).find("a", string="In its session")["href"]
    assert "always use pnpm" in main(person.get(link, follow=True)).text


def database_steps(person, path):
    steps = []
    connection.ensure_connection()
    connection.connection.set_progress_handler(lambda: steps.append(1), 100)
    try:
        main(person.get(path))
    finally:
        connection.connection.set_progress_handler(None, 0)
    return len(steps)


@pytest.mark.skipif(not db.IS_SQLITE, reason="it counts the steps of SQLite's virtual machine")
def test_the_work_does_not_grow_with_the_contexts(team, agent, person, one_of_each):
    paths = ["/review", "/review?project=shop", f"/contexts/{waiting(agent, kind='pair')[0]['context_id']}"]
    before = [database_steps(person, path) for path in paths]
    plain = {"project": team.caller.projects().get(), "timestamp": timezone.now(), "terms": b"", "pending": False}
    with db.writing():
        added = Context.objects.bulk_create(Context(content="A note", **plain) for _ in range(4000))
        ends = zip(added[::2], added[1::2], strict=True)
        LaterNote.objects.bulk_create(LaterNote(earlier=one, later=other, likeness=0.7) for one, other in ends)
    after = [database_steps(person, path) for path in paths]
    assert max(more - fewer for fewer, more in zip(before, after, strict=True)) < 20  # one scan would add 120


def test_a_projects_queue_counts_what_waits_in_the_others(agent, person):
    broken_premise(agent)
    agent.save("Posts are Markdown", project="blog")
    page = person.get("/review?project=blog")
    assert forms.link(page, "In other projects 1") == "/review"
    assert forms.texts(page, "[data-review-count]") == ["1"]


def test_a_pair_is_shown_at_what_differs(agent, person):
    filler = "".join(f"Queue{number} has its own dashboard. " for number in range(40))
    for seconds in (30, 60):
        agent.save(f"**Workers**\n\n{filler}The `worker` timeout is {seconds} seconds, for 300 jobs. <b>")
    agent.indexed()
    page = person.get("/review")
    assert forms.texts(page, ".sides mark") == ["30", "60"]
    assert forms.texts(page, ".older strong, .older code, .older b") == ["Workers", "worker"]


def test_a_settled_pair_shows_both_texts(agent, person):
    settle(agent, contradiction(agent)[0], "replaces")
    assert forms.texts(person.get("/review?settled"), ".settled a") == [OLD, NEW]
