"""Live capture: follow each session's transcript, and put what is new in it into the spool.

A transcript is followed from its session's first event. How far it has been read is kept on disk, so any later hook
can finish it after a killed agent or a missed event. Two hooks may read the same rows; the server keeps them once.
"""

import json
import os
import sys
import time
from contextlib import suppress
from datetime import datetime

from wakeiq_client import events, followed, health, local, spool
from wakeiq_client.branches import worked_on
from wakeiq_client.connection import Connection
from wakeiq_client.place import GIT_SECONDS
from wakeiq_client.repository import Repository
from wakeiq_client.transcripts import formats
from wakeiq_client.transcripts.stretch import Stretch

# Small enough that a piece's turns fit one request, in any script.
_PIECE_BYTES, _MOST_TURNS = 2**19, 500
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
    size = os.path.getsize(record["transcript"])
    if size < record["reader"].get("offset", 0):  # it was written anew
        record["reader"] = {}
    repository = Repository(record["folder"], cache_dir=connection.folder)
    reader_class, has_ended = formats.reader_for(record["transcript"]), False
    while reader_class and not has_ended:
        reader = reader_class(record["reader"])
        has_ended = reader.read(record["transcript"], _PIECE_BYTES)
        stretch = reader.stretch
        stretch.session, stretch.client = record["session"], record["agent"]
        stretch.branch = worked_on(stretch.branch, record["branch"])
        stretch.is_headless |= record["is_headless"]
        stretch.turns = [turn for turn in stretch.turns if datetime.fromisoformat(turn["at"]).timestamp() >= since]
        # With capture off the rows are passed over, so that turning it on later does not send them.
        if repository.captures(by_default=True):
            keep(connection, repository, stretch)
        _report_lost_rows(connection, record, stretch.problems if not has_ended else _but_the_open_row(stretch))
        record["reader"] = reader.state()
        local.write_private(record_path, json.dumps(record))
    local.write_private(record_path, json.dumps(record | {"size": size}))


def wait_for_last_rows(connection: Connection, record_path: str) -> None:
    for pause in _PAUSES_FOR_THE_WRITER:
        time.sleep(pause)
        read_new_rows(connection, record_path)
        send_all(connection)


def keep(connection: Connection, repository: Repository, stretch: Stretch) -> None:
    arguments = repository.identity(GIT_SECONDS) | stretch.arguments(repository.root)
    turns = arguments.pop("turns")
    if stretch.has_news:
        for first in range(0, len(turns) or 1, _MOST_TURNS):
            batch = {"turns": turns[first : first + _MOST_TURNS]}
            spool.add(connection, events.STOP, "/sessions/capture", arguments | batch)


def catch_up(connection: Connection) -> None:
    for record_path in followed.unfinished(connection):
        read_new_rows(connection, record_path)


def send_all(connection: Connection) -> None:
    """What cannot be sent stays in the spool, where the next hook finds it and reports why."""
    with suppress(OSError):
        for entry in spool.waiting(connection):
            if spool.send(connection, entry):
                health.record(connection.folder, connection.client or "claude-code", spool.hook_of(entry), None)


def _but_the_open_row(stretch: Stretch) -> list[tuple[str, str]]:
    return [(place, why) for place, why in stretch.problems if "still being written" not in why]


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
