"""The first few contexts that need review, for pages that have room for no more."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from brain.models import Premise
from contexts import cards
from contexts.models import ContextQuerySet


@dataclass(frozen=True)
class ReviewList:
    cards: list[cards.Card]
    count: int


def first(contexts: ContextQuerySet, most: int) -> ReviewList:
    """Those whose own premise broke come before those that follow from them."""
    flagged = contexts.needing_review()
    is_cause = Exists(Premise.objects.filter(context=OuterRef("pk"), status="broken"))
    shown = cards.of(flagged.order_by(is_cause.desc(), "timestamp", "id")[:most])
    return ReviewList(shown, flagged.count() if len(shown) == most else len(shown))
