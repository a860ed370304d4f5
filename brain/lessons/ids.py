"""A lesson's id comes from its error or its words, so it is the same however often the lesson is worked out."""

import hashlib
import re

from brain.lessons.models import Failure
from wakeiq_client.shared import causes

OF_PITFALLS = "pit_"
OF_FIXES = "fix_"
LINT = f"{OF_PITFALLS}lint"
OF_RULES = "rule_"
_CHARS = 12


def is_lint(failure: Failure) -> bool:
    return failure.kind == causes.Kind.FINDING and failure.rule != causes.FORMATTING


def of_pitfall(failure: Failure) -> str:
    """All that linters find is one pitfall, so that it cannot crowd out the others."""
    return LINT if is_lint(failure) else OF_PITFALLS + failure.signature[:_CHARS]


def of_fix(signature: str) -> str:
    return OF_FIXES + signature[:_CHARS]


def of_rule(text: str) -> str:
    """Whatever its case and punctuation."""
    words = " ".join(re.findall(r"[^\W_]+", text.casefold()))
    return OF_RULES + hashlib.sha256(words.encode()).hexdigest()[:_CHARS]
