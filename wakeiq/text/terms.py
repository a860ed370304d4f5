"""Turn text into search terms: folded, stemmed, and split as identifiers and scripts need."""

import re
import threading
import unicodedata
import zlib
from functools import lru_cache
from itertools import chain

import Stemmer

STOP_WORDS = frozenset(
    """a about after again all also am an and any are aren as at be because been before being both but by can
    could couldn d did didn do does doesn doing don during each for from had hadn has hasn have haven having he her
    here hers herself him himself his how i if in into is isn it its itself just ll m me might more most much my
    myself no nor not of on once or other our ours re s shall she should shouldn so some such t than that the their
    theirs them themselves then there these they this those through to too until us ve very was wasn we were weren
    what when where which while who whom whose why will with would wouldn you your yours yourself""".split()
)

# Thai, Lao, Burmese, Khmer, kana, Han and Hangul: words there have no spaces or carry their particles.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
_LETTERS = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+"
_PIECE = re.compile(rf"([{_UNSPACED}]+)|({_LETTERS}(?:[_./-]+{_LETTERS})*(?:\+\+|#)?)")
_PART = re.compile(rf"{_LETTERS}(?:\+\+|#)?")
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENTS = re.compile("[\u0300-\u036f]")
_STROKES = str.maketrans("øØłŁđĐı", "oOlLdDi")
_HASH_CHARS = 7
_HASH = re.compile(r"(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}")
_VERSIONED = re.compile(r"(?:v|(?P<name>[a-z]{2,}?)[_-]?v?)?(?P<version>\d+(?:\.\d+){0,3})")
_JOINED_WORDS = re.compile(r"[^./]+")
FAMILY_CHARS, FAMILY_MASK = 4, 0xFFFF
_LONGEST_CACHED = 48

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).translate(_STROKES)
    return unicodedata.normalize("NFC", bare)


def term_ids(text: str, *, as_query: bool = False) -> list[int]:
    """The text's terms as 32-bit hashes, repeats kept. Stop words count only where nothing else is said."""
    chunks = text.split()
    if as_query and not text.isascii():
        found = chain.from_iterable(_chunk_ids(chunk, as_query=True) for chunk in chunks)
    else:
        found = chain.from_iterable(
            [(_cached_ids if len(one) <= _LONGEST_CACHED else _chunk_ids)(one) for one in chunks]
        )
    return list(found) or [_hash(word) for word in _PART.findall(text.casefold())]


@lru_cache(maxsize=5000)
def first_term(word: str) -> int:
    return (term_ids(word) or [0])[0]


def is_unspaced(character: str) -> bool:
    """Whether it is of a script in which spaces do not tell the words apart."""
    return bool(_UNSPACED_CHARACTER.match(character))


def is_filler(word: str) -> bool:
    return word in STOP_WORDS or not any(map(str.isalnum, word))


def _chunk_ids(chunk: str, as_query: bool = False) -> tuple[int, ...]:
    terms: list[str] = []
    for unspaced, identifier in _PIECE.findall(unaccented(chunk)):
        terms += _character_pairs(unspaced, as_query) if unspaced else _identifier_terms(identifier)
    return tuple(map(_hash, terms))


_cached_ids = lru_cache(maxsize=30_000)(_chunk_ids)


def _character_pairs(run: str, as_query: bool) -> list[str]:
    pairs = [run[start : start + 2] for start in range(len(run) - 1)]
    # Single characters are stored so that a one-character query hits, but would blur a longer one.
    return pairs if as_query and pairs else [*pairs, *run]


def _identifier_terms(identifier: str) -> list[str]:
    if identifier.isalpha() and identifier[1:].islower() and identifier.isascii():  # a plain word, as most are
        return _stems([identifier])
    lowered = identifier.casefold()
    if _HASH.fullmatch(lowered):  # people write a commit at any length
        return [lowered[:_HASH_CHARS]]
    parts = _PART.findall(identifier)
    if versioned := _VERSIONED.fullmatch(lowered):
        name, numbers = versioned["name"] or "", versioned["version"].split(".")
        # "3.11.4" is also "3.11", and "python3.11" is "Python 3.11".
        releases = [".".join(numbers[:count]) for count in range(2, len(numbers) + 1)]
        joined = [name + versioned["version"]] if name else []
        return [*_stems([name] if name else []), *numbers, *releases, *joined]
    words = []
    for part in parts:
        humps = _CAMEL_HUMP.split(part)
        words += [part, *humps] if len(humps) > 1 else humps
    if len(parts) > 1:  # "pre-commit" is also "precommit", and `get_user` is `getUser`
        words.append("".join(parts) if _JOINED_WORDS.fullmatch(lowered) else identifier)
    return _stems(words)


def _stems(words: list[str]) -> list[str]:
    with _stemmer_lock:
        return _stemmer.stemWords([word for word in map(str.casefold, words) if word not in STOP_WORDS])


def _hash(term: str) -> int:
    """Words that begin alike share their upper half, so that an index holds them side by side."""
    whole = zlib.crc32(term.encode())
    if len(term) <= FAMILY_CHARS or not term.isalpha():
        return whole
    return zlib.crc32(term[:FAMILY_CHARS].encode()) & ~FAMILY_MASK | whole & FAMILY_MASK
