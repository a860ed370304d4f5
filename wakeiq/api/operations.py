"""Declare an operation once, and get its MCP tool and its REST route.

    @operation("GET /contexts/{snapshot_id}", toolset="memory", text=describe)
    def get_context(caller: Caller, args: GetContext) -> Detail:
        '''What an agent reads in the tool list.'''

Each app's `operations` module or package is found by itself. Pages call the same objects.
"""

import inspect
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from importlib import import_module
from typing import Any, Generic, Literal, TypeVar, get_type_hints

from django.utils.module_loading import autodiscover_modules
from prometheus_client import Histogram
from pydantic import BaseModel, ConfigDict, Field, SkipValidation

from wakeiq.accounts import audit
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments
from wakeiq.api.replies import Block, Blocks, Layout
from wakeiq.errors import on_a_page
from wakeiq.storage import db

# The last two go into the record of who changed what. The last is refused to the tokens that agents get.
Effect = Literal["reads", "adds", "changes", "destroys"]
_TARGETS = (
    "snapshot_id",
    "project",
    "entity",
    "into",
    "name",
    "observation_id",
    "task_id",
    "context_id",
    "bullet_id",
    "item_id",
)
Toolset = Literal["memory", "foresight", "playbooks", "timeline", "tasks", "insights", "upkeep"]
# Marks an argument that pages and programs need, but that is not worth a place in an agent's tool list.
UNLISTED: dict[str, Any] = {"x-unlisted": True}
_SECONDS = Histogram(
    "wakeiq_operation_seconds",
    "Time in each operation",
    ["operation", "outcome"],
    buckets=(0.002, 0.01, 0.05, 0.25, 1, 5),
)


class Record(BaseModel):
    """A part of a result."""

    model_config = ConfigDict(defer_build=True, from_attributes=True)


class Result(Record):
    # Validation would turn a `Worded` note into plain text.
    notes: list[SkipValidation[str]] = Field(default_factory=list, description="What else the caller should know.")

    def saying(self, done: str) -> str:
        """For a page to show."""
        return " ".join([done, *map(on_a_page, self.notes)])


A = TypeVar("A", bound=Arguments)
R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Operation(Generic[A, R]):
    function: Callable[[Caller, A], R]
    arguments: type[A]
    result: type[R]
    method: str
    path: str
    effect: Effect
    toolset: Toolset | None
    text: Callable[[R, Layout], Blocks]
    delivered: Callable[[Caller, A, R, Block | None], None] | None

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split())

    def __call__(self, caller: Caller, /, **raw: Any) -> R:
        return self.run(caller, self.parse(caller, raw))

    def parse(self, caller: Caller, raw: Mapping[str, Any]) -> A:
        writes = self.effect != "reads"
        if writes:
            caller.require_write()
        if self.effect == "destroys":
            caller.require_destroy()
        return self.arguments.parse(raw, caller.zone, masking=writes)

    def run(self, caller: Caller, args: A) -> R:
        began, outcome = time.perf_counter(), "error"
        try:
            with db.explained_errors():
                result = self.function(caller, args)
                if self.effect in ("changes", "destroys") and not getattr(args, "dry_run", False):
                    targets = [getattr(args, name, None) for name in _TARGETS]
                    audit.record(caller, args.action(self.name), ", ".join(str(target) for target in targets if target))
            outcome = "ok"
        finally:
            _SECONDS.labels(self.name, outcome).observe(time.perf_counter() - began)
        if args.masked:
            result.notes.append(f"Masked before storage: {', '.join(sorted(args.masked))}.")
        return result

    def answer(self, caller: Caller, raw: Mapping[str, Any], layout: Layout | None = None) -> str:
        """Reply to an agent or program: in Markdown if there is a layout, else in JSON."""
        args = self.parse(caller, raw)
        result = self.run(caller, args)
        reply = self.describe(result, layout) if layout else None
        if self.delivered:
            self.delivered(caller, args, result, reply)
        return result.model_dump_json() if reply is None else reply.text

    def describe(self, result: R, layout: Layout) -> Block:
        return layout.fit(self.text(result, layout.less(result.notes)), result.notes)


_declared: dict[str, Operation] = {}


def _as_list(result: Result, layout: Layout) -> list[str]:
    """The wording for a result of plain figures."""

    def show(value: Any) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{name} {show(inner)}" for name, inner in value.items()) or "none"
        if isinstance(value, list):
            return "; ".join(map(show, value)) or "none"
        return layout.time(value) if isinstance(value, datetime) else "none yet" if value is None else str(value)

    fields = result.model_dump(exclude={"notes"})
    return ["\n".join(f"- {name.replace('_', ' ')}: {show(value)}" for name, value in fields.items())]


def operation(
    route: str,
    *,
    effect: Effect = "reads",
    toolset: Toolset | None = None,
    text: Callable[[Any, Layout], Blocks] = _as_list,
    delivered: Callable[[Caller, Any, Any, Block | None], None] | None = None,
) -> Callable[[Callable[[Caller, A], R]], Operation[A, R]]:
    """With a `toolset` the operation is an MCP tool too, and `text` words its reply as Markdown blocks.

    `delivered` runs once an agent, rather than a page, has the result. It gets the reply as cut, or None for JSON.
    """

    def declare(function: Callable[[Caller, A], R]) -> Operation[A, R]:
        hints = get_type_hints(function)
        method, path = route.split()
        declared = Operation(function, hints["args"], hints["return"], method, path, effect, toolset, text, delivered)
        _declared[declared.name] = declared
        return declared

    return declare


@cache
def all_operations() -> dict[str, Operation]:
    import_module("wakeiq.projects.operations")
    autodiscover_modules("operations")
    return _declared


def flat_schema(model: type[BaseModel], omit: tuple[str, ...] = ()) -> dict[str, Any]:
    """JSON Schema with no references or unions, which some clients cannot read."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def flatten(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            target = definitions[node.pop("$ref").rpartition("/")[2]]
            node = {key: value for key, value in target.items() if key != "description"} | node
        if "anyOf" in node:  # only ever "this or null"
            return flatten(node.pop("anyOf")[0] | node)
        flat = {
            key: value for key, value in node.items() if key not in ("title", *omit) and value not in (None, [], "")
        }
        if "items" in flat:
            flat["items"] = flatten(dict(flat["items"]))
        if "properties" in flat:
            flat["properties"] = {name: flatten(dict(field)) for name, field in flat["properties"].items()}
        return flat

    schema.pop("description", None)
    return flatten(schema)
