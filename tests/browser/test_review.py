from playwright.sync_api import expect

from tests.browser.test_every_page import MARKUP, faults
from tests.doors import ago
from tests.review.conftest import broken_premise, contradiction, one_of_each, pair_up, settle, waiting  # noqa: F401


def test_the_queue_is_worked_off_by_keyboard(page, agent, one_of_each):  # noqa: F811
    page.goto("/review")
    for item in one_of_each:
        expect(page.locator(f"#{item['id']}")).to_be_focused()
        page.keyboard.press("1")
        expect(page.locator(f"#{item['id']}.settled")).to_be_visible()
    expect(page.locator(".empty")).to_have_text("Nothing is waiting for review.")
    expect(page.locator("[data-review-count]")).to_be_hidden()
    assert waiting(agent) == []


def test_u_undoes_what_was_settled_last(page, agent, one_of_each):  # noqa: F811
    second = one_of_each[1]["id"]
    page.goto("/review")
    page.keyboard.press("j")
    page.keyboard.press("2")
    expect(page.locator("[data-review-count]")).to_have_text(str(len(one_of_each) - 1))
    page.keyboard.press("u")
    expect(page.locator(f"#{second}.waiting")).to_be_focused()
    assert waiting(agent) == one_of_each


def test_a_row_is_settled_where_it_stands(page, one_of_each):  # noqa: F811
    page.set_viewport_size({"width": 1000, "height": 400})
    page.goto("/review")
    row = page.locator("[id^=proposal-]")
    row.evaluate("row => row.scrollIntoView()")
    top = row.bounding_box()["y"]
    row.get_by_role("button", name="Dismiss").click()
    expect(row).to_contain_text("Dismissed.")
    assert row.bounding_box()["y"] == top


def test_a_double_click_does_not_undo(page, agent):
    item, _, _ = contradiction(agent)
    page.goto("/review")
    page.get_by_role("button", name="Both hold").click()
    page.get_by_role("button", name="Undo").dispatch_event("click", {"detail": 2})
    page.wait_for_selector(".htmx-request", state="detached")
    expect(page.locator(f"#{item['id']}.settled")).to_be_visible()
    assert waiting(agent) == []


def test_a_stale_tab_is_told_what_happened(page, agent):
    item, earlier, later = contradiction(agent)
    page.goto("/review")
    settle(agent, item, "both_hold")
    page.get_by_role("button", name="Later replaces earlier").click()
    expect(page.get_by_role("alert")).to_contain_text("Both hold")
    assert agent.load() == [later, earlier]


def test_what_was_typed_outlasts_a_refusal(page, agent):
    broken_premise(agent)
    page.goto("/review?kind=flag")
    page.keyboard.press("2")
    page.keyboard.type("Vite 7, just 1 upgrade")
    agent.observe("node", "24", "state")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("node became 24")
    expect(page.get_by_label("What holds now")).to_have_value("Vite 7, just 1 upgrade")
    page.get_by_role("button", name="Save and replace").click()
    expect(page.locator(".settled")).to_contain_text("Replaced by a new note")


def test_markup_stays_text(page, agent):
    pair_up(agent, agent.save(MARKUP, timestamp=ago(days=1)), agent.save(f"Now {MARKUP}"))
    page.goto("/review")
    page.keyboard.press("2")
    expect(page.locator(".settled")).to_contain_text(MARKUP)
    expect(page.locator("main img, main script")).to_have_count(0)


def test_it_is_accessible_and_fits_a_phone(page, agent, one_of_each):  # noqa: F811
    settle(agent, one_of_each[-1], "settle")
    paths = ["/review", "/review?settled", f"/contexts/{waiting(agent, kind='pair')[0]['context_id']}"]
    assert [fault for path in paths for fault in faults(page, path)] == []
