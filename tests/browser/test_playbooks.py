from playwright.sync_api import expect


def test_undoing_an_edit_keeps_a_later_vote(page, agent):
    page.goto("/playbooks")
    page.get_by_text("New playbook").click()
    page.locator("details[open]").get_by_label("Name").fill("shop")
    page.get_by_label("Strategy").fill("Deploy on Monday")
    page.get_by_role("button", name="Add", exact=True).click()
    page.locator("a.bullet").click()
    page.locator("#bullet").get_by_label("Strategy").fill("Deploy on Tuesday")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("button", name="Helpful: 0").click()
    expect(page.get_by_role("button", name="Helpful: 1")).to_be_visible()
    assert agent.bullets() == {"Deploy on Tuesday": (1, 0)}
    page.get_by_role("link", name="Revisions").click()
    page.get_by_role("listitem").filter(has=page.locator("del")).get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Undone.")).to_be_visible()
    assert agent.bullets() == {"Deploy on Monday": (1, 0)}


def test_a_conflict_is_settled_from_the_overview(page, agent, needs_model):
    agent.add("Run migrations before switching traffic", "Run migrations after switching traffic")
    page.goto("/")
    page.get_by_role("link", name="Review it").click()
    page.get_by_role("button", name="Drop the newer").click()
    expect(page.get_by_text("Nothing is waiting for review.")).to_be_visible()
    assert list(agent.bullets()) == ["Run migrations before switching traffic"]


def test_a_trajectory_shows_the_bullets_it_voted_on(page, agent):
    voted = agent.add("Warm the cache first")
    started = agent.ace_generate(context_id="shop", query="Deploy")["trajectory_id"]
    agent.ace_reflect(context_id="shop", trajectory_id=started, outcome="success", helpful_ids=voted)
    page.goto("/playbooks/shop?view=trajectories")
    expect(page.get_by_text("Helpful: Warm the cache first")).to_be_visible()
