from playbooks.operations import changes, contents, loop

__all__ = ["changes", "contents", "loop"]
