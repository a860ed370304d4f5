"""What a caller can say about an observation, and about alerts."""

from datetime import time, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from timeline import quantities
from timeline.models import NUMERIC_TYPES
from wakeiq import limits
from wakeiq.api.arguments import Arguments, Lowered, Name, Start, not_in_the_future
from wakeiq.projects.operations import InProject

# A value from the future would stay the current one, whatever is seen meanwhile.
_CLOCK_SLACK = timedelta(minutes=15)


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


Value = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.LINE_CHARS), BeforeValidator(_as_text)
]
ObservationKind = Literal["metric", "price", "state", "event", "mention"]
ObservationType = Annotated[ObservationKind, Lowered]
Percent = Annotated[float, Field(ge=0, le=1e9)]


class NewObservation(Arguments):
    entity: Name
    observation_type: ObservationType = Field(description="A version is a state")
    value: Value
    unit: Annotated[str, StringConstraints(max_length=40)] = ""
    source: Name = ""
    confidence: Annotated[float, Field(ge=0, le=1)] = 1
    chat_id: Name = ""
    observed_at: Annotated[Start, not_in_the_future(_CLOCK_SLACK)] | None = None
    expires_at: Start | None = None

    @model_validator(mode="after")
    def _read_the_number(self) -> Self:
        if self.observation_type in NUMERIC_TYPES:
            try:
                value, unit = quantities.read(self.value)
            except ValueError as error:
                raise ValueError(f"a {self.observation_type} needs a number such as 43250 or 230 ms: {error}") from None
            given = quantities.canonical(self.unit)
            if unit and given and quantities.factor(unit, given) != 1:
                raise ValueError(f"the value is in {unit} but `unit` says {given}; give the unit once")
            self.value, self.unit = value, given or unit
        return self


class OfEntity(InProject):
    entity: Name


class AlertLimits(Arguments):
    daily_cap: Annotated[int, Field(ge=0, le=1000)]
    quiet_hours_start_local: time | None = None
    quiet_hours_end_local: time | None = None

    @model_validator(mode="after")
    def _has_both_ends(self) -> Self:
        ends = self.quiet_hours_start_local, self.quiet_hours_end_local
        if ends.count(None) == 1 or any(end and end.tzinfo for end in ends):
            raise ValueError("quiet hours need a start and an end, in local time")
        return self
