import pytest
from bs4 import BeautifulSoup

from contexts.models import Context
from tests import forms
from tests.doors import ago


def titles(page):
    return forms.texts(page, "#live a.title")


def toast(page):
    return " ".join(forms.texts(page, ".toast"))


def trash(agent, content, **arguments):
    agent.update_context(snapshot_id=agent.save(content, **arguments), forget=True)


def test_emptying_a_filtered_trash_erases_only_the_rows_shown(agent, team, person):
    trash(agent, "Shown", tags=["old"])
    trash(agent, "Not shown")
    path = "/contexts?state=trashed&tags=old"
    form = forms.values(person.get(path), "empty_trash")
    trash(agent, "Trashed since", tags=["old"])
    person.post(path, form)
    assert {one.content for one in Context.objects.within(team.caller)} == {"Not shown", "Trashed since"}


def test_emptying_the_trash_of_a_search_spares_the_chosen_project(agent, team, person):
    trash(agent, "Jenkins is gone", project="blog")
    trash(agent, "Unrelated kitten")
    forms.send(person, "/contexts?project=shop&state=trashed&everywhere=on&q=jenkins", "empty_trash")
    assert [one.content for one in Context.objects.within(team.caller)] == ["Unrelated kitten"]


def test_all_projects_means_all_with_no_query_too(agent, person):
    agent.save("In the blog", project="blog")
    agent.save("In the shop")
    assert titles(person.get("/contexts?project=shop&everywhere=on")) == ["In the shop", "In the blog"]


def test_older_is_offered_only_when_there_is_more(agent, person):
    agent.save_all([f"Note {number}" for number in range(30)])
    assert not forms.link(person.get("/contexts"), "Older")
    agent.save("The oldest", timestamp=ago(days=1))
    assert titles(person.get("/contexts" + forms.link(person.get("/contexts"), "Older"))) == ["The oldest"]


def test_a_search_that_is_cut_leads_to_more(agent, person):
    agent.save_all([f"Invoice {number} was sent" for number in range(35)])
    more = forms.link(person.get("/contexts?q=invoice"), "Show more")
    assert len(titles(person.get(f"/contexts{more}"))) == 35


def test_the_count_explains_the_rows_that_are_not_listed(agent, person):
    agent.save("New", supersedes=[agent.save("Old")])
    assert forms.texts(person.get("/contexts"), ".heading .meta")[0].startswith("2 in shop, counting 1 superseded")


def test_a_bad_filter_is_refused_beside_its_field(agent, person):
    agent.save("Something")
    page = person.get("/contexts?since=soonish")
    assert "“soonish” is not a time" in forms.errors(page, "#filters")["since"]


def test_a_repeat_is_not_called_saved(person):
    for said in ("Saved.", "This was saved already."):
        assert toast(forms.send(person, "/contexts", "add", project="shop", content="Twice")).startswith(said)


def test_a_premise_on_a_misspelt_entity_is_pointed_out(agent, person):
    page = forms.send(person, f"/contexts/{agent.save('Stay on Vite 5')}", "assume", assumes="ndoe < 20")
    assert "never been observed" in toast(page)


def test_a_premise_is_removed_alone(agent, person):
    saved = agent.save("Stay on Vite 5", assumes=["node < 20", "vite < 6"])
    forms.send(person, f"/contexts/{saved}", "remove_premise")
    assert [one["text"] for one in agent.get_context(snapshot_id=saved)["premises"]] == ["vite < 6"]


def test_trashing_says_that_the_predecessor_is_current_again(agent, person):
    path = f"/contexts/{agent.save('Use Drone', supersedes=[agent.save('Use Jenkins')])}"
    assert toast(forms.send(person, path, "trash")) == "Moved to the trash. “Use Jenkins” is current again."
    assert toast(forms.send(person, path, "restore")) == "Restored. “Use Jenkins” is replaced again."


@pytest.mark.parametrize("kind", ["caused_by", "depends_on", "supersedes"])
def test_a_link_is_made_by_searching(agent, person, kind):
    agent.save("Builds take an hour")
    path = f"/contexts/{agent.save('Cache the wheels')}"
    linked = forms.send(person, f"{path}?link=builds+hour", "link", kind=kind)
    assert forms.find(linked, "unlink").button["value"] == kind
    assert not forms.find(forms.send(person, path, "unlink", kind=kind), "unlink")


def test_a_link_keeps_one_that_a_colleague_added(agent, person):
    mine, theirs, saved = agent.save_all(["Builds take an hour", "Runners are small", "Cache the wheels"])
    form = forms.values(person.get(f"/contexts/{saved}?link=builds+hour"), "link")
    agent.update_context(snapshot_id=saved, dependencies=[theirs])
    person.post(f"/contexts/{saved}", form | {"kind": "depends_on"})
    assert {one["id"] for one in agent.get_context(snapshot_id=saved)["causes"]} == {mine, theirs}


def test_versions_show_a_summary_that_was_replaced(agent, person):
    saved = agent.save("Limit is 100. It is per minute.", summary="Handwritten")
    agent.update_context(snapshot_id=saved, content="Limit is 500.", summary="")
    assert "Handwritten" in forms.texts(person.get(f"/contexts/{saved}"), "#versions del")


def test_an_earlier_version_is_read_whole_and_restored(agent, person):
    original = "A long text that goes on. " * 60 + "The end."
    saved = agent.save(original)
    for number in range(11):
        agent.update_context(snapshot_id=saved, content=f"Edit {number}")
    path = f"/contexts/{saved}"
    path += forms.link(person.get(path + forms.link(person.get(path), "Next")), "Read version 1, from before this")
    assert original in person.get(path).text
    forms.send(person, path, "restore_version")
    assert agent.get_context(snapshot_id=saved)["content"] == original


def test_the_graph_reaches_the_root_past_a_cause_that_is_also_a_guess(agent, person):
    cause = agent.save("The ledger rounds half-even", caused_by=agent.save("Auditors visited"))
    for content in ("Lunch was late", "Reports follow the ledger, which rounds half-even"):
        cause = agent.save(content, caused_by=cause)
    agent.indexed()
    assert "Auditors visited" in forms.texts(person.get(f"/contexts/{cause}"), ".graph .node title")


def test_a_review_list_starts_with_the_cause_and_leads_to_the_queue(agent, person):
    agent.observe("node", "18", "state")
    decision = agent.save("Stay on Vite 5", assumes=["node < 20"])
    agent.save_all([{"content": f"Step {n}", "caused_by": decision, "timestamp": ago(days=1)} for n in range(12)])
    agent.observe("node", "22", "state")
    page = person.get("/cognitive")
    assert titles(page)[0] == "Stay on Vite 5"
    assert "with 12 that followed" in page.text
    assert "Stay on Vite 5" in person.get(forms.link(page, "Review it")).text


def test_a_reviewed_premise_is_still_called_broken(agent, person):
    agent.observe("node", "22", "state")
    agent.update_context(snapshot_id=agent.save("Stay on Vite 5", assumes=["node < 20"]), reviewed=True)
    assert "1 premise is broken, and was reviewed." in person.get("/cognitive").text


def test_a_context_and_its_cause_are_in_sight_among_eight_siblings(agent, person):
    cause = agent.save("We sell tea")
    effects = [agent.save(f"Consequence {number}", caused_by=cause) for number in range(8)]
    page = BeautifulSoup(person.get(f"/contexts/{effects[5]}").text, "html.parser")
    leftmost = [box["href"] for box in page.select(".graph .node") if box["transform"].startswith("translate(2,")]
    assert leftmost == [f"/contexts/{cause}", f"/contexts/{effects[5]}"]
