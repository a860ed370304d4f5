"""Which disagreements between two contexts' sentences are worth a person's time. It goes by their words alone."""

import re
from pathlib import PurePath

from contexts.models import Context, Origin
from wakeiq.language import claims, disagreement
from wakeiq.language.disagreement import Disagreement, How

# Of words that carry meaning. A sentence among others must say this much to be known for the same one.
_TELLING = 3
# And this much in documents whose headings do not show that they are on one subject.
_TELLING_ALONE = 5
_LONGEST_NOTE = 300  # characters
# What is left of a rule file's path without this is the folder that it governs.
_OWN_PART_OF_A_PATH = re.compile(r"(?:^|/)(?:\.(?:claude|clinerules|cursor|github|windsurf)/.*|[^/]*+$)", re.DOTALL)
# The names of rule files, up to their first dot. Any other, such as `testing.mdc`, is a topic.
_ON_EVERY_TOPIC = {"agents", "claude", "gemini", "copilot-instructions", ""}


def between(earlier: Context, later: Context) -> Disagreement | None:
    are_documents = is_a_document(earlier) and is_a_document(later)
    if are_documents and not _govern_the_same(earlier, later):
        return None
    is_telling = _tells_between_documents if are_documents else _tells_between_notes
    found = (one for one in disagreement.between(earlier.content, later.content) if is_telling(one, earlier, later))
    return next(found, None)


def is_a_document(context: Context) -> bool:
    """A section of a rule file, or a file such as a decision record. A file of a few lines is a note like any other."""
    is_long_file = context.origin == Origin.DOCUMENT and len(context.content) > _LONGEST_NOTE
    return (context.origin == Origin.RULES or is_long_file) and bool(context.files)


def _govern_the_same(earlier: Context, later: Context) -> bool:
    """The sections of one file are written to go together. Each folder and each topic may have rules of its own."""
    paths = {earlier.files[0], later.files[0]}
    if len(paths) == 1 or Origin.DOCUMENT in (earlier.origin, later.origin):
        return len(paths) > 1
    folders = {_OWN_PART_OF_A_PATH.sub("", path) for path in paths}
    topics = {PurePath(path).name.partition(".")[0].casefold() for path in paths} - _ON_EVERY_TOPIC
    return len(folders) == 1 and len(topics) <= 1


def _tells_between_notes(found: Disagreement, earlier: Context, later: Context) -> bool:
    is_all_they_say = len(claims.of(earlier.content)) == len(claims.of(later.content)) == 1
    return is_all_they_say or found.words_shared >= _TELLING


def _tells_between_documents(found: Disagreement, earlier: Context, later: Context) -> bool:
    """Documents are full of sentences that are built alike and say different things."""
    texts = (earlier.content, later.content)
    headings = {text.partition("\n")[0].casefold() for text in texts}
    if not found.is_otherwise_the_same:
        return False
    if len(headings) > 1 or Origin.DOCUMENT in (earlier.origin, later.origin):
        return found.how != How.WORD and found.words_shared >= _TELLING_ALONE
    if found.how != How.WORD:
        return found.words_shared >= 2
    # A word that the other section has too is no rival: both list it.
    said = [{word for claim in claims.of(text) for word in claim.words} for text in texts]
    mine, theirs = found.values
    return len(mine) == len(theirs) == 1 and mine[0] not in said[1] and theirs[0] not in said[0]
