from brain.operations import briefing, context, foresight, hooks, insights, saves, search

__all__ = ["briefing", "context", "foresight", "hooks", "insights", "saves", "search"]
