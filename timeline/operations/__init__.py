from timeline.operations import alerts, curation, history, observations

__all__ = ["alerts", "curation", "history", "observations"]
