"""This app's SQL: for what every save, search and list runs, for walks of the graph, and for loading an index."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic_core import from_json

from contexts.models import CAUSAL, Context, Cue, LinkKind, open_to
from wakeiq.storage import db

EXCERPT_CHARS = 450  # a note this short is quoted whole, since its end may take back its start
_CURRENT = db.condition(Context.objects.current())


class CardRow(NamedTuple):
    id: int
    uid: str
    project_id: int
    summary: str
    timestamp: datetime
    tags: str  # JSON
    action_type: str
    rationale: str
    source: str
    author_type: str
    pinned: bool
    superseded_at: datetime | None
    pruned_at: datetime | None
    trashed_at: datetime | None
    last_accessed_at: datetime | None
    access_count: int
    review_reason: str
    caveat: str
    origin: str
    session: str
    rewound: bool
    cue: str
    short_content: str | None


class TextRow(NamedTuple):
    content: str
    summary: str
    rationale: str
    tags: list[str]
    files: list[str]
    derived: list[str]


class TurnRow(NamedTuple):
    id: int
    uid: str
    author_type: str
    summary: str
    content: str


class IndexRow(NamedTuple):
    id: int
    timestamp: datetime
    source: str
    session: str
    action_type: str
    origin: str
    author_type: str
    member_id: int | None
    private: bool
    pinned: bool
    rewound: bool
    superseded_at: datetime | None
    pruned_at: datetime | None
    trashed_at: datetime | None
    last_accessed_at: datetime | None
    access_count: int
    review_reason: str
    pending: bool
    embedded_with: str
    text_revision: int
    opening: str  # of its summary
    terms: bytes  # None unless the text has changed


class TalliedRow(NamedTuple):
    id: int
    origin: str
    trashed_at: datetime | None
    member_id: int | None
    private: bool
    action_type: str
    cross_project: bool
    has_rationale: bool
    inferred: int  # links


class VectorRow(NamedTuple):
    context_id: int
    position: int
    id: int
    vector: bytes
    word_bits: bytes | None


_CARDS = f"""SELECT {", ".join(CardRow._fields[:-1])},
    CASE WHEN substr(content, {EXCERPT_CHARS + 1}, 1) = '' THEN content END FROM contexts_context"""


def cards(context_ids: Iterable[int]) -> list[CardRow]:
    among, parameters = db.one_of("id", context_ids)
    return list(map(CardRow._make, db.rows(f"{_CARDS} WHERE {among}", parameters)))


def newest_cards(project_id: int, member_id: int, limit: int, after: tuple[datetime, int] | None) -> list[CardRow]:
    where, parameters = f"project_id = %s AND {_listed_for(member_id)}", list[Any]([project_id])
    if after:
        where += " AND (timestamp, id) < (%s, %s)"
        parameters += [db.stamp(after[0]), after[1]]
    found = db.rows(f"{_CARDS} WHERE {where} ORDER BY timestamp DESC, id DESC LIMIT {limit:d}", parameters)
    return list(map(CardRow._make, found))


@lru_cache(maxsize=1000)
def _listed_for(member_id: int) -> str:
    return db.condition(Context.objects.listed().filter(open_to(member_id)))


def turns_at_an_end(
    project_id: int, session: str, member_id: int, reader_id: int, most: int, *, last: bool
) -> list[TurnRow]:
    """Those of a member's session that the reader may read, from its start or backwards from its end."""
    found = db.rows(
        f"""SELECT {", ".join(TurnRow._fields)} FROM contexts_context
        WHERE session = %s AND project_id = %s AND NOT session = '' AND member_id = %s AND {_turns_for(reader_id)}
        AND cue != %s ORDER BY id {"DESC" if last else ""} LIMIT {most:d}""",
        [session, project_id, member_id, Cue.SUMMARY.value],
    )
    return list(map(TurnRow._make, found))


@lru_cache(maxsize=1000)
def _turns_for(member_id: int) -> str:
    return db.condition(Context.objects.current().turns().filter(open_to(member_id), rewound=False))


def texts(context_ids: Iterable[int]) -> dict[int, TextRow]:
    among, parameters = db.one_of("id", context_ids)
    found = db.rows(f"SELECT id, {', '.join(TextRow._fields)} FROM contexts_context WHERE {among}", parameters)
    return {
        context_id: TextRow(content, summary, rationale, *map(from_json, lists))
        for context_id, content, summary, rationale, *lists in found
    }


def terms(context_ids: Iterable[int]) -> list[tuple[int, str, str, bytes]]:
    """Each with its uid and summary."""
    among, parameters = db.one_of("id", context_ids)
    return db.rows(f"SELECT id, uid, summary, terms FROM contexts_context WHERE {among}", parameters)


def current_with_fingerprints(project_id: int, fingerprints: Sequence[str], created_after: datetime) -> list[int]:
    # "+ 0" keeps SQLite from choosing the project's index over the fingerprint's.
    found = db.rows(
        f"""SELECT id FROM contexts_context WHERE fingerprint IN ({",".join(["%s"] * len(fingerprints))})
        AND project_id + 0 = %s AND created_at > %s AND {_CURRENT}""",
        [*fingerprints, project_id, db.stamp(created_after)],
    )
    return [row[0] for row in found]


