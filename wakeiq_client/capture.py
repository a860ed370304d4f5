"""Live capture: follow each session's transcript, and put what is new in it into the spool.

A transcript is followed from its session's first event. How far it has been read is kept on disk, so any later hook
can finish it after a killed agent or a missed event. Two hooks may read the same rows; the server keeps them once.
"""

import json
import os
import sys
import time
from contextlib import suppress

from wakeiq_client import adapters, events, followed, health, local, spool
from wakeiq_client.branches import worked_on
from wakeiq_client.checkouts import Checkout
from wakeiq_client.connection import Connection
from wakeiq_client.consent import Consent
from wakeiq_client.place import GIT_SECONDS
from wakeiq_client.repository import Repository
from wakeiq_client.transcripts import formats
from wakeiq_client.transcripts.stretch import Stretch

# Small enough that a piece's turns fit one request, in any script.
PIECE_BYTES = 2**19
# An agent may tell us that it has answered before it has written the answer down.
_PAUSES_FOR_THE_WRITER = (0.3, 2.0)


def read_new_rows(connection: Connection, record_path: str) -> None:
    record = local.read_json(record_path)
    if not record or not followed.unread_bytes(record):
        return
    since = Connection(record["profile"], connection.folder).conversations_since
    if since is None:  # consent has been withdrawn
        followed.forget(record_path)
        return
    stamp = followed.stamp(record["transcript"])
    _read_to_the_end(connection, record_path, record, since)
    local.write_private(record_path, json.dumps(record | stamp))


def _read_to_the_end(connection: Connection, record_path: str, record: dict, since: float) -> None:
    path, session = record["transcript"], record["session"]
    if not (reader_class := formats.reader_for(path)):
        return
    if (earlier := reader_class(record["reader"])).was_rewritten(path):
        record |= {"reader": earlier.state_for_a_new_start(), "since": record.get("passed_over_at", 0)}
    consent = Consent(connection.folder, errors_since=Connection(record["profile"], connection.folder).errors_since)
    consent.begin(session, record["folder"])
    home, has_ended = consent.checkouts.at(record["folder"]), False
    while not has_ended:
        reader = reader_class(record["reader"], consent, max(since, record.get("since", 0)))
        stretch = reader.stretch
        stretch.refused_by, stretch.seems_headless = consent.refused_by(session), record["is_headless"]
        has_ended = reader.read(path, PIECE_BYTES)
        stretch.session, stretch.client = session, record["agent"]
        stretch.branch = worked_on(stretch.branch, record["branch"])
        if stretch.refused_by:  # such rows are passed over, so that turning capture on later does not send them
            consent.refuse(session, stretch.refused_by)
            record["passed_over_at"] = time.time()
        keep(connection, home, stretch)
        _report_lost_rows(connection, record, stretch.problems)
        record["reader"] = reader.state()
        local.write_private(record_path, json.dumps(record))


def wait_for_last_rows(connection: Connection, record_path: str) -> None:
    for pause in _PAUSES_FOR_THE_WRITER:
        time.sleep(pause)
        read_new_rows(connection, record_path)
        send_all(connection)


def keep(connection: Connection, home: Checkout, stretch: Stretch) -> None:
    for arguments in stretch.requests(home.root):
        project = Repository(home.home, connection.folder).identity(GIT_SECONDS)
        spool.add(connection, events.STOP, "/sessions/capture", project | arguments)


def catch_up(connection: Connection) -> None:
    _follow_those_missed(connection)
    for record_path in followed.unfinished(connection):
        read_new_rows(connection, record_path)


def _follow_those_missed(connection: Connection) -> None:
    """While the disk was full, no hook could write down which transcript to follow."""
    client = connection.client or "claude-code"
    if (full_since := health.unwritable_since(connection.folder, client)) is None:
        return
    if connection.conversations_since is not None and client in adapters.BY_NAME:
        for path in map(str, formats.transcripts_of(adapters.BY_NAME[client])):
            if os.path.getmtime(path) >= full_since and (reader_class := formats.reader_for(path)):
                (reader := reader_class()).read(path, PIECE_BYTES)
                if (found := reader.stretch).session and found.folder and not followed.first_folder(connection, path):
                    facts = {"agent": client, "session": found.session, "folder": found.folder}
                    followed.follow(connection, path, facts | {"branch": "", "is_headless": False})
    health.note_caught_up(connection.folder, client)


def send_all(connection: Connection) -> None:
    """What cannot be sent stays in the spool, where the next hook finds it and reports why."""
    with suppress(OSError):
        for entry in spool.waiting(connection):
            if spool.send(connection, entry):
                health.record(connection.folder, connection.client or "claude-code", spool.hook_of(entry), None)


def _report_lost_rows(connection: Connection, record: dict, problems: list[tuple[str, str]]) -> None:
    if problems:
        place, why = problems[0]
        name = os.path.basename(record["transcript"])
        problem = f"{len(problems)} of the rows in {name} were left out, first {place}: {why}."
        client = record["profile"] or record["agent"]
        health.record(connection.folder, client, events.STOP, problem)
        health.record(connection.folder, client, events.STOP, None)  # the rest was read, so the hook is not failing


if __name__ == "__main__":  # what a session's start had no time for
    finishing = Connection(sys.argv[1] or None)
    catch_up(finishing)
    send_all(finishing)
