"""What Markdown files say of each other: that one replaces another, builds on it, or only mentions it.

To hide a decision that still holds is worse than to show one that does not. So a record replaces another only
where a line says that and nothing else. With any word that could narrow it, the two are merely linked.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from brain.transfer.folder import Folder
from brain.transfer.items import Item, Notice, Relation
from brain.transfer.sources.markdown import references
from brain.transfer.sources.markdown.document import Document
from brain.transfer.sources.markdown.references import Reference, Targets
from contexts.models import LinkKind

_STATEMENT = re.compile(
    r"""(?ix) [\W_]{0,9}
    (?: status \W{1,9} )?
    (?: (?:accepted|adopted|approved|implemented|deprecated|obsolete) (?:\ on)? [\W\d]{1,18} )?
    (?P<subject> this\ (?:adr|decision|record|note|document)\ (?:is\ |was\ |has\ been\ )? )?
    (?: fully\ | entirely\ )?
    (?: (?P<backward> (?:super[sc]eded|replaced|obsoleted) (?:\ on\ [\d-]{10})? [\ _-]by
                    | super[sc]eded (?= \W{1,4} (?:see\W{1,2})? (?:adr|\[|0\d) ) )  # "Superseded: see ADR-9"
      | super[sc]edes | replaces | obsoletes ) \b"""
)
_BUILDS_ON = re.compile(
    r"(?i)(?:\b(?:depends[ _-]on|builds on|based on|extends|amends|refines|requires)|(?P<backward>amended[ _-]by))"
    r"\W{0,9}$"
)
_BETWEEN_REFERENCES = re.compile(r"(?i)(?:\W|and)*")
_FIELD = re.compile(r"[\W_]{0,4}\w+(?: \w+){0,2}[*_]{0,2}:")
_ABOUT_THE_RECORD = re.compile(r"(?i)status|link|relat|reference|super[sc]ede|dependenc|information|metadata")
_NAMES_A_PART = re.compile(
    r"(?i)\b(?:part(?:s|ly|ial|ially)?|portions?|sections?|except|(?:all|its) other|the rest)\b|§"
)
_NARROWS = re.compile(
    rf"{_NAMES_A_PART.pattern}|\b(?:only|remains?|stands?|still|other|unchanged|retained|preserves|if|once|when)\b"
)
_EXPLANATION = re.compile(r"(?i)[.|](?:\s|$)|\b(?:because|since|which|due to)\b")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FILLER = frozenset("and on as of the see adr in its full fully whole entirely entirety".split())
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_STRENGTH = (LinkKind.MENTIONS, LinkKind.DEPENDS_ON, LinkKind.SUPERSEDES)


@dataclass(frozen=True, slots=True)
class _Claim:
    origin: Path
    reference: Reference
    kind: LinkKind
    is_backward: bool = False  # as in "superseded by"
    other_words: frozenset[str] = frozenset()  # what its sentence has besides the references
    is_narrowed: bool = False  # its line speaks of replacing, with a word such as "part"


@dataclass(frozen=True, slots=True)
class _Record:
    title: str
    is_superseded: bool
    was_never_in_force: bool


class Relations:
    """It keeps each file's names and claims, but none of its text."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._targets = Targets()
        self._records: dict[Path, _Record] = {}
        self._claims: list[_Claim] = []

    def add(self, document: Document) -> None:
        path = document.path.relative_to(self._folder.root)
        self._targets.add(document, path)
        is_superseded = document.status.startswith(("superseded", "replaced")) and not _NARROWS.search(document.status)
        self._records[path] = _Record(f"{document.title} {path.stem}", is_superseded, document.was_never_in_force)
        self._claims += dict.fromkeys(_claims(document, path))

    def resolved(self) -> Iterator[Item]:
        found = ((claim, self._targets.find(claim.reference, claim.origin)) for claim in self._claims)
        linked = [(claim, other) for claim, other in found if other and other != claim.origin]
        # Front matter may say just "supersedes" where the text below tells which part.
        narrowed = {frozenset((claim.origin, other)) for claim, other in linked if claim.is_narrowed}
        kinds: dict[tuple[Path, Path], LinkKind] = {}
        doubted = set()
        for claim, other in linked:
            pair = (other, claim.origin) if claim.is_backward else (claim.origin, other)
            kind = claim.kind
            if kind == LinkKind.SUPERSEDES and not self._replaces_whole(claim, *pair, frozenset(pair) in narrowed):
                kind = LinkKind.MENTIONS
                doubted.add(pair)
            kinds[pair] = max(kind, kinds.get(pair, kind), key=_STRENGTH.index)
        for pair, kind in kinds.items():
            later, earlier = (self._folder.name_of(self._folder.root / path) for path in pair)
            if pair in doubted and kind != LinkKind.SUPERSEDES and not self._records[pair[0]].was_never_in_force:
                yield Notice(earlier, f"it stays in force, since {later} may replace only a part of it")
            if kind != LinkKind.MENTIONS or kinds.get(pair[::-1], kind) == LinkKind.MENTIONS:
                yield Relation(later, kind, self._folder.key_of(later), self._folder.key_of(earlier))

    def _replaces_whole(self, claim: _Claim, later_path: Path, earlier_path: Path, is_narrowed: bool) -> bool:
        later, earlier = self._records[later_path], self._records[earlier_path]
        named = later if claim.is_backward else earlier
        unexplained = claim.other_words - _words(named.title)
        if claim.is_backward and earlier.is_superseded:
            return True
        if later.was_never_in_force:
            return False
        return earlier.is_superseded or not (unexplained or is_narrowed)


def _claims(document: Document, path: Path) -> Iterator[_Claim]:
    for line, is_about_the_record in _lines(document):
        statement = _STATEMENT.match(line)
        is_backward = bool(statement and statement["backward"])
        # Further down, "Superseded by …" is a remark on the paragraph that it stands in.
        if statement and (is_about_the_record or statement["subject"] or not is_backward):
            yield from _replacements(line[statement.end() :], path, is_backward=is_backward)
        else:
            yield from _links(_CODE_SPAN.sub("", line), path, by_number=document.is_decision)


def _replacements(rest: str, path: Path, *, is_backward: bool) -> Iterator[_Claim]:
    marked = references.LINK_OR_NUMBER.sub(lambda found: "#" * len(found[0]), rest)
    first = marked.find("#")
    explanation = _EXPLANATION.search(marked, max(first, 0))
    end = explanation.start() if explanation else len(rest)
    words = _words(_DATE.sub("", marked[:end]))
    # Such a word may also be in the title of what it names, so this waits for the title.
    words |= {word.lower() for word in _NARROWS.findall(marked)}
    is_narrowed = bool(_NAMES_A_PART.search(marked))
    for found in references.LINK_OR_NUMBER.finditer(rest):
        if found.start() < end:
            yield _Claim(path, Reference.of(found), LinkKind.SUPERSEDES, is_backward, words, is_narrowed)
        else:
            yield _Claim(path, Reference.of(found), LinkKind.MENTIONS)


def _links(line: str, path: Path, *, by_number: bool) -> Iterator[_Claim]:
    """A bare number counts only after words such as "builds on", since in prose it may be any project's."""
    building, position = None, 0
    speaks_of_replacing = bool(re.search(r"(?i)super[sc]ede", line))
    is_narrowed = speaks_of_replacing and bool(_NAMES_A_PART.search(references.LINK.sub("", line)))
    for found in (references.LINK_OR_NUMBER if by_number else references.LINK).finditer(line):
        before = line[position : found.start()]
        if not (building and _BETWEEN_REFERENCES.fullmatch(before)):
            building = _BUILDS_ON.search(before[-40:])
        position, reference = found.end(), Reference.of(found)
        if building:
            yield _Claim(path, reference, LinkKind.DEPENDS_ON, is_backward=bool(building["backward"]))
        elif reference.kind != "number" or speaks_of_replacing:
            yield _Claim(path, reference, LinkKind.MENTIONS, is_narrowed=is_narrowed)


def _lines(document: Document) -> Iterator[tuple[str, bool]]:
    """Each field or paragraph, and whether it stands where a record speaks of itself."""
    for name, text in document.properties():
        is_bare_number = re.fullmatch(r"[\d, ]+", text) and _STATEMENT.match(name)
        yield f"{name}: {re.sub(r'(?<![0-9])(?=[0-9])', 'ADR-', text) if is_bare_number else text}", True
    is_about_the_record, label = True, ""
    for number, block in enumerate(document.blocks):
        if block.kind == "heading":
            is_about_the_record = not number or bool(_ABOUT_THE_RECORD.search(block.text))
            label = block.text if _is_label(block.text) else ""
        elif block.kind in ("paragraph", "row"):
            for line in _unwrapped(block.text):
                if _is_label(line):  # its references follow, as a list
                    label = line
                elif label and _continues_a_label(line, is_item=block.level > 0):
                    yield f"{label} {line}", is_about_the_record
                else:
                    label = ""
                    yield line, is_about_the_record


def _is_label(text: str) -> bool:
    found = _STATEMENT.match(text)
    return bool(found and not text[found.end() :].strip("*_: ")) or bool(_BUILDS_ON.match(text.lstrip("*_")))


def _continues_a_label(line: str, *, is_item: bool) -> bool:
    return bool(references.LINK_OR_NUMBER.match(line.lstrip("*_"))) or (is_item and not _FIELD.match(line))


def _unwrapped(paragraph: str) -> list[str]:
    lines: list[list[str]] = []
    for line in paragraph.split("\n"):
        if not lines or _FIELD.match(line) or (line[:1].isupper() and _STATEMENT.match(line)):
            lines.append([])
        lines[-1].append(line.strip())
    return [" ".join(parts) for parts in lines]


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", text.casefold())) - _FILLER
