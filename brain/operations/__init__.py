from brain.operations import briefing, finding, foresight, insights, opening, saving, sessions

__all__ = ["briefing", "finding", "foresight", "insights", "opening", "saving", "sessions"]
