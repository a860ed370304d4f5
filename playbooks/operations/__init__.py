from playbooks.operations import changing, loop, reading

__all__ = ["changing", "loop", "reading"]
