from contexts.operations import trash, upkeep, why

__all__ = ["trash", "upkeep", "why"]
