"""Read an export of any version, and refuse one that is cut or damaged before anything is stored."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pydantic
from django.core.exceptions import ValidationError
from django.db.models import Field

from brain.transfer.archive.tables import BY_NAME, END, ERASURE, FORMAT, VERSION, Table
from contexts.models import Context, Cue, Enrichment, Origin
from wakeiq.errors import Refused
from wakeiq.models import Erasure, Member, Project
from wakeiq.text.files import open_text
from wakeiq.text.storable import storable

Record = dict[str, Any]

_ERASURE_FIELDS = [field for field in Erasure._meta.concrete_fields if field.name in ("digest", "at")]
_TEXTS = pydantic.TypeAdapter(list[str])
_MEMBERS = pydantic.TypeAdapter(dict[str, list[str]])
# The fields that tell when something was done.
_MOMENTS = ("created_at", "updated_at", "observed_at", "at")


def is_export(path: Path) -> bool:
    if not path.is_file() or path.suffix.lower() in (".sqlite", ".sqlite3", ".db"):
        return False
    with path.open("rb") as file:
        return f'"format":"{FORMAT}"'.encode() in file.read(200).replace(b"\0", b"").replace(b" ", b"")


class Export:
    """Making one reads the whole file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        header = next(self._lines())[1]
        self.version, self.settings = header.get("version"), header.get("settings") or {}
        if self.version not in range(1, VERSION + 1):
            raise Refused(f"{path.name} was exported by a newer WakeIQ. Upgrade this one.")
        try:
            # By name, the ids under which each member's sessions and erasures were recorded.
            self.members = _MEMBERS.validate_python(header.get("members", {}))
            self.names_in_erasures = _TEXTS.validate_python(header.get("names_in_erasures", []))
        except pydantic.ValidationError:
            raise self._damaged(1, "its members or names cannot be read") from None
        # Each project's names, by its number.
        self.names: dict[int, list[str]] = defaultdict(list)
        # The file was written no earlier than this.
        self.newest = datetime.min.replace(tzinfo=UTC)
        # The projects that have something for every member to read, and those that have private sessions.
        self._open: set[int] = set()
        self._with_private_sessions: set[int] = set()
        self._counts = Counter[Any]()
        self._check()

    @property
    def project_count(self) -> int:
        return self._counts[Project]

    def has_only_private_sessions(self, project_number: int) -> bool:
        return project_number in self._with_private_sessions and project_number not in self._open

    def records(self) -> Iterator[tuple[str, Record]]:
        """Each row's table and its values by field. It refers to other rows by their number."""
        for _, line in self._rows():
            if line["table"] != END:
                yield line["table"], {name: _masked(value) for name, value in self._values(line).items()}

    def _lines(self) -> Iterator[tuple[int, Record]]:
        with open_text(self.path) as file:
            for number, text in enumerate(file, 1):
                if not text.strip():
                    continue
                try:
                    yield number, dict(json.loads(text))
                except (ValueError, TypeError, RecursionError):
                    raise self._damaged(number, "it is not a JSON object") from None

    def _rows(self) -> Iterator[tuple[int, Record]]:
        lines = self._lines()
        next(lines)
        return lines

    def _damaged(self, number: int, why: object) -> Refused:
        return Refused(f"Line {number} of {self.path.name} is damaged: {why}. Nothing was imported.")

    def _check(self) -> None:
        count, last = 0, None
        for number, last in self._rows():
            if last.get("table") == END:
                continue
            if last.get("table") not in (*BY_NAME, ERASURE):
                raise self._damaged(number, "it is of no known table")
            try:
                self._note(last["table"], self._values(last))
            except (ValueError, TypeError) as error:
                raise self._damaged(number, error) from None
            count += 1
        if last != {"table": END, "rows": count}:
            raise Refused(f"{self.path.name} is incomplete: it does not end as an export does. Nothing was imported.")

    def _note(self, name: str, values: Record) -> None:
        if table := BY_NAME.get(name):
            self._check_references(table, values)
            self._counts[table.model] += 1
        if name == "project":
            _TEXTS.validate_python(values.get("lasting_ids", []))
        if name in ("session", "context", "entity", "task", "playbook"):
            (self._with_private_sessions if values.get("private") else self._open).add(values["project"])
        if name == "project_name":
            self.names[values["project"]].append(values["key"])
        self.newest = max([self.newest, *(values[name] for name in _MOMENTS if values.get(name))])

    def _check_references(self, table: Table, values: Record) -> None:
        references = [(field.name, field.related_model, [values.get(field.name)]) for field in table.references]
        references += [(name, Context, values.get(name, [])) for name in table.context_lists]
        for name, model, numbers in references:
            if not all(number is None or number in range(1, self._counts[model] + 1) for number in numbers):
                raise ValueError(f"`{name}` refers to a row that the file does not have")

    def _values(self, line: Record) -> Record:
        if self.version == 1 and line["table"] == "context":
            line = _context_of_version_1(line)
        if self.version in (1, 2) and line["table"] == "context":
            line = _context_of_version_2(line)
        values = {}
        for field in _ERASURE_FIELDS if line["table"] == ERASURE else BY_NAME[line["table"]].fields:
            if field.name in line:
                values[field.name] = _value(field, line[field.name])
            elif field.get_default() is None and not field.null:  # else it came with a later version of the format
                raise ValueError(f"`{field.name}` is missing")
        return values


def _value(field: Field, given: Any) -> Any:
    if field.related_model is Member:
        return str(given) if given else None
    try:
        value = field.to_python(given)
    except (ValidationError, ValueError, TypeError):
        raise ValueError(f"`{field.name}` cannot be read") from None
    if value is None and not field.null:
        raise ValueError(f"`{field.name}` is empty")
    if field.default in (list, dict) and not isinstance(value, field.default):
        raise ValueError(f"`{field.name}` is not a {field.default.__name__}")
    if isinstance(value, datetime) and not value.tzinfo:
        raise ValueError(f"`{field.name}` has no time zone")
    return value


def _masked(value: Any) -> Any:
    """Text alone: neither a vector nor the name of a field such as `key` may be taken for a credential."""
    return storable(value, set()) if value and isinstance(value, str | list | dict) else value


def _context_of_version_1(line: Record) -> Record:
    """It had no origin, and packed two digests into one field."""
    origin = Origin.SAVED
    if str(line.get("fingerprint")).startswith("i:"):
        origin = Origin.IMPORTED
    elif line.get("source") == "compaction":
        origin = Origin.CAPTURED
    digests = str(line.get("import_digest", ""))
    return line | {"origin": origin.value, "file_digest": digests[:16], "import_digest": digests[16:]}


def _context_of_version_2(line: Record) -> Record:
    """It told the kinds of import and a summary by their source, and kept an LLM's error in `enrichment`."""
    source, line = str(line.get("source")), dict(line)
    if line.get("origin") == Origin.IMPORTED:
        origins = {"git": "commit", "changelog": "changelog", "rules": "rules", "notes": "document", "adr": "document"}
        line["origin"] = origins.get(source, line["origin"])
    elif line.get("origin") == Origin.CAPTURED and source == "compaction":
        line["cue"] = Cue.SUMMARY.value
    if error := str(line.get("enrichment")).partition(": ")[2]:
        line |= {"enrichment": Enrichment.FAILED.value, "enrichment_error": error}
    return line
