"""The [Temporal Observations] block: the entities that a message is about, in the message's language."""

import re
from datetime import datetime, timedelta

from timeline import change, entities, quantities, queries
from timeline.models import DEFAULT_WINDOW_HOURS, Entity, Observation
from wakeiq.api.replies import clip, one_line
from wakeiq.models import Project
from wakeiq.text.terms import term_ids

HEADING = "[Temporal Observations]"
MOST_ENTITIES = 10

_PHRASES = {
    "en": {"moved": "{} in {}", "stable": "stable for {}", "ago": "{} ago", "was": "was {}, changed {}"},
    "es": {"moved": "{} en {}", "stable": "estable desde hace {}", "ago": "hace {}", "was": "antes {}, cambió {}"},
    "de": {"moved": "{} in {}", "stable": "stabil seit {}", "ago": "vor {}", "was": "vorher {}, geändert {}"},
    "fr": {"moved": "{} en {}", "stable": "stable depuis {}", "ago": "il y a {}", "was": "avant {}, changé {}"},
    "zh": {"moved": "{1}内{0}", "stable": "已稳定{}", "ago": "{}前", "was": "原为{}，{}变更"},
}
_UNITS = {"de": (" Min.", " Std.", " Tg."), "fr": (" min", " h", " j"), "zh": ("分钟", "小时", "天")}
_NAMES = {
    "english": "en",
    "spanish": "es",
    "german": "de",
    "french": "fr",
    "chinese": "zh",
    "español": "es",
    "deutsch": "de",
    "français": "fr",
    "中文": "zh",
}
_COMMON_WORDS = {
    "en": "the is are how what and of to with it has doing why now today",
    "es": "el los las qué que cómo como cuál cuánto está están es del para con por precio hoy ahora y la de una va",
    "de": "der die das ist sind wie und nicht mit von ein eine heute jetzt steht hoch preis den für geht",
    "fr": "le les est sont quel quelle comment combien et du des avec pour prix maintenant hui une la de il que va",
}
LANGUAGES = tuple(_PHRASES)


def language_named(name: str) -> str | None:
    name = name.strip().lower()
    return _NAMES.get(name) or next((code for code in LANGUAGES if re.split("[-_]", name)[0] == code), None)


def language_of(message: str) -> str:
    if re.search("[\u4e00-\u9fff]", message) and not re.search("[\u3040-\u30ff]", message):
        return "zh"
    words = set(re.findall(r"\w+", message.lower()))
    return max(_COMMON_WORDS, key=lambda code: len(words.intersection(_COMMON_WORDS[code].split())))


def relevant(project: Project, message: str, chat_id: str = "") -> list[Entity]:
    """Those that the message names; with no message, those of the chat, or else the latest."""
    if message.strip():
        terms = set(term_ids(message))
        found = queries.entities_with_keywords(project.id, terms, 10 * MOST_ENTITIES)
        found.sort(key=lambda entity: not terms.issuperset(term_ids(entity.name, as_query=True)))
        return found[:MOST_ENTITIES]
    shown = entities.of_project(project).exclude(observed_at=None)
    if chat_id:
        in_chat = Observation.objects.exclude(chat_id="").filter(chat_id=chat_id, entity__project=project)
        shown = shown.filter(id__in=set(in_chat.order_by("-id").values_list("entity_id", flat=True)[:500]))
    # Versions are many and rarely news, so they come last.
    return list(shown.order_by("is_version", "-observed_at")[:MOST_ENTITIES])


def for_task(project: Project, task: str, now: datetime, most: int = 5) -> list[Entity]:
    """Those that a task names; with no task, those that changed within the last day."""
    if task.strip():
        return relevant(project, task)[:most]
    return queries.entities_changed_since(project.id, now - timedelta(days=1), most)


def shown_value(entity: Entity) -> str:
    return quantities.show(entity.number, entity.unit) if entity.number is not None else _short(entity.value)


def line(entity: Entity, now: datetime, language: str = "en") -> str:
    assert entity.observed_at and entity.changed_at
    phrases = _PHRASES[language]

    def ago(moment: datetime) -> str:
        return phrases["ago"].format(_span(now - moment, language))

    if entity.type in ("event", "mention"):
        return one_line(f"- {entity.name}: {ago(entity.observed_at)}, {shown_value(entity)}")
    moved = change.measure(entity, now, DEFAULT_WINDOW_HOURS)
    if moved and moved.trend == "changed":
        detail = phrases["was"].format(_short(moved.previous_value), ago(moved.current_at))
    elif moved and moved.trend != "flat":
        size = str(moved) if moved.change_pct is None else f"{moved.change_pct:+.1f}%"
        detail = phrases["moved"].format(size, _span(min(now - moved.previous_at, timedelta(hours=24)), language))
    elif entity.changed_at < entity.observed_at and now - entity.observed_at < timedelta(hours=1):
        detail = phrases["stable"].format(_span(now - entity.changed_at, language))
    else:  # an old reading says nothing about how things have been since
        detail = ago(entity.observed_at)
    return one_line(f"- {entity.name}: {shown_value(entity)} ({detail})")


def _short(value: str) -> str:
    return clip(one_line(value), 80)


def _span(length: timedelta, language: str) -> str:
    minutes, hours, days = _UNITS.get(language, ("m", "h", "d"))
    count = max(1, round(length.total_seconds() / 60))
    if count < 60:
        return f"{count}{minutes}"
    if count < 48 * 60:
        return f"{round(count / 60)}{hours}"
    return f"{count // (24 * 60)}{days}"
