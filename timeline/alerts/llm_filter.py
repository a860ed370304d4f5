"""Let the configured LLM hold back a move that is not worth a notification. It still shows in the dashboard."""

from pydantic import BaseModel

from timeline.models import DEFAULT_THRESHOLD_PCT, Alert, Delivery, Reason
from wakeiq import llm
from wakeiq.api.replies import clip
from wakeiq.jobs import background
from wakeiq.storage import db

_RECENT_VALUES = 20
_INSTRUCTIONS = (
    "A watched value has moved. Judge whether a person would want to be interrupted for it, given its recent values. "
    "In doubt, it is notable. Give the reason in one short sentence."
)


class Judgement(BaseModel):
    notable: bool
    reason: str = ""


def judge_waiting() -> None:
    """A rule, a state or a premise is never second-guessed, and an alert that cannot be judged goes out."""
    if not llm.is_configured():
        return
    moves = Alert.objects.filter(reason__in=[Reason.MOVE, Reason.UNUSUAL], entity__project__deleted=False)
    without_a_rule = moves.filter(entity__threshold_is_set=False, entity__threshold_pct=DEFAULT_THRESHOLD_PCT)
    waiting = without_a_rule.filter(delivery=Delivery.WAITING, judgement="")
    for alert in list(waiting.select_related("entity")):
        if background.stopping.is_set():
            return
        recent = alert.entity.observations.filter(retracted=False).order_by("-observed_at")[:_RECENT_VALUES]
        material = {"alert": alert.text, "unit": alert.entity.unit, "newest_first": [one.number for one in recent]}
        try:
            judged = llm.ask(_INSTRUCTIONS, material, Judgement)
        except llm.LlmError:
            return
        with db.writing():
            verdict = f"{'Notable' if judged.notable else 'Not sent'}, by the LLM: {clip(judged.reason, 200)}"
            waiting.filter(id=alert.id).update(
                judgement=verdict, delivery=Delivery.WAITING if judged.notable else Delivery.SHOWN
            )
