"""Find contexts by the ids that callers hold. One out of reach answers exactly as one that does not exist."""

from collections.abc import Collection

from contexts.models import Context
from contexts.queries import project_ids as project_ids
from wakeiq.accounts.access import Caller
from wakeiq.errors import NotFound, with_hint
from wakeiq.storage import db


def _unknown(uid: str) -> NotFound:
    return NotFound(with_hint(f"No context has the id `{uid}`.", "Use a whole id from search_context or load_context."))


def ids_of(caller: Caller, uids: Collection[str]) -> dict[str, int]:
    found: dict[str, int] = {}
    for batch in db.batches(uids):
        found.update(Context.objects.within(caller).filter(uid__in=batch).values_list("uid", "id"))
    for uid in uids:
        if uid not in found:
            raise _unknown(uid)
    return found


def id_of(caller: Caller, uid: str) -> int:
    return ids_of(caller, [uid])[uid]


def context(caller: Caller, uid: str) -> Context:
    if found := Context.objects.within(caller).select_related("project").filter(uid=uid).first():
        return found
    raise _unknown(uid)
