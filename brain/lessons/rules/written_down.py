"""Whether an imported rule file, or the playbook, says a rule already."""

from functools import cached_property

from contexts.models import Origin
from playbooks import selection
from wakeiq.language import contrasts, sentences
from wakeiq.models import Project
from wakeiq.text.terms import term_ids

_SHARE_OF_ITS_TERMS = 0.6
_BULLETS_COMPARED = 3
_MOST_SECTIONS = 300


class WrittenDown:
    """It goes by words. Where it misses a rule, an agent is only told twice."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def has(self, rule: str) -> bool:
        terms = set(term_ids(rule))
        bullets = selection.pick(self._project, list(terms), None, _BULLETS_COMPARED, "prompt")
        return any(
            len(terms & its_terms) >= _SHARE_OF_ITS_TERMS * len(terms) and not contrasts.are_opposed(rule, sentence)
            for sentence, its_terms in (*_sentences([bullet.content for bullet in bullets]), *self._in_rule_files)
        )

    @cached_property
    def _in_rule_files(self) -> list[tuple[str, set[int]]]:
        sections = self._project.contexts.notes().current().filter(origin=Origin.RULES)
        return _sentences(list(sections.values_list("content", flat=True)[:_MOST_SECTIONS]))


def _sentences(texts: list[str]) -> list[tuple[str, set[int]]]:
    return [(one, set(term_ids(one))) for text in texts for one in sentences.split(text, is_wrapped=True)]
