"""Nothing typed is lost, and nothing is sent twice."""

import pytest
from playwright.sync_api import expect


@pytest.fixture
def editing(page, agent):
    saved = agent.save("Limit is 100")
    page.goto(f"/contexts/{saved}")
    page.wait_for_selector("body[data-live]")
    page.get_by_text("Edit", exact=True).click()
    content(page).fill("My long rewrite")
    return saved


def content(page):
    return page.locator("form:has([value=edit])").get_by_label("Content")


def test_showing_new_activity_keeps_an_edit(page, agent, editing):
    agent.update_context(snapshot_id=editing, pinned=True)
    page.get_by_role("button", name="New activity").click()
    expect(page.get_by_text("◆ pinned")).to_be_visible()
    expect(content(page)).to_be_visible()
    expect(content(page)).to_have_value("My long rewrite")


def test_another_button_keeps_an_edit(page, editing):
    page.get_by_role("button", name="Pin").click()
    expect(page.get_by_text("Pinned.")).to_be_visible()
    expect(content(page)).to_have_value("My long rewrite")


def test_a_draft_still_notices_a_colleagues_edit(page, agent, editing):
    agent.update_context(snapshot_id=editing, content="Limit is 500")
    page.reload()
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_role("alert")).to_contain_text("Limit is 500")


def test_a_draft_can_be_discarded(page, editing):
    page.reload()
    page.get_by_role("button", name="Discard it").click()
    expect(content(page)).to_have_value("Limit is 100")


def test_a_saved_edit_leaves_no_draft(page, editing):
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="Discard it", include_hidden=True)).to_have_count(0)


def test_a_form_is_sent_once_however_often_it_is_submitted(page, agent):
    agent.add("Be brief")
    page.goto("/playbooks/shop")
    # In one step, since a live refresh may replace the form between two.
    submit = 'dispatchEvent(new Event("submit", {bubbles: true, cancelable: true}))'
    assert page.evaluate(f'[1, 2].map(() => document.querySelector("form.votes").{submit})') == [True, False]


def test_a_vote_keeps_its_place_on_the_page(page, agent):
    agent.add(*(f"Rule {number}" for number in range(45)))
    page.goto("/playbooks/shop")
    page.get_by_role("button", name="Helpful: 0").last.click()
    expect(page.get_by_role("button", name="Helpful: 1")).to_be_in_viewport()


def test_an_arrow_key_alone_does_not_switch_the_project(page, agent):
    for project in ("a", "b", "c"):
        agent.save(f"In {project}", project=project)
    page.goto("/contexts?project=a")
    page.get_by_role("combobox", name="Project").focus()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("link", name="In c")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("link", name="In a")).to_be_visible()


def drafts_shown(page):
    return page.get_by_role("button", name="Discard it", include_hidden=True)


def test_a_draft_stays_with_its_entity(page, agent):
    for entity in ("latency", "errors"):
        agent.observe(entity, "200")
    bound = page.locator("[name=alert_above]")
    page.goto("/world-model?project=shop&entity=latency")
    page.locator("details:has([name=alert_above]) > summary").click()
    bound.fill("250")
    page.goto("/world-model?project=shop&entity=errors")
    expect(bound).to_have_value("")
    page.goto("/world-model?entity=latency&range=7d")
    expect(bound).to_have_value("250")


def test_a_draft_outlasts_a_form_that_never_arrived(page, editing):
    address = page.url
    of_a_proxy = "<link rel=icon href=/static/icon.svg>A proxy's own page"
    page.route(address, lambda route: route.fulfill(body=of_a_proxy, content_type="text/html"), times=1)
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_text("A proxy's own page")).to_be_visible()
    page.goto(address)
    expect(content(page)).to_have_value("My long rewrite")
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    expect(drafts_shown(page)).to_have_count(0)


def test_a_draft_does_not_hide_the_error_of_another_form(page, agent):
    agent.observe("latency", "200 ms")
    page.goto("/world-model?project=shop&entity=latency")
    page.locator("details:has([name=value]) > summary").first.click()
    page.locator("details [name=value]:visible").fill("210 ms")
    page.locator("details:has([name=alert_above]) > summary").click()
    page.locator("[name=alert_above]").fill("plenty")
    page.get_by_role("button", name="Save rules").click()
    expect(page.get_by_role("alert")).to_be_visible()
    expect(drafts_shown(page)).to_have_count(1)

    page.locator("[name=alert_above]").fill("250 ms")
    with page.expect_navigation():
        page.get_by_role("button", name="Save rules").click()
    expect(drafts_shown(page)).to_have_count(1)
    expect(page.locator("details [name=value]:visible")).to_have_value("210 ms")
