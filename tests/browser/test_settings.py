from playwright.sync_api import expect

from tests.doors import Agent


def test_a_double_click_makes_one_token_that_works(page, agent):
    agent.save("Something")
    page.goto("/settings")
    page.locator("#tokens").get_by_label("Name").fill("laptop")
    page.get_by_role("button", name="Create token").dblclick()
    assert len(Agent(agent.port, page.locator("#new-token").inner_text()).load()) == 1
    expect(page.locator(".error")).to_have_count(0)


def test_a_misspelt_time_zone_is_put_right(page, agent):
    agent.save("Something", timestamp="2026-01-05T12:00:00Z")
    page.goto("/settings")
    page.get_by_label("Time zone").fill("Europe/Berln")
    page.get_by_role("button", name="Save settings").click()
    expect(page.locator("#workspace .error")).to_contain_text("Europe/Berlin")
    page.get_by_label("Time zone").fill("europe/berlin")
    page.get_by_role("button", name="Save settings").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert "13:00:00+01:00" in agent.text("load_context")


def test_a_project_is_renamed(page, agent):
    agent.save("Something")
    page.goto("/settings")
    page.get_by_text("Rename", exact=True).click()
    page.locator("details[open]").get_by_role("combobox").select_option("shop")
    page.get_by_label("New name").fill("store")
    page.get_by_role("button", name="Rename project").click()
    expect(page.get_by_text("store (also shop)")).to_be_visible()
