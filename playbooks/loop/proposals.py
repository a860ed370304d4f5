"""Show bullets to the LLM, and check what it proposes about them."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel

from playbooks.models import Bullet
from wakeiq import llm
from wakeiq.api.arguments import Arguments
from wakeiq.errors import Refused

Reply = TypeVar("Reply", bound=BaseModel)
Proposal = TypeVar("Proposal", bound=Arguments)


def ask(
    instructions: str,
    material: dict[str, Any],
    bullets: Sequence[Bullet],
    reply: type[Reply],
    *,
    may_abridge: bool = False,
) -> Reply:
    shown = [{"id": bullet.uid, "section": bullet.section, "content": bullet.content} for bullet in bullets]
    ids = [bullet.uid for bullet in bullets]
    return llm.ask(instructions, material | {"playbook": shown}, reply, ids, may_abridge=may_abridge)


def require_shown(uids: Iterable[str], bullets: Sequence[Bullet]) -> None:
    if unknown := set(uids) - {bullet.uid for bullet in bullets}:
        raise llm.LlmError(f"named the bullet `{min(unknown)[:60]}`, which is not one that it was shown")


def checked(schema: type[Proposal], raw: dict[str, Any]) -> Proposal:
    try:
        return schema.parse(raw)
    except Refused as error:
        raise llm.LlmError(f"proposed something invalid ({error})") from None
