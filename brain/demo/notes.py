"""The sample's notes: decisions that rest on each other, and weeks of ordinary work."""

# ruff: noqa: E501
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from django.db.models import F

from brain.notes.operations.context import update_context
from brain.notes.operations.saves import save_context, save_contexts
from brain.prediction.operations.foresight import record_use, update_predictions
from brain.recall.operations.briefing import prime_context
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.storage import db

PROJECT = "demo (sample data)"

# A name, how many days ago, the text, and other arguments, in which links are by name.
_STORY: list[tuple[str, float, str, dict[str, Any]]] = [
    ("slow", 62, "Checkout is slow because every request opens a new database connection.", {"action_type": "research", "files": ["db/pool.py"], "tags": ["checkout", "database"]}),
    ("bouncer", 60, "Pool connections with PgBouncer.", {"action_type": "decision", "caused_by": "slow", "rationale": "No code has to change.", "tags": ["database"]}),
    ("pool", 41, "Pool connections in the app, ten for each worker.", {"action_type": "decision", "caused_by": "slow", "supersedes": "bouncer", "rationale": "PgBouncer broke prepared statements.", "assumes": ["p95 latency <= 400 ms"], "tags": ["database"]}),
    ("hosts", 36, "The build hosts run Node 18, and the platform team has no date for an upgrade.", {"action_type": "research", "tags": ["build", "node"]}),
    ("vite", 35, "Stay on Vite 5, because we are on Node 18.", {"action_type": "decision", "caused_by": "hosts", "rationale": "Vite 7 needs Node 20.19 or later.", "assumes": ["node < 20"], "tags": ["build", "vite"]}),
    ("patch", 26, "Patched the legacy image plugin to work with Vite 5.", {"action_type": "file_edit", "caused_by": "vite", "files": ["patches/image-plugin.patch"], "tags": ["build", "vite"]}),
    ("pin", 21, "Pinned Vitest to 2.x, the last line that runs on Vite 5.", {"action_type": "file_edit", "caused_by": "vite", "files": ["package.json"], "tags": ["tests", "vite"]}),
    ("money", 19, "Prices are whole cents. Never use floats for money.", {"action_type": "decision", "rationale": "Rounding lost a cent on one order in 300.", "author_type": "human", "tags": ["payments"]}),
    ("refunds", 12, "Refunds go through the ledger, never straight to the payment provider.", {"action_type": "decision", "caused_by": "money", "rationale": "The ledger is what the auditors read.", "files": ["payments/refunds.py"], "tags": ["payments", "ledger"]}),
    ("carts", 30, "An abandoned cart is kept in Redis for 7 days.", {"action_type": "decision", "files": ["cart/store.py"], "tags": ["cart", "redis"]}),
    ("longer", 4, "An abandoned cart is now kept in Redis for 30 days.", {"action_type": "decision", "rationale": "A fifth of those who come back do so in the second week.", "source": "codex", "tags": ["cart", "redis"]}),
    ("redis", 9, "Fixed ECONNREFUSED 127.0.0.1:6379 in the tests: start Redis with `make services` first.", {"files": ["Makefile"], "tags": ["tests", "redis"]}),
]  # fmt: skip
_TASKS = {
    "Add partial refunds": ["refunds", "money"],
    "Speed up the checkout": ["slow", "pool"],
    "Get the test suite running": ["redis", "pin"],
    "Prepare the quarterly audit": ["refunds"],
}
# What was found, what was changed, and how that was checked. Their order is a habit for WakeIQ to notice.
_FIXES = [
    ("A search for “café” finds nothing, since the index holds only “cafe”.", "Accents are folded in queries as well as in the index.", "Replayed last month's searches: 3% fewer end with no result."),
    ("Invoice PDFs lose their last line when an order has more than 24 items.", "The invoice table breaks across pages and repeats its header.", "Rendered the 50 largest orders, and every total matches."),
    ("Order emails go out twice when the mail provider answers slowly.", "Each email carries an idempotency key made from the order number.", "Forced 200 timeouts on staging, and no email was doubled."),
    ("Two customers can buy the last item if they pay in the same second.", "Stock is reserved with a row lock when payment begins.", "A load test of 500 buyers for 10 items sold exactly 10."),
    ("Discount codes are refused when they are pasted with a space.", "Codes are trimmed and upper-cased before the lookup.", "All 312 live discount codes still resolve."),
    ("Product photos make up 80% of the home page's weight.", "Thumbnails are served as AVIF, with WebP to fall back on.", "Lighthouse puts the largest paint at 1.9 s, down from 3.4 s."),
    ("VAT for Northern Ireland is worked out as for Great Britain.", "Postcodes that begin with BT follow the EU rules for goods.", "The accountant's 40 sample orders come out to the penny."),
    ("The nightly stock import stops at the first row with a bad barcode.", "Bad rows are set aside in a report, and the import goes on.", "Yesterday's supplier file loads 18,204 rows and reports 3."),
    ("Password reset links still work after the password was changed.", "A reset token includes the password's hash, so a change voids it.", "An old reset link now answers 410 in the browser tests."),
    ("The address form cannot be completed with a screen reader.", "Every address field has a label, and errors are announced.", "axe reports no violation on the three address pages."),
    ("Delivery estimates ignore public holidays.", "The carrier's holiday calendar is read when dates are estimated.", "Estimates for Easter week agree with the carrier's own."),
    ("The sitemap lists products that were withdrawn.", "Withdrawn products leave the sitemap and redirect to their category.", "A crawl of the sitemap meets no 404."),
    ("Wish lists are lost when a guest signs in.", "A guest's wish list is merged into the account's at sign-in.", "Signing in with overlapping wish lists leaves no duplicate."),
    ("The sales report counts an order on the day it was placed in UTC.", "Reports group orders by the shop's own time zone.", "March's daily sales equal the bank's settlements."),
    ("Webhooks from the warehouse are accepted without a signature.", "Warehouse webhooks need an HMAC that is under five minutes old.", "A replayed warehouse webhook is refused with 401."),
    ("Reviews with emoji are cut off in the middle of a character.", "Review excerpts are shortened by grapheme rather than by byte.", "None of 9,000 stored reviews renders a broken character."),
]  # fmt: skip


