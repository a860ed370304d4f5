"""What a caller can say about bullets."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from playbooks.models import DEFAULT_SECTION
from wakeiq import limits
from wakeiq.api.arguments import Arguments, Count, Lowered, Metadata, Name, Start, from_json
from wakeiq.api.operations import UNLISTED

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.BULLET_CHARS)]
BulletId = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\s\[\]]{1,100}$")]
Verdict = Annotated[Literal["helpful", "harmful"], Lowered]
# One of a list may be sent bare, and text is never split at its commas.
AsList = BeforeValidator(lambda value: one if isinstance(one := from_json(value), list) else [one])


class InPlaybook(Arguments):
    context_id: Name = Field(description="The playbook: its project's name")


class Worded(Arguments):
    @model_validator(mode="before")
    @classmethod
    def _from_bare_text(cls, raw: Any) -> Any:
        return {"content": raw} if isinstance(from_json(raw), str) else raw


class BulletFields(Worded):
    content: Text | None = None
    section: Name | None = None
    helpful_count: Count | None = Field(None, json_schema_extra=UNLISTED)
    harmful_count: Count | None = Field(None, json_schema_extra=UNLISTED)
    last_used_at: Start | None = Field(None, json_schema_extra=UNLISTED)


class Updates(BulletFields):
    @classmethod
    def clearable(cls) -> tuple[str, ...]:
        return ("section",)

    @field_validator("section", mode="before")
    @classmethod
    def _cleared_is_the_default(cls, value: Any) -> Any:
        return DEFAULT_SECTION if isinstance(value, str) and not value.strip() else value


class NewBullet(BulletFields):
    content: Text
    id: BulletId | None = Field(None, json_schema_extra=UNLISTED)
    created_at: Start | None = Field(None, json_schema_extra=UNLISTED)
    extra: Metadata = Field(default_factory=dict, json_schema_extra=UNLISTED)


_NEEDS = {
    "ADD": ["bullet"],
    "UPDATE": ["bullet_id", "updates"],
    "DELETE": ["bullet_id"],
    "MERGE": ["bullet_id", "into"],
    "VOTE": ["bullet_id", "vote"],
}


class Delta(Arguments):
    operation: Annotated[
        Literal["ADD", "UPDATE", "DELETE", "MERGE", "VOTE"],
        BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value),
    ]
    bullet: NewBullet | None = None
    bullet_id: Name | None = None
    updates: Updates | None = None
    into: Name | None = None
    vote: Verdict | None = None
    expected_content: str | None = Field(
        None, json_schema_extra=UNLISTED, description="Refuse the delta if the bullet no longer says this."
    )

    @model_validator(mode="after")
    def _has_its_parts(self) -> Self:
        if missing := [name for name in _NEEDS[self.operation] if getattr(self, name) is None]:
            raise ValueError(f"{self.operation} needs `{missing[0]}`")
        return self


class Insight(Worded):
    content: Text
    type: Verdict = "helpful"
    section: Name | None = Field(None, json_schema_extra=UNLISTED)
