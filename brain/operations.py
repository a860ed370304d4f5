"""Loads every feature's operations. Agents are shown the tools in this order."""

from importlib import import_module

for module in (
    "recall.operations.briefing",
    "notes.operations.context",
    "why.operations",
    "reviews.operations.default_branch",
    "prediction.operations.foresight",
    "hooks.operations",
    "prediction.operations.insights",
    "reviews.operations.review",
    "notes.operations.reindex",
    "notes.operations.saves",
    "recall.operations.search",
    "recall.operations.digest",
    "sessions.operations",
    "tasks.operations",
    "lessons.operations",
    "overview.operations",
    "lessons.rules.operations",
):
    import_module(f"brain.{module}")
