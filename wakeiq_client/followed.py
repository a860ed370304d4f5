"""The transcripts that live capture follows, each with how far it has been read. Light, since every prompt asks."""

import json
import os
import zlib
from contextlib import suppress

from wakeiq_client import local, spool
from wakeiq_client.connection import Connection

_KEPT_DAYS = 30


def follow(connection: Connection, transcript: str, facts: dict) -> str:
    """Returns its record's path. `facts` are its `agent`, `session`, `folder`, `branch` and `is_headless`."""
    path = _record_path(connection, transcript)
    record = local.read_json(path)
    # The folder stays the one where it began: an agent's shell wanders.
    wanted: dict = {"transcript": transcript, "profile": connection.client, "reader": {}, "size": 0} | facts | record
    wanted |= {"branch": facts["branch"], "is_headless": facts["is_headless"]}
    if wanted != record:
        local.write_private(path, json.dumps(wanted))
    return path


def first_folder(connection: Connection, transcript: str) -> str:
    """Where its session began. Empty if it is not followed."""
    return local.read_json(_record_path(connection, transcript)).get("folder", "")


def stamp(transcript: str) -> dict:
    """For its record, once it has been read to its end."""
    status = os.stat(transcript)
    return {"size": status.st_size, "changed_at": status.st_mtime_ns}


def unread_bytes(record: dict) -> int:
    """At least one if it has changed at all."""
    try:
        now = stamp(record["transcript"])
    except OSError:
        return 0
    return abs(now["size"] - record["size"]) or int(now["changed_at"] != record.get("changed_at", now["changed_at"]))


def unfinished(connection: Connection) -> dict[str, int]:
    """The records of those that have grown, with by how much."""
    folder, grown = _folder(connection), {}
    for name in local.json_names(folder):
        path = os.path.join(folder, f"{name}.json")
        if (record := local.read_json(path)) and (unread := unread_bytes(record)):
            grown[path] = unread
        elif local.age(path) > _KEPT_DAYS * 86_400:
            forget(path)
    return grown


def forget(record_path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(record_path)


def _record_path(connection: Connection, transcript: str) -> str:
    encoded = os.fsencode(transcript)
    return os.path.join(_folder(connection), f"{zlib.crc32(encoded):08x}{zlib.adler32(encoded):08x}.json")


def _folder(connection: Connection) -> str:
    return os.path.join(spool.folder(connection), "transcripts")
