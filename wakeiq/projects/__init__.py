"""Projects: finding them by name or by repository, counting their changes, and renaming, merging and deleting them."""

from wakeiq.errors import UnknownProject
from wakeiq.projects.deletion import delete, erase, purge_deleted, restore
from wakeiq.projects.merges import merge
from wakeiq.projects.names import create, find, find_or_create, key_of, lookup, news, parts, rename, show_to_all
from wakeiq.projects.repositories import for_folder, for_repository
from wakeiq.projects.revisions import lock_by_ids, lock_workspace, next_epoch, next_revision
from wakeiq.queries import projects_by_id as by_ids

__all__ = [
    "UnknownProject",
    "by_ids",
    "create",
    "delete",
    "erase",
    "find",
    "find_or_create",
    "for_folder",
    "for_repository",
    "key_of",
    "lock_by_ids",
    "lock_workspace",
    "lookup",
    "merge",
    "news",
    "next_epoch",
    "next_revision",
    "parts",
    "purge_deleted",
    "rename",
    "restore",
    "show_to_all",
]
