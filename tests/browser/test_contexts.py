from playwright.sync_api import expect


def test_the_empty_overview_turns_live_at_the_first_save(page, agent):
    expect(page.get_by_role("heading", name="Connect an agent")).to_be_visible()
    page.wait_for_selector("body[data-live]")
    agent.save("The first thing worth remembering")
    expect(page.locator("#recent")).to_contain_text("The first thing worth remembering")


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


def test_a_search_starts_from_the_keyboard(page, agent):
    agent.save("Deploys go through Jenkins", caused_by=agent.save("Builds take an hour"))
    page.goto("/contexts")
    page.keyboard.press("/")
    page.keyboard.type("jenkins\n")
    page.wait_for_url("**q=jenkins**")
    page.get_by_role("link", name="Deploys go through Jenkins").click()
    expect(page.locator(".graph .node")).to_have_count(2)


def test_an_edit_shows_as_a_word_diff(page, agent):
    page.goto(f"/contexts/{agent.save('Deploys go through Jenkins')}")
    page.get_by_text("Edit", exact=True).click()
    page.locator("details[open]").get_by_label("Content").fill("Deploys go through Drone")
    page.get_by_role("button", name="Save changes").click()
    expect(page.locator("#versions .text").first.locator("del, ins")).to_have_text(["Jenkins", "Drone"])


def test_erasing_a_successor_brings_back_what_it_replaced(page, agent):
    page.goto(f"/contexts/{agent.save('Deploys go through Drone')}")
    page.get_by_text("Supersede", exact=True).click()
    page.locator("details[open]").get_by_label("Content").fill("Deploys go through Buildkite")
    page.get_by_role("button", name="Save and replace").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Deploys go through Buildkite")
    assert "Drone" not in agent.text("load_context")
    page.get_by_role("button", name="Trash").click()
    page.get_by_role("button", name="Erase").click()
    expect(page.get_by_role("link", name="Deploys go through Drone")).to_be_visible()


def test_a_cause_is_found_by_searching(page, agent):
    agent.save("Builds take an hour")
    page.goto(f"/contexts/{agent.save('Cache the wheels')}")
    page.get_by_text("Link", exact=True).click()
    page.get_by_label("Find the context").fill("builds")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Caused by it").click()
    expect(page.get_by_role("heading", name="Stated causes")).to_be_visible()


def test_an_inferred_link_is_confirmed(page, agent):
    first = agent.save("The ledger rounds half-even")
    second = agent.save("Reports follow the ledger, which rounds half-even")
    agent.indexed()
    page.goto(f"/contexts/{second}")
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_role("heading", name="Stated causes")).to_be_visible()
    assert agent.get_context(snapshot_id=second)["causes"][0]["id"] == first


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
