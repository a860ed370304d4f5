import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.doors import missing
from wakeiq.accounts import sign_in_links


@pytest.fixture(scope="package")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        missing("Chromium is not installed")
    # Playwright keeps an event loop open on this thread, which Django would take for async code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def page(browser, team):
    """Signed in. Fails on a console error or a request to another host."""
    origin, problems = f"http://127.0.0.1:{team.port}", []
    with browser.new_context(base_url=origin) as context:
        page = context.new_page()
        page.set_default_timeout(15_000)
        # Chromium logs a refused form's status as an error.
        refusal = re.compile("status of (409|422)")
        page.on(
            "console",
            lambda line: line.type == "error" and not refusal.search(line.text) and problems.append(line.text),
        )
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda request: origin in request.url or problems.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else problems.append("alert"))
        page.goto(sign_in_links.create(team.member.user))
        yield page
    assert problems == []
