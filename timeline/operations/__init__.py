from timeline.operations import curation, history, observations

__all__ = ["curation", "history", "observations"]
