"""The sample's conversations. They go through the real hooks, so what each was given is what WakeIQ would give."""

import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from brain import indexing
from brain.demo.notes import PROJECT, as_agent
from brain.hooks.operations import recall_at_files, recall_in_session, start_session
from brain.lessons import votes
from brain.notes.operations.saves import save_context
from brain.prediction import usage
from brain.sessions.models import Fate
from brain.sessions.operations import capture_session
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.storage import db
from wakeiq_client.shared import attempts

_ANSWER_TAKES = timedelta(minutes=9)
_READING_TAKES = timedelta(minutes=4)


@dataclass(frozen=True)
class Conversation:
    hours_ago: float
    client: str
    branch: str
    exchanges: list[tuple[str, str]]
    traces: dict[str, Any] = field(default_factory=dict)
    note: str = ""  # what the agent saved at the end
    commands: tuple[tuple[str, str, int], ...] = ()  # each with its output and exit status
    fate: str = ""  # what git would say of its work


_RIGHT_TARGET = ("make test-unit", "412 passed", 0)
_WRONG_TARGET = ("make unit", "make: *** No rule to make target 'unit'.  Stop.", 2)


_CONVERSATIONS = [
    Conversation(
        120,
        "claude-code",
        "cart-cache",
        [
            (
                "Cache each cart's total in Redis, so that the checkout page loads faster.",
                "Cart totals are now cached in Redis for ten minutes, and the checkout page loads in 140 ms.",
            ),
            ("Never put Co-Authored-By lines in commit messages.", "I amended the commit, and the line is gone."),
        ],
        {"files_changed": ["cart/store.py"], "commits": [{"hash": "c41d7e2", "subject": "Cache cart totals"}]},
        fate=Fate.NOT_MERGED,
    ),
    Conversation(
        96,
        "codex",
        "main",
        [
            (
                "A customer was shown an old cart total after a coupon expired. Drop the cache of cart totals.",
                "I removed the Redis cache of cart totals, because a coupon can expire while a total is cached. "
                "An index on the cart's items now loads the checkout page in 150 ms.",
            ),
            ("Never put Co-Authored-By lines in commit messages.", "I took the line out of the commit."),
        ],
        {"files_changed": ["cart/store.py"], "commits": [{"hash": "0be55a8", "subject": "Index cart items"}]},
    ),
    Conversation(
        70,
        "gemini",
        "main",
        [
            (
                "The tests fail on my new laptop with ECONNREFUSED 127.0.0.1:6379. What is missing?",
                "Redis is not running. `make services` starts it, and after that all 412 tests pass. "
                "I made `make test` depend on `services`, so that the next laptop does not meet this.",
            )
        ],
        {"files_changed": ["Makefile"], "commits": [{"hash": "3f9c2ab", "subject": "Start the services for tests"}]},
    ),
    Conversation(
        49,
        "codex",
        "flaky-checkout",
        [
            (
                "The checkout test fails about one run in five on CI. Find out why.",
                "It fails only when two workers run at once. Both build their cart with the id `test-cart`, "
                "so one empties the other's between adding an item and paying. The shop itself is sound.",
            ),
            (
                "Would a retry be enough?",
                "A retry would hide it, and would hide a real race too. Each worker now gets a cart id of its own, "
                "and the test passed 200 runs in a row on four workers.",
            ),
        ],
        {
            "files_read": [".ci/test.yml", "cart/store.py"],
            "files_changed": ["tests/conftest.py"],
            "commits": [{"hash": "b71e04d", "subject": "Give each test worker its own cart id"}],
        },
        note="The checkout test was flaky because two workers shared one cart id.",
        commands=(_WRONG_TARGET, _RIGHT_TARGET),
        fate=Fate.MERGED,
    ),
    Conversation(
        26,
        "claude-code",
        "partial-refunds",
        [
            (
                "Add partial refunds, so that support can refund one item of an order.",
                "Refunds go through the ledger here, so I will build on that:\n\n"
                "1. `Refund` gets lines, each with an item and a quantity.\n"
                "2. The ledger books one entry for each line, in whole cents.\n"
                "3. The provider is called once, after the ledger has committed.\n\n"
                "**One thing to decide:** a discount on the whole order has to be spread over its items.",
            ),
            (
                "Spread it by price, and put the odd cent on the final line.",
                "Done. Three items at 10.00 with 1.00 off are refunded as 9.67, 9.67 and 9.66:\n\n"
                "```python\nshares = [discount * item.cents // total for item in items]\n"
                "shares[-1] += discount - sum(shares)\n```\n\n"
                "I log the provider's whole reply for now, to make a failed refund easy to trace.",
            ),
            (
                "Never log the payment provider's replies. They hold card details.",
                "I removed that, and only the refund's id is logged. Refunding an item twice is not refused yet: "
                "`test_an_item_is_refunded_once` fails until the ledger checks earlier refunds.",
            ),
        ],
        {
            "files_read": ["payments/provider.py", "orders/models.py"],
            "files_changed": ["payments/refunds.py", "payments/ledger.py", "tests/test_refunds.py"],
            "commits": [{"hash": "e02d7c1", "subject": "Book a refund line by line"}],
            "failing_tests": ["tests/test_refunds.py::test_an_item_is_refunded_once"],
        },
        commands=(_WRONG_TARGET, _RIGHT_TARGET),
    ),
    Conversation(
        21,
        "copilot",
        "main",
        [
            (
                "The platform team has moved the build hosts to Node 22. Update the repository to match.",
                "`.nvmrc` and the CI image are on Node 22.11.0, and the build passes. "
                "We stayed on Vite 5 only because of Node 18, so that decision is worth another look.",
            )
        ],
        {"files_changed": [".nvmrc", ".ci/test.yml"], "commits": [{"hash": "58aa9f3", "subject": "Build on Node 22"}]},
        commands=(_RIGHT_TARGET,),
    ),
    Conversation(
        1.5,
        "codex",
        "partial-refunds",
        [
            (
                "Finish the partial refunds: an item must not be refunded twice.",
                "The ledger now sums an item's earlier refunds under a row lock, and refuses more than was paid. "
                "Gift cards are still to do: their share has to go back to the card, and not to the bank.",
            )
        ],
        {
            "files_changed": ["payments/refunds.py", "payments/ledger.py"],
            "commits": [{"hash": "9d41b6e", "subject": "Refuse to refund more than was paid"}],
            "failing_tests": ["tests/test_refunds.py::test_a_gift_card_gets_its_share_back"],
        },
    ),
]  # fmt: skip


