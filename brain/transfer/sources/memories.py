"""JSON: mem0, mcp-memory-service, the MCP reference memory server, and ACE playbooks. Large files stream."""

import json
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import ijson

from brain.transfer.items import Bullets, Item, Note, Options, Skipped
from playbooks import formats
from wakeiq import limits
from wakeiq.errors import Refused
from wakeiq.text import times
from wakeiq.text.files import open_text

Record = dict[str, Any]
_LISTS = ("results", "memories", "bullets", "skills")
_OWN_FIELDS = ("summary", "rationale", "tags", "source", "session", "files", "action_type")
_DATES = ("created_at", "created_at_iso", "createdat", "created", "timestamp", "date", "updated_at", "updatedat")


class _AsUtf8:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        return self._file.read(size).encode()


def recognise(path: Path, options: Options) -> tuple[str, Callable[[], Iterator[Item]]]:
    prefix = _list_prefix(path)
    records = partial(_listed, path, prefix) if prefix else partial(_lines, path)
    first = next((_lowered(record) for _, record in records() if isinstance(record, dict)), {})
    if prefix.lower().startswith(("bullets", "skills")) or (prefix == "item" and formats.is_ace_json([first])):
        return "ACE playbook", partial(_playbook, path)
    if str(first.get("type")).lower() in ("entity", "relation"):
        at = datetime.fromtimestamp(path.stat().st_mtime, UTC)  # its records have no times
        return "MCP memory server", partial(_items, records, partial(_from_graph, at=at))
    if "memory" in first or prefix.lower().startswith("results"):
        return "mem0", partial(_items, records, partial(_from_mem0, options=options))
    if "content_hash" in first or "memory_type" in first:
        return "mcp-memory-service", partial(_items, records, partial(_from_service, options=options))
    if "content" in first or prefix.lower().startswith("memories"):
        return "JSON notes", partial(_items, records, partial(_from_own, options=options))
    raise Refused(f"{path.name} is JSON, but holds no memories or bullets in a form that WakeIQ reads.")


def _list_prefix(path: Path) -> str:
    """Where the records are, as ijson names it. Nothing for JSON Lines."""
    with open_text(path) as file:
        try:
            for prefix, event, _ in ijson.parse(_AsUtf8(file), multiple_values=True):
                if event in ("start_array", "start_map") and prefix.lower() in _LISTS:
                    return f"{prefix}.item"
                if not prefix and event in ("start_array", "end_map"):
                    return "item" if event == "start_array" else ""
        except ijson.JSONError as error:
            raise _not_json(path, "its start", error) from None
    return ""


def _not_json(path: Path, where: str, error: Exception) -> Refused:
    return Refused(f"{path.name} is not valid JSON at {where}: {str(error).splitlines()[0].strip()}")


def _listed(path: Path, prefix: str) -> Iterator[tuple[str, Any]]:
    number = 0
    with open_text(path) as file:
        try:
            for number, record in enumerate(ijson.items(_AsUtf8(file), prefix, use_float=True), 1):
                yield f"record {number}", record
        except ijson.JSONError as error:
            raise _not_json(path, f"or after record {number + 1}", error) from None


def _lines(path: Path) -> Iterator[tuple[str, Any]]:
    with open_text(path) as file:
        for number, line in enumerate(iter(partial(file.readline, 2 * limits.BODY_BYTES), ""), 1):
            if line.strip():
                try:
                    yield f"line {number}", json.loads(line)
                except (ValueError, RecursionError):
                    yield f"line {number}", None


def _playbook(path: Path) -> Iterator[Item]:
    with open_text(path) as file:
        yield Bullets(path.name, formats.read(file.read()))


def _lowered(record: Record) -> Record:
    return {name.strip().lower(): value for name, value in record.items()}


def _items(
    records: Callable[[], Iterator[tuple[str, Any]]], convert: Callable[[str, Record], Iterator[Note]]
) -> Iterator[Item]:
    for place, record in records():
        try:
            if not isinstance(record, dict):
                raise ValueError("it is not a JSON object")
            yield from convert(place, _lowered(record))
        except KeyError as missing:
            yield Skipped(place, f"it has no {missing}")
        except (ValueError, TypeError) as error:
            yield Skipped(place, str(error))


def _dated(record: Record, options: Options) -> Record:
    written = next(filter(None, map(record.get, _DATES)), None)
    return {"timestamp": times.read(written, options.zone, options.date_order)} if written else {}


def _kept(record: Record, *names: str) -> Record:
    """The record's own metadata goes under one name, so that none of it is taken for an argument."""
    return {name: record[name] for name in (*names, "metadata") if record.get(name)}


def _from_mem0(place: str, record: Record, options: Options) -> Iterator[Note]:
    fields = {"content": record["memory"], "source": record.get("agent_id") or "mem0", "session": record.get("run_id")}
    fields |= {"tags": record.get("categories"), "metadata": _kept(record, "id", "user_id"), **_dated(record, options)}
    # Each user's memories are about another person, so they do not share a project.
    yield Note(
        place,
        f"mem0:{record.get('id') or record['memory']} {record.get('created_at')}",
        fields,
        str(record.get("user_id") or ""),
    )


def _from_service(place: str, record: Record, options: Options) -> Iterator[Note]:
    fields = {"content": record["content"], "tags": record.get("tags"), "source": "mcp-memory-service"}
    fields |= {"metadata": _kept(record, "memory_type"), **_dated(record, options)}
    fields["action_type"] = "decision" if record.get("memory_type") == "decision" else None
    yield Note(place, f"service:{record.get('content_hash') or record['content']}", fields)


def _from_own(place: str, record: Record, options: Options) -> Iterator[Note]:
    """People's own records. Fields that a context does not have go into its metadata."""
    fields = {"source": "import", "content": record["content"]} | _dated(record, options)
    fields |= {name: record[name] for name in _OWN_FIELDS if record.get(name)}
    fields["metadata"] = _kept(record, *sorted(record.keys() - {*fields, *_DATES, "project", "embedding"}))
    yield Note(place, f"own:{fields.get('timestamp')} {record['content']}", fields, str(record.get("project") or ""))


def _from_graph(place: str, record: Record, at: datetime) -> Iterator[Note]:
    """One context for each fact, named after its entity, so that a search finds the fact alone."""
    if str(record["type"]).lower() == "relation":
        names, kind = [record["from"], record["to"]], "relation"
        facts = [f"{record['from']} {str(record['relationtype']).replace('_', ' ')} {record['to']}"]
    else:
        names, kind, observations = (
            [record["name"]],
            record.get("entitytype") or "entity",
            record.get("observations") or [],
        )
        observations = observations if isinstance(observations, list) else [observations]
        facts = [f"{record['name']}: {one}" for one in observations] or [f"{record['name']} is a {kind}"]
    for fact in facts:
        tags = [str(tag)[: limits.NAME_CHARS] for tag in (*names, kind)]
        yield Note(place, f"graph:{fact}", {"content": fact, "tags": tags, "source": "mcp-memory", "timestamp": at})
