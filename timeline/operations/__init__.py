from timeline.operations import curation, reading, writing

__all__ = ["curation", "reading", "writing"]
