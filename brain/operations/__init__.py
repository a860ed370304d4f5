from brain.operations import briefing, context, foresight, hooks, insights, saves, search, sessions, tasks

__all__ = ["briefing", "context", "foresight", "hooks", "insights", "saves", "search", "sessions", "tasks"]
