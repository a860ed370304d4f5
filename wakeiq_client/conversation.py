"""Keeping a conversation: from its transcript where the agent writes one that we read, and else from its events."""

import os
import sys

from wakeiq_client import events, followed, health, local, spool
from wakeiq_client.connection import Connection
from wakeiq_client.events import Event
from wakeiq_client.place import Place
from wakeiq_client.session import Session

# What a session's start reads and sends before its briefing. A process of its own does the rest.
_BYTES_BEFORE_A_BRIEFING = 2**20
_ENTRIES_BEFORE_A_BRIEFING = 5
_SWITCHING_WORDS = ("checkout", "switch", "branch")


def note(event: Event, place: Place, connection: Connection) -> None:
    if not place.has_consent:
        return
    if event.files or event.command:  # at once, and also for a subagent, whose transcript is read late
        place.note_where_it_went()
    may_switch_branch = event.command is not None and any(word in event.command.line for word in _SWITCHING_WORDS)
    is_turning_point = event.kind != events.TOOL or may_switch_branch
    if is_turning_point and not event.agent_id:
        _note_branch(event, place)
    # A subagent's own transcript is read once it has finished, for its report and its work.
    transcript = event.subagent_transcript if event.agent_id else event.transcript
    if transcript and is_turning_point:
        record_path = _follow(transcript, place, connection)
        if event.kind == events.STOP:
            from wakeiq_client import capture

            capture.read_new_rows(connection, record_path)
            _keep_event(event, place, connection)
            capture.catch_up(connection)
            capture.send_all(connection)
            capture.wait_for_last_rows(connection, record_path)
    elif event.kind == events.STOP or not (event.transcript or event.agent_id):
        _keep_event(event, place, connection)


def catch_up(connection: Connection, patience: float) -> None:
    """Before a briefing, which should know how the last session ended even if that one was killed."""
    unfinished = followed.unfinished(connection)
    room, is_all_read = _BYTES_BEFORE_A_BRIEFING, True
    for record_path in sorted(unfinished, key=local.age):
        if unfinished[record_path] > room:
            is_all_read = False
            continue
        from wakeiq_client import capture

        room -= unfinished[record_path]
        capture.read_new_rows(connection, record_path)
    waiting = spool.waiting(connection)
    has_missed_some = health.unwritable_since(connection.folder, connection.client or "claude-code") is not None
    if not is_all_read or has_missed_some or len(waiting) > _ENTRIES_BEFORE_A_BRIEFING:
        local.launch(connection.folder, [sys.executable, "-P", "-m", "wakeiq_client.capture", connection.client or ""])
    for entry in waiting[:_ENTRIES_BEFORE_A_BRIEFING]:
        spool.send(connection, entry, patience)


def _note_branch(event: Event, place: Place) -> None:
    """While the agent waits. By the time that a transcript is read, another branch may be checked out."""
    session = place.session
    if (event.kind != events.STOP or session.branch is None) and session.branch != place.repository.branch:
        session.branch = place.repository.branch
        session.save()


def _follow(transcript: str, place: Place, connection: Connection) -> str:
    facts = {"agent": place.agent, "session": place.session_name, "folder": place.home.root}
    facts |= {"branch": place.session.branch or ""}
    return followed.follow(connection, transcript, facts | {"is_headless": bool(place.session.is_headless)})


def _keep_event(event: Event, place: Place, connection: Connection) -> None:
    if not (event.prompt or event.answer or event.files or event.command) or not place.keeps_conversations:
        return
    from datetime import UTC, datetime

    from wakeiq_client import capture
    from wakeiq_client.transcripts.stretch import AGENT, PERSON, Stretch

    session = Session(connection.folder, place.repository.project, place.session_name, agent_id="")
    stretch = Stretch(place.agent, place.consent, session.failing_tests)
    stretch.session, stretch.branch = place.session_name, session.branch or ""
    stretch.seems_headless = bool(session.is_headless)
    stretch.began_in(os.path.abspath(event.folder))
    stretch.time = now = datetime.now(UTC).isoformat()
    stretch.attempts.go_on_from(session.attempts)
    stretch.said(PERSON, event.prompt, now, is_pasted=event.is_pasted)
    stretch.said(AGENT, event.answer, now)
    for path in event.files:
        stretch.touched(path, changed=event.changes_files)
    if command := event.command:
        stretch.ran(command.line, command.output, command.exit_status)
        place.session.failing_tests = stretch.failing_tests
    if command or stretch.attempts.state() != session.attempts:
        place.session.attempts = stretch.attempts.state()
        place.session.save()
    capture.keep(connection, place.home, stretch)