def hold(caller: Caller, now: datetime) -> None:
    for number, conversation in enumerate(_CONVERSATIONS):
        agent = as_agent(caller, conversation.client)
        _converse(
            agent,
            f"sample-{number}-{secrets.token_hex(3)}",
            conversation,
            now - timedelta(hours=conversation.hours_ago),
        )
        indexing.work_through_pending()


def _converse(agent: Caller, label: str, conversation: Conversation, at: datetime) -> None:
    here = {"project": PROJECT, "session": label, "client": conversation.client, "branch": conversation.branch}
    given = start_session(agent, **here).given
    _move_back(agent, label, at - timedelta(seconds=5))
    turns = []
    for asked, answered in conversation.exchanges:
        given += recall_in_session(agent, text=asked, given=given, **here).given
        given += recall_at_files(agent, files=conversation.traces["files_changed"], given=given, **here).given
        _move_back(agent, label, at + timedelta(seconds=1))
        turns += [
            {"role": "person", "text": asked, "at": at},
            {"role": "agent", "text": answered, "at": at + _ANSWER_TAKES},
        ]
        at += _ANSWER_TAKES + _READING_TAKES
    tried = attempts.Attempts(since=0)
    for command in conversation.commands:
        tried.ran(*command, (at - _READING_TAKES).isoformat())
    done = conversation.traces | _work(conversation, turns) | tried.arguments()
    capture_session(agent, turns=turns, **here, **done)
    if conversation.fate:
        with db.writing():
            projects.find(agent, PROJECT).sessions.filter(label=label).update(fate=conversation.fate, fate_at=at)
    if conversation.note:
        about = {"action_type": "research", "author_type": "ai-agent", "tags": ["tests", "checkout"]}
        save_context(agent, project=PROJECT, session=label, content=conversation.note, timestamp=at, **about)
    _move_back(agent, label, at)


def _work(conversation: Conversation, turns: list[dict[str, Any]]) -> dict[str, Any]:
    """It edits its files once it is asked, and runs the tests before its last answer."""
    failed = len(conversation.traces.get("failing_tests", ()))
    return {
        "edits": [{"path": path, "at": turns[0]["at"]} for path in conversation.traces["files_changed"]],
        "test_runs": [{"at": turns[-1]["at"], "passed": 412 - failed, "failed": failed, "is_clean": not failed}],
    }


def _move_back(agent: Caller, label: str, to: datetime) -> None:
    """What the hooks have just recorded happened then."""
    usage.flush()
    votes.flush()
    project = projects.find(agent, PROJECT)
    with db.writing():
        for rows in (project.briefings, project.uses, project.tellings):
            rows.filter(session=label, at__gt=to).update(at=to)
        projects.next_epoch(project)
