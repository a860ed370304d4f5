"""What is never worth saying unasked: empty commit messages, and rule files that the agent has loaded by itself."""

import re
from collections.abc import Sequence

from contexts import queries
from contexts.cards import Card
from contexts.models import Origin
from playbooks.models import Bullet
from wakeiq.language import reader, substance
from wakeiq.language.reader import Kind, Speaker

_AGENTS = r"agents\.md"
_CLAUDE = r"claude(?:\.local)?\.md|\.claude/rules/.+"
_GEMINI = r"gemini\.md"
_COPILOT = r"copilot-instructions\.md|[^/]+\.instructions\.md"
_LOADED_BY = {
    "claude-code": (_CLAUDE,),
    "codex": (_AGENTS,),
    "gemini": (_GEMINI,),
    "copilot": (_AGENTS, _CLAUDE, _GEMINI, _COPILOT),
    "vscode": (_AGENTS, _CLAUDE, _COPILOT),
    "opencode": (_AGENTS, _CLAUDE),
    "cursor": (_AGENTS, _CLAUDE, r"[^/]+\.mdc|\.cursorrules"),
}


def without_noise(found: Sequence[Card], client: str) -> list[Card]:
    sections = [card.pk for card in found if card.origin == Origin.RULES]
    texts = queries.texts(sections) if sections and client in _LOADED_BY else {}
    loaded = {context_id for context_id, row in texts.items() if any(_loads(client, path) for path in row.files)}
    return [card for card in found if card.pk not in loaded and not _says_nothing(card)]


def not_loaded(bullets: Sequence[Bullet], client: str) -> list[Bullet]:
    """A rule whose file's name was not recorded is taken for one that the agent has."""
    if client not in _LOADED_BY:
        return list(bullets)
    names = [bullet.extra.get("rule_file_name", None if "rule_file" in bullet.extra else "") for bullet in bullets]
    return [one for one, name in zip(bullets, names, strict=True) if name is not None and not _loads(client, name)]


def _loads(client: str, path: str) -> bool:
    return bool(re.search(rf"(?:^|/)(?:{'|'.join(_LOADED_BY[client])})$", path.lower()))


def _says_nothing(card: Card) -> bool:
    """Such as the commit "WIP", the prompt "yes, do that", or an agent's "Let me look."."""
    if card.pinned:
        return False
    if card.rewound or (card.is_turn and not card.author_type):  # taken back, or a script's prompt
        return True
    if card.asked and reader.read(card.asked, Speaker.PERSON).says(Kind.ROUTINE):  # only that prompt matched
        return True
    if card.is_agents_turn:
        return substance.only_announces(card.short_content or "")
    if card.is_turn:
        return reader.read(card.summary, Speaker.PERSON).says(Kind.ROUTINE)
    return card.origin == Origin.COMMIT and reader.read(card.summary, Speaker.NOTE).says(Kind.ROUTINE)
