"""What an item of the queue looks like, and what each kind of item must be able to do."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection
from datetime import datetime
from typing import ClassVar, Literal

from django.db.models import Exists, OuterRef, QuerySet
from pydantic import Field

from brain.models import Settlement
from contexts.models import Context, ContextQuerySet
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Record
from wakeiq.errors import NotFound
from wakeiq.models import Project
from wakeiq.seen import State, Told

KindName = Literal["flag", "pair", "proposal", "bullets", "alert"]
_EXCERPT_CHARS = 600
_ITEM_ID = re.compile(r"(flag|follower|pair|proposal|bullets|alert)-([0-9]{1,18})(?:-[0-9a-f]{6})?")


class Choice(Record):
    name: str
    label: str
    outcome: str = Field(description="What will have happened.")
    needs_text: bool = False


class Excerpt(Record):
    """A context or a bullet that an item is about."""

    role: str = Field(description="Its part in the item, such as Earlier or Later.")
    text: str
    is_cut: bool = False
    context_id: str | None = None
    timestamp: datetime | None = None
    said_by: str = Field("", description="For a turn.")
    remark: str = ""
    differs: list[str] = Field(default_factory=list, description="In a pair: words that the other's sentence lacks.")

    @classmethod
    def of(cls, context: Context, role: str, sentence_at: int = 0) -> "Excerpt":
        """Its opening, or its first line and the sentence that matters if that comes late."""
        is_turn, text = context.origin == "captured", context.content
        if len(text) > _EXCERPT_CHARS and sentence_at > _EXCERPT_CHARS // 2:
            first_line = text.partition("\n")[0]
            text = f"{first_line[: _EXCERPT_CHARS // 6]}\n… {text[sentence_at:]}"
        return cls(
            role=role,
            text=text[:_EXCERPT_CHARS],
            is_cut=len(context.content) > _EXCERPT_CHARS,
            context_id=context.uid,
            timestamp=context.timestamp,
            said_by=context.source if is_turn else "",
            remark="private" if context.private else "",
        )


class Entry(Record):
    id: str
    kind: KindName
    label: str = Field(description="Its kind, in words.")
    project: str
    title: str
    reason: str = Field(description="Why it waits.")
    context_id: str | None = Field(None, description="The context that the title names.")
    entity: str = ""
    excerpts: list[Excerpt] = Field(default_factory=list)
    more_excerpts: int = 0
    choices: list[Choice]

    @property
    def seen(self) -> State:
        """A flag's id changes with its news. A button's outcome can change too, as when it comes to share a turn."""
        texts = " / ".join(one.text for one in self.excerpts) if self.kind in ("pair", "bullets") else self.title
        outcomes = [choice.outcome for choice in self.choices]
        return {
            "the reason": Told(self.id, self.reason.removesuffix(".")),
            "its text": texts,
            "the choice": Told(outcomes, ", ".join(choice.label for choice in self.choices)),
        }


class Kind(ABC):
    """An item is known by its kind and a key, which is the id of a row. Changes run with the workspace locked."""

    name: ClassVar[str]
    plural: ClassVar[str]
    # Of the rows that `waiting` gives: the key, and the order in which they are listed.
    key: ClassVar[str] = "id"
    newest_first: ClassVar[bool] = True

    @abstractmethod
    def waiting(self, caller: Caller, project: Project | None = None) -> QuerySet: ...

    @abstractmethod
    def entries(self, caller: Caller, keys: Collection[int]) -> dict[int, Entry]:
        """Of those that still wait."""

    @abstractmethod
    def settle(self, caller: Caller, key: int, choice: str, text: str) -> Settlement:
        """With what it is about and what `undo` needs. It need not be saved."""

    @abstractmethod
    def undo(self, caller: Caller, key: int, settlement: Settlement) -> None: ...

    def titles(self, settled: dict[int, Settlement]) -> dict[int, str]:
        """By key."""
        return {key: one.context.summary for key, one in settled.items() if one.context}


def record(settlement: Settlement, item_id: str, choice: Choice, caller: Caller) -> Settlement:
    """An item has one record at most: an earlier one is from before it was reopened in some other way."""
    Settlement.objects.within(caller).filter(item=item_id).exclude(id=settlement.id or 0).delete()
    settlement.item, settlement.choice, settlement.outcome = item_id, choice.name, choice.outcome
    settlement.settled_by = caller.name
    settlement.save()
    return settlement


def parts_of(item_id: str) -> tuple[str, int]:
    if not (found := _ITEM_ID.fullmatch(item_id)):
        raise NotFound(f"`{item_id}` is no item of the review queue. An item's id looks like `pair-12`.")
    return found[1], int(found[2])


def among(contexts: ContextQuerySet, field: str, project: Project | None = None) -> Exists:
    """Unlike a join, this makes the database start from the few rows that wait, not from a project's contexts."""
    return Exists((contexts.filter(project=project) if project else contexts).filter(id=OuterRef(field)))
