"""Which branch a session's work belongs to. The hooks use this too, so it loads nothing."""

# Unrelated work passes through these, so the name says nothing about it.
SHARED_BRANCHES = ("main", "master", "trunk", "develop", "HEAD", "")


def worked_on(earlier: str, later: str | None) -> str:
    """Work on a feature branch often ends with a checkout of main."""
    if not later or (later in SHARED_BRANCHES and earlier not in SHARED_BRANCHES):
        return earlier
    return later
