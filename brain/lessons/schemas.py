"""What a hook or an import says of a session's commands."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from brain.lessons.models import DIGEST_CHARS
from wakeiq.api.arguments import Arguments, Count, Line, Start
from wakeiq_client.shared import attempts, causes, steps, without_private


def _cut_to(length: int) -> AfterValidator:
    """A text that masking has made longer is no reason to lose a session."""
    return AfterValidator(lambda text: " ".join(without_private(text).split())[:length])


_Digest = Annotated[str, StringConstraints(pattern=rf"^[0-9a-f]{{{DIGEST_CHARS}}}$")]
_Command = Annotated[Line, _cut_to(steps.COMMAND_CHARS)]


class FailedCommand(Arguments):
    at: Start
    command: _Command
    error: Annotated[Line, _cut_to(causes.ERROR_CHARS)]
    signature: _Digest = Field(description="The same for an error whatever its paths and numbers.")
    kind: causes.Kind = causes.Kind.OTHER
    rule: _Command = Field("", description="A linter's name for what it found.")
    remedy: attempts.Remedy | None = None
    fix: _Command = Field("", description="The command that worked instead, or was run first.")
    files: Annotated[list[_Command], Field(max_length=attempts.MOST_FILES)] = Field(default_factory=list)
    tries: Count = 0
    explained_at: Start | None = Field(None, description="The time of the agent's turn that explains the fix.")


class PassedCommand(Arguments):
    form: _Digest
    at: Start


FailedCommands = Annotated[list[FailedCommand], Field(max_length=attempts.MOST_FAILURES)]
PassedCommands = Annotated[list[PassedCommand], Field(max_length=attempts.MOST_PASSES)]
