"""Find contexts by the ids that callers hold. One out of reach answers exactly as one that does not exist."""

from collections.abc import Collection

from contexts.models import Context
from wakeiq.accounts.access import Caller
from wakeiq.errors import NotFound
from wakeiq.storage import db


def _unknown(uid: str) -> NotFound:
    return NotFound(f"No context has the id `{uid}`. Use a whole id from search_context or load_context.")


def ids_of(caller: Caller, uids: Collection[str]) -> dict[str, int]:
    found: dict[str, int] = {}
    for batch in db.batches(uids):
        found |= db.rows(
            f"""SELECT c.uid, c.id FROM contexts_context c CROSS JOIN wakeiq_project p
            WHERE p.id = c.project_id AND c.uid IN ({",".join(["%s"] * len(batch))}) AND {caller.reach_sql("p")}""",
            batch,
        )
    for uid in uids:
        if uid not in found:
            raise _unknown(uid)
    return found


def id_of(caller: Caller, uid: str) -> int:
    return ids_of(caller, [uid])[uid]


def context(caller: Caller, uid: str) -> Context:
    if found := Context.objects.select_related("project").filter(id=id_of(caller, uid)).first():
        return found
    raise _unknown(uid)
