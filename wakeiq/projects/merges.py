"""Merge one project into another."""

from wakeiq import app_hooks
from wakeiq.accounts.access import Caller
from wakeiq.errors import Refused
from wakeiq.models import Project
from wakeiq.projects.names import find_exactly
from wakeiq.projects.revisions import lock_workspace, next_epoch, next_revision
from wakeiq.storage import db


def merge(caller: Caller, name: str, into: str) -> Project:
    """Move everything into another project. Tokens limited to the old one end, since they would reach more."""
    with db.writing():
        lock_workspace(caller.workspace_id)
        source, target = find_exactly(caller, name), find_exactly(caller, into)
        if source.id == target.id:
            raise Refused(f"`{name}` and `{into}` are the same project.", fields={"into": "Choose another project."})
        next_revision(source)
        next_epoch(target)
        app_hooks.call("before_merging", source, target)
        app_hooks.call("merge_project", source, target)
        source.names.update(project=target)
        target.lasting_ids = list(dict.fromkeys([*target.lasting_ids, *source.lasting_ids]))
        target.is_listed |= source.is_listed
        target.save(update_fields=["lasting_ids", "is_listed"])
        source.delete()
    return target