def as_agent(caller: Caller, client: str) -> Caller:
    return replace(caller, name=client)


def save(caller: Caller, now: datetime) -> dict[str, str]:
    """Returns the ids of the story's notes, by name."""
    _save_fixes(caller, now)
    saved: dict[str, str] = {}
    for name, days, content, arguments in _STORY:
        linked = {link: saved[arguments[link]] for link in ("caused_by", "supersedes") if link in arguments}
        usual = {"author_type": "ai-agent", "source": "claude-code", "timestamp": now - timedelta(days)}
        saved[name] = save_context(caller, project=PROJECT, content=content, **usual | arguments | linked).id
    update_context(caller, snapshot_id=saved["money"], pinned=True)
    update_context(caller, snapshot_id=saved["pool"], content="Pool connections in the app, twenty for each worker.")
    return saved


def use(caller: Caller, saved: dict[str, str]) -> None:
    """Real briefings and uses, three a day, moved back to before the sessions."""
    project, agent, tasks = projects.find(caller, PROJECT), as_agent(caller, "claude-code"), list(_TASKS) * 4
    for number, task in enumerate(tasks):
        told = {"project": PROJECT, "task": task, "session": f"sample-{number}"}
        prime_context.answer(agent, told | {"limit": 3})
        record_use(agent, **told, snapshot_ids=[saved[name] for name in _TASKS[task]])
    with db.writing():
        for number in range(len(tasks)):
            earlier = timedelta(days=3, hours=8 * (len(tasks) - number))
            for rows in (project.briefings, project.uses):
                rows.filter(session=f"sample-{number}").update(at=F("at") - earlier)
        projects.next_epoch(project)
    update_predictions(caller, project=PROJECT)


def _save_fixes(caller: Caller, now: datetime) -> None:
    rows = []
    for number, steps in enumerate(_FIXES):
        began = now - timedelta(days=52 - 3 * number)
        for place, (action, content) in enumerate(zip(("research", "file_edit", "tool_use"), steps, strict=True)):
            at = began + timedelta(minutes=20 * place)
            rows.append({"content": content, "action_type": action, "source": "codex", "timestamp": at})
    save_contexts(caller, project=PROJECT, contexts=rows)
