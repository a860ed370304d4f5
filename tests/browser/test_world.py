import time

from playwright.sync_api import expect

from tests.doors import ago, eventually


def test_the_list_and_the_chart_follow_new_observations(page, agent):
    agent.observe("latency", "200 ms", observed_at=ago(hours=2))
    page.goto("/world-model")
    page.wait_for_selector("body[data-live]")
    agent.observe("latency", "210 ms", observed_at=ago(hours=1))
    expect(page.locator(".entities")).to_contain_text("210 ms")
    page.locator(".entities").get_by_role("link", name="latency").click()
    page.wait_for_selector("body[data-live] .chart .point")
    expect(page.get_by_text("large move")).to_be_visible()  # an unseen alert must not hold the refresh back
    page.mouse.move(0, 0)
    agent.observe("latency", "205 ms")
    expect(page.get_by_role("heading", level=1)).to_contain_text("latency: 205 ms")
    expect(page.locator(".chart .trace").first.locator(".point")).to_have_count(3)


def test_a_change_during_a_refresh_is_not_lost(page, agent):
    agent.observe("latency", "200 ms", observed_at=ago(hours=1))
    page.goto("/world-model")
    page.wait_for_selector("body[data-live]")
    held = []
    page.route("**/world-model", lambda route: held.append((route, route.fetch())), times=1)
    page.evaluate("void refresh()")
    eventually(lambda: page.title() and held)  # routes are handled only while Playwright is called
    agent.observe("latency", "205 ms")
    eventually(lambda: page.evaluate("isStale"))
    route, outdated = held[0]
    route.fulfill(response=outdated)
    expect(page.locator(".entities")).to_contain_text("205 ms")


def test_a_change_before_the_socket_opens_is_not_lost(page, agent):
    agent.observe("latency", "200 ms", observed_at=ago(hours=1))

    def change_after_drawing(route):
        agent.observe("latency", "205 ms")
        time.sleep(2)  # by now it has been announced, to nobody
        route.continue_()

    page.route("**/app.js*", change_after_drawing, times=1)
    page.goto("/world-model")
    expect(page.locator(".entities")).to_contain_text("205 ms")


def test_a_broken_premise_is_followed_from_its_entity_and_reviewed(page, agent):
    agent.observe("node", "18.20.4", "state", observed_at=ago(days=1))
    agent.save("Stay on Vite 5", action_type="decision", assumes=["node < 20"])
    agent.observe("node", "22.11.0", "state")
    page.goto("/world-model?entity=node")
    page.get_by_role("link", name="Stay on Vite 5").first.click()
    page.get_by_role("button", name="It still stands").click()
    expect(page.get_by_text("Needs review.")).to_have_count(0)
    page.goto("/")
    expect(page.get_by_role("heading", name="To review")).to_have_count(0)


def test_an_uploaded_csv_becomes_an_entity_whose_values_can_be_retracted(page):
    table = f"entity,value,observed_at\ncoverage,81%,{ago(days=1)}\n".encode()
    page.goto("/settings/data")
    page.get_by_label("Files").set_input_files({"name": "ci.csv", "mimeType": "text/csv", "buffer": table})
    page.get_by_label("Into the project").fill("shop")
    page.get_by_role("button", name="Import").click()
    expect(page.locator(".banner.good")).to_be_visible()
    page.goto("/world-model?entity=coverage")
    page.get_by_role("button", name="Retract").click()
    expect(page.get_by_text("Retracted.")).to_be_visible()


def test_a_value_is_corrected_from_its_point_on_the_chart(page, agent):
    agent.observe_all("latency", ["200 ms", "21 ms", "205 ms"], minutes_apart=60)
    page.goto("/world-model?entity=latency")
    page.locator(".chart .trace").first.locator(".point").nth(1).click(force=True)
    expect(page.get_by_label("The right value")).to_have_value("21 ms")
    page.get_by_label("The right value").fill("201")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Corrected 21 ms to 201 ms.")).to_be_visible()
    expect(page.get_by_text("large move")).to_have_count(0)
