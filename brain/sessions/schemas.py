"""What a hook or an import says of a session."""

from datetime import datetime
from typing import Annotated, Literal

from django.utils import timezone
from pydantic import AfterValidator, BeforeValidator, Field

from brain.lessons.schemas import FailedCommands, PassedCommands
from wakeiq import limits
from wakeiq.api.arguments import Arguments, Content, Count, Line, Name, Start
from wakeiq_client.shared import without_private, written

_Paths = Annotated[list[Line], Field(max_length=limits.CONTEXT_BATCH)]


def _public_part(text: object) -> object:
    return (without_private(text).strip() or "[private]") if isinstance(text, str) else text


def _not_ahead(at: datetime) -> datetime:
    """A wrong clock is no reason to lose a turn."""
    return min(at, timezone.now())


_Moment = Annotated[Start, AfterValidator(_not_ahead)]


class Turn(Arguments):
    role: Literal["person", "agent", "script"] = Field(description="`script` for a prompt that no person typed.")
    text: Annotated[Content, BeforeValidator(_public_part)]
    at: _Moment | None = Field(None, description="Default: now.")
    key: Name = Field("", description="The client's id for it. A turn with none is known by its text.")
    follows: Literal["", "rejection", "interruption"] = Field("", description="What the person had just done.")
    is_pasted: bool = False


class Commit(Arguments):
    hash: Name
    subject: Line = ""
    at: _Moment | None = None


class FileEdit(Arguments):
    path: Line
    at: _Moment
    lines: Annotated[list[Count], Field(max_length=written.MOST_LINES)] = Field(
        default_factory=list, description="Short hashes of the lines that it wrote."
    )


class SuiteFigures(Arguments):
    at: _Moment
    runner: Name = ""
    passed: Count | None = None
    failed: Count = 0
    seconds: Annotated[float, Field(ge=0)] | None = None
    is_whole: bool = Field(True, description="No tests were picked, and it ran to its end.")
    is_clean: bool


class SessionFacts(Arguments):
    session: Name
    client: Name
    branch: Line = ""
    is_headless: bool = Field(False, description="No person typed its prompts.")
    files_read: _Paths = Field(default_factory=list)
    files_changed: _Paths = Field(default_factory=list)
    commits: Annotated[list[Commit], Field(max_length=limits.CONTEXT_BATCH)] = Field(default_factory=list)
    edits: Annotated[list[FileEdit], Field(max_length=limits.BATCH)] = Field(default_factory=list)
    test_runs: Annotated[list[SuiteFigures], Field(max_length=limits.BATCH)] = Field(default_factory=list)
    failing_tests: _Paths | None = Field(None, description="All that fail now. Default: as before.")
    failures: FailedCommands = Field(default_factory=list)
    passed: PassedCommands = Field(default_factory=list)
    rewound: Annotated[list[Name], Field(max_length=limits.CONTEXT_BATCH)] = Field(
        default_factory=list, description="The keys of turns that the person took back."
    )
