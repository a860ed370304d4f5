import time

from playwright.sync_api import expect

from tests.sessions.conftest import capture
from wakeiq.accounts import sign_in_links


def test_a_long_turn_unfolds_to_its_end(page, agent):
    capture(agent, "Explain the gateway in full", "A line about the gateway.\n" * 80 + "The very end.")
    page.goto("/sessions")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.get_by_text("The very end.")).to_be_hidden()
    page.get_by_text("more characters").click()
    expect(page.get_by_text("The very end.")).to_be_visible()


def test_keeping_a_turn_keeps_the_readers_place(page, agent):
    capture(agent, *(f"Step {number} of the migration" for number in range(30)))
    page.goto("/sessions/monday")
    page.get_by_role("button", name="Keep as a note").last.click()
    expect(page.get_by_role("link", name="Kept as a note")).to_be_in_viewport()


def test_a_session_grows_as_it_is_held(page, agent):
    capture(agent, "Why does the gateway time out?")
    page.goto("/sessions/monday")
    page.wait_for_selector("body[data-live]")
    capture(agent, "And the cache?")
    expect(page.get_by_text("And the cache?")).to_be_visible()


def test_an_open_page_lets_go_of_a_session_that_is_made_private(browser, team):
    colleague = team.add_member().agent
    capture(colleague, *(f"Step {number} of the Timbuktu plan" for number in range(30)))
    colleague.rest("POST", "/sessions/share", project="shop")
    with browser.new_context(base_url=f"http://127.0.0.1:{team.port}") as context:
        page = context.new_page()
        page.goto(sign_in_links.create(team.member.user))
        page.goto("/sessions/monday")
        page.wait_for_selector("body[data-live]")
        page.get_by_text("Step 29").scroll_into_view_if_needed()
        colleague.rest("POST", "/sessions/share", project="shop", shared=False)
        expect(page.get_by_text("Timbuktu")).to_have_count(0, timeout=15_000)


def test_a_session_is_erased_after_confirming(page, agent):
    capture(agent, "Why does the gateway time out?")
    page.goto("/sessions/monday")
    page.get_by_role("button", name="Erase this session").click()
    expect(page.locator(".empty")).to_contain_text("No session is kept")


def test_the_news_of_an_erasure_does_not_overtake_its_slow_answer(page, agent):
    def answer_late(route):
        answer = route.fetch(max_redirects=0)
        time.sleep(1.5)
        route.fulfill(response=answer)

    capture(agent, "Why does the gateway time out?")
    page.goto("/sessions/monday")
    expect(page.locator("body")).to_have_attribute("data-live", "on")
    page.route(
        "**/sessions/monday", lambda route: answer_late(route) if route.request.method == "POST" else route.continue_()
    )
    page.get_by_role("button", name="Erase this session").click()
    expect(page.locator(".empty")).to_contain_text("No session is kept")


def test_a_task_is_made_and_reassigned(page, agent):
    agent.save("Carts outgrew Redis")
    page.goto("/tasks")
    page.get_by_text("Add a task").click()
    page.get_by_label("What to do").fill("Move the carts")
    page.get_by_role("button", name="Queue it").click()
    page.get_by_role("link", name="Reassign").click()
    page.get_by_label("Give it to").fill("codex")
    page.keyboard.press("Enter")
    expect(page.locator("#queued .badge")).to_have_text("○ for codex")


def test_recall_keeps_the_words_from_one_occasion_to_the_next(page, agent):
    agent.save("Refunds go through the ledger")
    page.goto("/recall")
    page.get_by_label("A prompt").fill("Where do refunds go in the ledger?")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Search", exact=True).click()
    page.get_by_label("Mode").select_option("auditor")
    expect(page.locator("#reply")).to_contain_text("Auditor Mode")
