from brain.operations import finding, opening, saving

__all__ = ["finding", "opening", "saving"]
