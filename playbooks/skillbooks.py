"""The skillbook of ace-framework, in its second schema.

A skill there is an `issue` and an `insight`, under one of two sections. A bullet's own section goes in as the issue and
as the first keyword, by which it is known again.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from playbooks.models import Bullet

_SECTIONS = ("context", "harness")
_IMPORT_MARKS = ("rule_file", "rule_file_name", "rule", "withdrawn")
_NUMBERED_ID = re.compile(r"(?:context|harness)-(\d+)")


def as_bullet(skill: dict[str, Any]) -> dict[str, Any]:
    """The skill with a bullet's `content` and `section`."""
    issue, insight = (str(skill.get(name) or "").strip() for name in ("issue", "insight"))
    keywords = _keywords(skill)
    if insight and keywords[:1] == [_as_keyword(issue)]:
        return skill | {"content": insight, "section": issue, "issue": "", "keywords": keywords[1:]}
    if issue and insight and issue != insight:
        return skill | {"content": f"{issue}: {insight}"}
    return skill | {"content": issue or insight, "issue": ""}


def write(bullets: Sequence[Bullet]) -> str:
    skills = {bullet.uid: _skill(bullet) for bullet in bullets}
    sections: dict[str, list[str]] = {}
    for uid, skill in skills.items():
        sections.setdefault(skill["section"], []).append(uid)
    # It numbers its next skill from here, and would overwrite one of that id.
    next_id = max((int(found[1]) for uid in skills if (found := _NUMBERED_ID.fullmatch(uid))), default=0)
    book = {"schema_version": "2", "skills": skills, "sections": sections, "next_id": next_id}
    return json.dumps(book, ensure_ascii=False, indent=2)


def _skill(bullet: Bullet) -> dict[str, Any]:
    extra = {name: value for name, value in bullet.extra.items() if name not in _IMPORT_MARKS}
    issue, keywords = extra.get("issue"), _keywords(extra)
    if bullet.section in _SECTIONS and issue and bullet.content.startswith(f"{issue}: "):  # it came as a skill
        insight = bullet.content.removeprefix(f"{issue}: ")
    else:
        issue, insight, keywords = bullet.section, bullet.content, [_as_keyword(bullet.section), *keywords]
    return extra | {
        "id": bullet.uid,
        "section": bullet.section if bullet.section in _SECTIONS else "context",
        "keywords": keywords,
        "issue": issue,
        "insight": insight,
        "active": True,
        "helpful_count": bullet.helpful_count,
        "harmful_count": bullet.harmful_count,
        "created_at": bullet.created_at.isoformat(),
    }


def _keywords(skill: dict[str, Any]) -> list[Any]:
    return skill["keywords"] if isinstance(skill.get("keywords"), list) else []


def _as_keyword(text: str) -> str:
    return "_".join(text.lower().split())
