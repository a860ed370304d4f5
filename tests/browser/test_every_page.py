"""The `page` fixture adds to each test: no console error, no dialog, and no request to another host."""

import csv
from urllib.parse import quote, urlencode

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from brain import demo
from brain.models import Session
from playbooks.views.tabs import TABS
from tests.sessions.conftest import capture

SETTINGS = ["/settings", "/settings/alerts", "/settings/members", "/settings/data"]
LISTS = ["/", "/sessions", "/tasks", "/contexts", "/recall", "/cognitive", "/world-model", "/playbooks"]
MARKUP = "=1+1 <script>alert(1)</script><img src=//127.0.0.1:9/a.png> {{7*7}} %{x}"


def playbook_tabs(name):
    return [f"/playbooks/{quote(name)}?view={view}" for view in TABS]


def visit(page, path):
    assert page.goto(path).ok, path
    page.wait_for_selector(".chart:not(.js-plotly-plot), section:empty, .htmx-request", state="detached")


def faults(page, path):
    """Wide and light, then on a phone and dark."""
    for width, scheme in ((1280, "light"), (360, "dark")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        visit(page, path)
        page.evaluate("document.querySelector('main details')?.setAttribute('open', '')")
        if page.evaluate("document.documentElement.scrollWidth") > width:
            yield path, width, "scrolls sideways"
        for found in Axe().run(page).response["violations"]:
            if found["impact"] in ("serious", "critical"):
                yield path, scheme, found["id"], found["nodes"][0]["html"]


def test_every_page_of_the_demo_is_accessible_and_fits_a_phone(page, team, agent):
    demo.fill(team.caller)
    decision = agent.search("Stay on Vite 5", project=demo.PROJECT)[0]
    details = [
        f"/contexts/{decision}?link=node",
        f"/sessions/{Session.objects.within(team.caller).filter(label__startswith='sample-4-')[0].label}",
        "/sessions?q=refunds",
        "/recall?text=Why+do+we+stay+on+Vite+5",
        "/recall?occasion=start",
        "/world-model/alerts",
        "/world-model?entity=node",
        "/world-model?entity=p95+latency",
    ]
    paths = [*LISTS, *details, *playbook_tabs(demo.PROJECT), *SETTINGS, "/login"]
    found = [str(fault) for path in paths for fault in faults(page, path)]
    assert not found, "\n".join(found)
    visit(page, "/admin/")


def test_an_empty_install_says_what_to_do_next(page):
    for path in LISTS:
        visit(page, path)
        expect(page.locator(".empty")).to_contain_text("yet")


def test_markup_and_formulas_stay_text_in_pages_charts_and_csv(page, agent):
    saved = agent.save(MARKUP, project=MARKUP, tags=[MARKUP], rationale=MARKUP)
    agent.save("What followed", project=MARKUP, caused_by=saved)
    agent.observe_all(MARKUP, ["up", MARKUP], "state", project=MARKUP)
    agent.add({"content": MARKUP, "section": MARKUP}, playbook=MARKUP)
    capture(agent, MARKUP, MARKUP, project=MARKUP, branch=MARKUP, files_changed=[MARKUP])
    agent.create_task(project=MARKUP, objective=MARKUP)
    entity = f"/world-model?{urlencode({'entity': MARKUP})}"
    lists = [path for path in LISTS if path != "/recall"]
    for path in [
        *lists,
        "/recall?occasion=list",
        "/sessions/monday?q=alert",
        f"/contexts/{saved}",
        *playbook_tabs(MARKUP),
        "/settings",
        entity,
    ]:
        visit(page, path)
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img, main script:not([type='application/json'])")).to_have_count(0)
    expect(page.locator(".chart .ytick").last).to_contain_text("=1+1 <script>")
    page.goto("/settings/data")
    page.locator("select[name=format]").select_option("csv")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    cells = [cell for row in csv.reader(download.value.path().read_text("utf-8-sig").splitlines()) for cell in row]
    assert {cell for cell in cells if "1+1" in cell} == {f"'{MARKUP}"}