def newest_pending_id() -> int | None:
    # "+ 0" keeps the database on the index of pending rows, rather than walking back from the newest of all.
    return db.rows("SELECT MAX(id + 0) FROM contexts_context WHERE pending")[0][0]


def project_ids(context_ids: Iterable[int]) -> dict[int, int]:
    among, parameters = db.one_of("id", context_ids)
    return dict(db.rows(f"SELECT id, project_id FROM contexts_context WHERE {among}", parameters))


def add_accesses(revision: int, accesses: Iterable[tuple[int, int, datetime]]) -> None:
    """Each is a context's id, how often it was accessed, and when last. An access revives a pruned context."""
    db.run_many(
        """UPDATE contexts_context SET access_count = access_count + %s, pruned_at = NULL, revision = %s,
        last_accessed_at = CASE WHEN last_accessed_at > %s THEN last_accessed_at ELSE %s END WHERE id = %s""",
        [(times, revision, db.stamp(latest), db.stamp(latest), context_id) for context_id, times, latest in accesses],
    )


def reachable(start_ids: Iterable[int], kinds: Iterable[str], *, descendants: bool = False) -> list[tuple[int, int]]:
    """Every link (context, target) on the way up from these contexts, or down. One query, however deep."""
    near, far = ("target_id", "context_id") if descendants else ("context_id", "target_id")
    of_kinds = _of_kinds(kinds)
    return db.rows(
        f"""WITH RECURSIVE walk(context_id, target_id) AS (
            SELECT context_id, target_id FROM contexts_link WHERE {near} IN {db.numbers(start_ids)} AND {of_kinds}
            UNION SELECT l.context_id, l.target_id FROM walk JOIN contexts_link l ON l.{near} = walk.{far}
            WHERE l.{of_kinds}
        ) SELECT context_id, target_id FROM walk"""
    )


def times_built_on(context_ids: Iterable[int]) -> dict[int, int]:
    among, parameters = db.one_of("target_id", context_ids)
    query = f"SELECT target_id, COUNT(*) FROM contexts_link WHERE {among} AND {_of_kinds(CAUSAL)} GROUP BY target_id"
    return dict(db.rows(query, parameters))


def later_notes_and_theirs(context_ids: Iterable[int]) -> list[tuple[int, int, float, str]]:
    """Earlier, later, likeness and verdict, the most alike first."""
    among, parameters = db.one_of("earlier_id", context_ids)
    return db.rows(
        f"""WITH own AS (SELECT earlier_id, later_id, likeness, verdict FROM contexts_laternote WHERE {among})
        SELECT * FROM own UNION SELECT next.earlier_id, next.later_id, next.likeness, next.verdict
        FROM own JOIN contexts_laternote next ON next.earlier_id = own.later_id
        ORDER BY likeness DESC, later_id DESC""",
        parameters,
    )


def standing_everywhere(member_id: int) -> list[int]:
    query = f"SELECT id FROM contexts_context WHERE everywhere AND member_id = %s AND pinned AND {_CURRENT}"
    return sorted((row[0] for row in db.rows(query, [member_id])), reverse=True)


def _of_kinds(kinds: Iterable[str]) -> str:
    return f"kind IN ({','.join(repr(LinkKind(kind).value) for kind in kinds)})"


def changes(project_id: int, revision: int) -> Iterator[list[IndexRow]]:
    query = f"""SELECT {", ".join(IndexRow._fields[:-2])}, substr(summary, 1, 24),
            CASE WHEN text_revision > %s THEN terms END
        FROM contexts_context WHERE project_id = %s AND revision > %s ORDER BY id + 0"""
    for batch in db.stream(query, [revision, project_id, revision]):
        yield list(map(IndexRow._make, batch))


def tallied_changes(project_id: int, revision: int) -> Iterator[TalliedRow]:
    query = f"""SELECT {", ".join(TalliedRow._fields[:-2])}, rationale != '',
            (SELECT COUNT(*) FROM contexts_link WHERE context_id = c.id AND {_of_kinds([LinkKind.INFERRED])})
        FROM contexts_context c WHERE project_id = %s AND revision > %s"""
    for batch in db.stream(query, [project_id, revision]):
        yield from map(TalliedRow._make, batch)


def ids_with_links_not_inferred(project_id: int) -> list[int]:
    # "+ 0" and CROSS JOIN make SQLite start from those links, rather than from every context of the project.
    query = """SELECT DISTINCT l.context_id FROM contexts_link l CROSS JOIN contexts_context c
        WHERE NOT l.kind = 'inferred' AND c.id = l.context_id + 0 AND c.project_id = %s"""
    return [row[0] for row in db.rows(query, [project_id])]


def vectors(context_ids: Collection[int], model_name: str, *, with_words: bool) -> Iterator[list[VectorRow]]:
    among, parameters = db.one_of("c.id", context_ids)
    query = f"""SELECT p.context_id, p.position, p.id, p.vector, {"p.word_bits" if with_words else "NULL"}
        FROM contexts_passage p JOIN contexts_context c ON c.id = p.context_id
        WHERE {among} AND c.embedded_with = %s"""
    for batch in db.stream(query, [*parameters, model_name]):
        yield list(map(VectorRow._make, batch))


def word_bits(passage_ids: Iterable[int]) -> dict[int, bytes]:
    among, parameters = db.one_of("id", passage_ids)
    return dict(db.rows(f"SELECT id, word_bits FROM contexts_passage WHERE {among}", parameters))
