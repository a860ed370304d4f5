from contexts.operations import upkeep, why

__all__ = ["upkeep", "why"]
