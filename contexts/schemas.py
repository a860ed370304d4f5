"""What a caller can say about a context, for any door."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from pydantic.alias_generators import to_snake

from wakeiq.api.arguments import (
    Arguments,
    Content,
    Line,
    Lines,
    Lowered,
    Metadata,
    Name,
    Names,
    Paragraph,
    Past,
    from_json,
)

_ACTION_ALIASES = {"implementation": "file_edit", "refactor": "file_edit"}
_IN_METADATA = ("action_type", "rationale", "caused_by")


def read_action(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    name = to_snake(value.strip()[:40].replace(" ", "_"))
    return _ACTION_ALIASES.get(name, name)


def _lowered(tags: list[str]) -> list[str]:
    return list(dict.fromkeys(tag.casefold() for tag in tags))


Action = Annotated[
    Literal["conversation", "decision", "file_edit", "tool_use", "research"], BeforeValidator(read_action)
]
AuthorType = Annotated[
    Literal["human", "ai-agent", "ai-compositor"],
    BeforeValidator(lambda value: value.replace("_", "-") if isinstance(value, str) else value),
    Lowered,
]
Tags = Annotated[Names, AfterValidator(_lowered)]


class OfContext(Arguments):
    snapshot_id: Name


class NewContext(Arguments):
    content: Content
    summary: Line = ""
    tags: Tags = Field(default_factory=list)
    source: Name = ""
    session: Name = ""
    files: Lines = Field(default_factory=list)
    timestamp: Past | None = Field(None, description="ISO 8601; default now")
    metadata: Metadata = Field(default_factory=dict)
    action_type: Action | None = None
    rationale: Paragraph = Field("", description="Why")
    caused_by: Name = Field("", description="Id of the context that led to this")
    dependencies: Names = Field(default_factory=list, description="Ids this builds on")
    supersedes: Names = Field(default_factory=list, description="Ids this replaces")
    author_type: AuthorType | None = None
    cross_project: bool = False
    pinned: bool = False
    everywhere: bool = Field(False, description="Pin it in all of this user's projects, for them alone")

    @model_validator(mode="before")
    @classmethod
    def _lift_from_metadata(cls, raw: Any) -> Any:
        """Wake Intelligence's users send three of the arguments inside metadata."""
        if not isinstance(raw, dict) or not isinstance(metadata := from_json(raw.get("metadata")), dict):
            return raw
        given = {to_snake(name[:40]) for name, value in raw.items() if value}
        lifted = {to_snake(key[:40]): value for key, value in metadata.items() if value}
        return raw | {name: lifted[name] for name in _IN_METADATA if name in lifted and name not in given}


class ContextChanges(OfContext):
    content: Content | None = None
    summary: Line | None = None
    tags: Tags | None = None
    rationale: Paragraph | None = None
    action_type: Action | None = None
    caused_by: Line | None = None
    dependencies: Names | None = None
    supersedes: Names | None = None
    pinned: bool | None = None
    forget: bool | None = Field(None, description="true moves it to the trash, false restores it")

    @classmethod
    def clearable(cls) -> tuple[str, ...]:
        return "summary", "rationale", "caused_by"

    @model_validator(mode="before")
    @classmethod
    def _empty_list_clears_the_cause(cls, raw: Any) -> Any:
        return {
            name: "" if to_snake(name[:40]) == "caused_by" and value == [] else value for name, value in raw.items()
        }
