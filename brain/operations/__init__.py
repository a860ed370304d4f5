from brain.operations import briefing, finding, foresight, insights, opening, saving

__all__ = ["briefing", "finding", "foresight", "insights", "opening", "saving"]
