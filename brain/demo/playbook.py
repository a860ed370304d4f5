"""The sample's playbook: bullets that help, one that harms, and two that contradict each other."""

# ruff: noqa: E501
from brain.demo.notes import PROJECT
from playbooks.operations.changes import ace_update_playbook
from playbooks.operations.loop import ace_curate, ace_generate, ace_reflect
from wakeiq.accounts.access import Caller

_BULLETS = {
    "Testing": ["Start the services before running the tests", "Give each test worker its own cart id"],
    "Deploying": ["Run migrations before switching traffic", "Run migrations after switching traffic", "Deploy on Friday evening, when traffic is low"],
}  # fmt: skip


def fill(caller: Caller) -> None:
    deltas = [
        {"operation": "ADD", "bullet": {"section": section, "content": text}}
        for section in _BULLETS
        for text in _BULLETS[section]
    ]
    uids = [one.bullet_id for one in ace_update_playbook(caller, context_id=PROJECT, delta_operations=deltas).applied]
    for task in ("Deploy the refunds change", "Deploy the new search", "Deploy the invoice fix"):
        trajectory = {
            "context_id": PROJECT,
            "trajectory_id": ace_generate(caller, context_id=PROJECT, query=task).trajectory_id,
        }
        lessons = ["Warm the product cache before switching traffic"]
        ace_reflect(
            caller, **trajectory, outcome="success", helpful_ids=uids[2:3], harmful_ids=uids[4:], lessons=lessons
        )
        ace_curate(caller, **trajectory, apply=True)
