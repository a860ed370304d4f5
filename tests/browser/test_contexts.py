from playwright.sync_api import expect

from tests.doors import Agent


def test_the_empty_overview_turns_live_at_the_first_save(page, agent):
    expect(page.get_by_role("heading", name="Connect an agent")).to_be_visible()
    page.wait_for_selector("body[data-live]")
    agent.save("The first thing worth remembering")
    expect(page.get_by_role("link", name="The first thing worth remembering")).to_be_visible()


def test_a_list_does_not_move_under_its_reader(page, agent):
    agent.save("Being read")
    page.goto("/contexts")
    page.wait_for_selector("body[data-live]")
    page.keyboard.press("j")
    agent.save("Just arrived")
    page.get_by_role("button", name="New activity").wait_for()
    expect(page.get_by_text("Just arrived")).to_have_count(0)
    page.get_by_role("button", name="New activity").click()
    expect(page.get_by_role("link", name="Just arrived")).to_be_visible()


def test_search_edit_supersede_and_erase(page, agent):
    cause = agent.save("Builds take an hour")
    agent.save("Deploys go through Jenkins", caused_by=cause)
    page.goto("/contexts")
    page.keyboard.press("/")
    page.keyboard.type("jenkins\n")
    page.wait_for_url("**q=jenkins**")
    page.get_by_role("link", name="Deploys go through Jenkins").click()
    expect(page.locator(".graph .node")).to_have_count(2)
    page.get_by_text("Edit", exact=True).click()
    page.locator("details[open]").get_by_label("Content").fill("Deploys go through Drone")
    page.get_by_role("button", name="Save changes").click()
    expect(page.locator("del").first).to_have_text("Jenkins")
    expect(page.locator("ins").first).to_have_text("Drone")
    page.get_by_role("button", name="Pin").click()
    expect(page.get_by_text("◆ pinned")).to_be_visible()
    page.get_by_text("Supersede", exact=True).click()
    page.locator("details[open]").get_by_label("Content").fill("Deploys go through Buildkite")
    page.get_by_role("button", name="Save and replace").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Deploys go through Buildkite")
    assert "Drone" not in agent.text("load_context")
    page.get_by_role("button", name="Trash").click()
    page.get_by_role("button", name="Erase").click()
    expect(page.get_by_role("link", name="Deploys go through Drone")).to_be_visible()


def test_an_inferred_link_is_confirmed(page, agent):
    first = agent.save("The ledger rounds half-even")
    second = agent.save("Reports follow the ledger, which rounds half-even")
    agent.indexed()
    page.goto(f"/contexts/{second}")
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_role("heading", name="Stated causes")).to_be_visible()
    assert agent.get_context(snapshot_id=second)["causes"][0]["id"] == first


def test_settings_make_a_token_set_the_zone_and_rename(page, agent):
    agent.save("Something", timestamp="2026-01-05T12:00:00Z")
    page.goto("/settings")
    page.locator("#tokens").get_by_label("Name").fill("laptop")
    page.get_by_role("button", name="Create token").click()
    assert len(Agent(agent.port, page.locator("#new-token").inner_text()).load()) == 1
    page.get_by_label("Time zone").fill("Europe/Berln")
    page.get_by_role("button", name="Save settings").click()
    expect(page.locator("#workspace .error")).to_contain_text("Europe/Berlin")
    page.get_by_label("Time zone").fill("europe/berlin")
    page.get_by_role("button", name="Save settings").click()
    page.get_by_text("Rename", exact=True).click()
    page.get_by_label("New name").fill("store")
    page.get_by_role("button", name="Rename project").click()
    expect(page.get_by_text("store (also shop)")).to_be_visible()
    assert "13:00:00+01:00" in agent.text("load_context")


def test_a_form_never_undoes_a_colleagues_edit(page, agent):
    saved = agent.save("Limit is 100\nrequests", tags=["api"])

    def edit_meanwhile(label, typed, theirs):
        page.goto(f"/contexts/{saved}")
        page.get_by_text("Edit", exact=True).click()
        form = page.locator("form:has([value=edit])")
        form.get_by_label(label).fill(typed)
        agent.update_context(snapshot_id=saved, content=theirs)
        form.get_by_role("button").click()
        page.wait_for_load_state()

    edit_meanwhile("Tags", "limits", "Limit is 500")
    expect(page.get_by_text("Saved.")).to_be_visible()
    context = agent.get_context(snapshot_id=saved)
    assert (context["content"], context["summary"], context["tags"]) == ("Limit is 500", "Limit is 500", ["limits"])
    edit_meanwhile("Content", "Limit is 600", "Limit is 700")
    expect(page.get_by_role("alert")).to_contain_text("Limit is 700")
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert agent.get_context(snapshot_id=saved)["summary"] == "Limit is 600"
