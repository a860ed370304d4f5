"""Premises as arguments."""

from typing import Annotated

from pydantic import AfterValidator, Field

from brain.reviews import conditions
from contexts.schemas import NewContext
from wakeiq.api.arguments import Lines
from wakeiq.api.replies import one_line


def _readable(premises: list[str]) -> list[str]:
    premises = list(dict.fromkeys(map(one_line, premises)))
    for premise in premises:
        conditions.parse(premise)
    return premises


Premises = Annotated[Lines, AfterValidator(_readable)]


class AssumingContext(NewContext):
    assumes: Premises = Field(
        default_factory=list, description='Conditions it rests on, like "node < 20". It is flagged when one breaks'
    )
