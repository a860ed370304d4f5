"""The background half of a save or a capture: vectors and rules, then links, then the record of its session."""

from datetime import timedelta

from brain.lessons.rules import hearing
from brain.sessions import hints, records
from contexts import backlog, queries
from contexts.jobs import enrich_contexts
from wakeiq import llm
from wakeiq.jobs import background
from wakeiq.jobs.schedule import job
from wakeiq.storage import db

# Long enough for a burst of saves to be embedded together, rather than compete with each other.
_DELAY_SECONDS = 0.3
_LOOK_SECONDS = 2

_newest_noticed = 0


def follow_up() -> None:
    """After a save or an edit."""
    index_contexts.enqueue(_DELAY_SECONDS)
    if llm.is_configured():
        enrich_contexts.enqueue(_DELAY_SECONDS)


@job(every=timedelta(minutes=1))
def index_contexts() -> None:
    """Embeds new contexts and infers their links."""
    background.soon(_LOOK_SECONDS, _notice_imports)
    work_through_pending()


def work_through_pending() -> None:
    _embed_and_link()
    # After an upgrade every old session waits to be read for rules, and what is saved meanwhile must not wait for that.
    hearing.catch_up(between_turns=_embed_and_link)


def _embed_and_link() -> None:
    for project, batch in backlog.embedded_batches():
        # Rules come first: a newcomer sees theirs early, and no turn stops being pending before it was read for them.
        if (hearing.take_a_turn(project) and hearing.waiting(project).exists()) or not batch:
            continue
        found = backlog.find_links(project, batch, hints.for_notes(project, batch))
        with db.writing_what_can_be_redone():
            records.record_labels(project, backlog.store_links(found))


def _notice_imports() -> None:
    """`wakeiq import` is a process of its own, so its rows come unannounced."""
    global _newest_noticed
    if background.stopping.is_set():
        return
    if (newest := queries.newest_pending_id()) and newest != _newest_noticed:
        _newest_noticed = newest
        index_contexts.enqueue(_DELAY_SECONDS)
    background.soon(_LOOK_SECONDS, _notice_imports)
