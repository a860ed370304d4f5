"""JSON: mem0, mcp-memory-service, the MCP reference memory server, people's own records, and ACE playbooks."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from brain.transfer.items import Bullets, Item, Note, Options, Skipped
from brain.transfer.sources import json_records
from brain.transfer.sources.json_records import Records, Unreadable
from playbooks import formats
from wakeiq import limits
from wakeiq.errors import Refused
from wakeiq.language import times
from wakeiq.text.files import open_text

Record = dict[str, Any]
Converter = Callable[[str, Record], Iterator[Note]]

_PLAYBOOK = "ACE playbook"
_GRAPH = "MCP memory server"
_MEM0 = "mem0"
_SERVICE = "mcp-memory-service"
_OWN = "JSON notes"
_RECORDS_SAMPLED = 1000
_OWN_FIELDS = ("summary", "rationale", "tags", "source", "session", "files", "action_type")
_DATES = ("created_at", "created_at_iso", "createdat", "created", "timestamp", "date", "updated_at", "updatedat")


def recognise(path: Path, options: Options) -> tuple[str, Callable[[], Iterator[Item]]]:
    """By the form that most of its records have."""
    records = json_records.find(path)
    prefix = (records.prefix or "").lower()
    if prefix.startswith(("bullets", "skills")):
        return _PLAYBOOK, partial(_playbook, path)
    forms = (_form(_lowered(record), prefix) for _, record in records if isinstance(record, dict))
    counted = Counter(islice(filter(None, forms), _RECORDS_SAMPLED))
    if not counted and not prefix.startswith(("results", "memories")):
        raise Refused(f"{path.name} is JSON, but holds no memories or bullets: no record has `content` or `memory`.")
    form = max(counted, key=counted.__getitem__, default=_OWN)
    if form == _PLAYBOOK:
        return form, partial(_playbook, path)
    converters: dict[str, Converter] = {
        _GRAPH: partial(_from_graph, at=datetime.fromtimestamp(path.stat().st_mtime, UTC)),  # it has no times
        _MEM0: partial(_from_mem0, options=options),
        _SERVICE: partial(_from_service, options=options),
        _OWN: partial(_from_own, options=options),
    }
    return form, partial(_items, records, form, converters)


def _form(record: Record, prefix: str) -> str | None:
    if str(record.get("type")).lower() in ("entity", "relation") and "content" not in record:
        return _GRAPH
    if "memory" in record:
        return _MEM0
    if "content" not in record:
        return None
    if prefix == "item" and formats.is_ace_json([record]):
        return _PLAYBOOK
    return _SERVICE if "content_hash" in record or "memory_type" in record else _OWN


def _playbook(path: Path) -> Iterator[Item]:
    with open_text(path) as file:
        data = json.load(file)
    yield Bullets(path.name, formats.read_json({"bullets": data} if isinstance(data, list) else data))


def _lowered(record: Record) -> Record:
    return {name.strip().lower(): value for name, value in record.items()}


def _items(records: Records, usual_form: str, converters: dict[str, Converter]) -> Iterator[Item]:
    for place, record in records:
        if not isinstance(record, dict):
            yield Skipped(place, record.why if isinstance(record, Unreadable) else "it is not a JSON object")
            continue
        record = _lowered(record)
        form = _form(record, "") or usual_form
        if {form, usual_form} == {_SERVICE, _OWN}:  # these differ only in fields that a record may lack
            form = usual_form
        try:
            yield from converters[form](place, record)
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
        names, kind = [record["name"]], record.get("entitytype") or "entity"
        observations = record.get("observations") or []
        if not isinstance(observations, list):
            observations = [observations]
        facts = [f"{record['name']}: {one}" for one in observations] or [f"{record['name']} is a {kind}"]
    for fact in facts:
        tags = [str(tag)[: limits.NAME_CHARS] for tag in (*names, kind)]
        yield Note(place, f"graph:{fact}", {"content": fact, "tags": tags, "source": "mcp-memory", "timestamp": at})
