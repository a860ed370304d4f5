"""Guess which earlier contexts one follows from. Such links are labelled, and protect or flag nothing."""

from dataclasses import dataclass

import numpy as np

from contexts.graph.links import kinds_sql
from contexts.models import CAUSAL, Context, Link, LinkKind
from contexts.search import index, terms
from wakeiq.index import postings
from wakeiq.index.columns import top
from wakeiq.models import Project
from wakeiq.storage import db, hot_rows

MOST_LINKS = 5
_SHORTLIST = 40
_KEY_TERMS = 20
_WEIGHTS = {"words": 1.0, "meaning": 2.5, "files": 0.8, "session": 0.3, "distance": -0.05, "built_on": 0.1}
# Time and session only order candidates. Without one of these, or a shared file, the two are unrelated work.
_ENOUGH_MEANING, _ENOUGH_MEANING_IN_SESSION, _ENOUGH_WORDS = 0.35, 0.25, 0.15


@dataclass(frozen=True, slots=True)
class Guess:
    target_id: int
    score: float
    reason: str


def infer(project: Project, context: Context) -> list[Guess]:
    with index.opened(project) as own:
        if (slot := own.slot_of.get(context.id)) is None:
            return []
        # The opening passage says what a text is about better than an average of all of them.
        vector = own.vectors.at(own.slots.first_passage[[slot]])[0] if own.slots.embedded[slot] else None
        guesses = _guesses(own, context, vector, own.slots.session[slot])
    if context.cross_project:
        for other in Project.objects.filter(workspace_id=project.workspace_id, deleted=False).exclude(id=project.id):
            with index.opened(other) as other_index:
                guesses += _guesses(other_index, context, vector, None)
    settled = db.rows("SELECT target_id FROM contexts_link WHERE context_id = %s AND kind != 'inferred'", [context.id])
    guesses = [guess for guess in guesses if (guess.target_id,) not in settled]
    return sorted(guesses, key=lambda guess: -guess.score)[:MOST_LINKS]


def replace(guesses: dict[int, list[Guess]]) -> None:
    """Inside a transaction: make these the contexts' inferred links."""
    Link.objects.filter(context_id__in=guesses, kind=LinkKind.INFERRED).delete()
    targets = {guess.target_id for own in guesses.values() for guess in own}
    # Meanwhile a target may have been erased, or a person may have settled the link.
    alive = set(Context.objects.filter(id__in=targets).values_list("id", flat=True))
    settled = set(Link.objects.filter(context_id__in=guesses).values_list("context_id", "target_id"))
    hot_rows.insert(
        [
            Link(context_id=source, target_id=guess.target_id, kind="inferred", score=guess.score, reason=guess.reason)
            for source, own in guesses.items()
            for guess in own
            if guess.target_id in alive and (source, guess.target_id) not in settled
        ]
    )


def _guesses(
    among: index.ProjectIndex, context: Context, vector: np.ndarray | None, session: int | None
) -> list[Guess]:
    slots, at = among.slots, context.timestamp.timestamp()
    earlier = slots.kept & ((slots.at < at) | ((slots.at == at) & (slots.id < context.id)))
    if not earlier.any():
        return []
    words = among.best_per_slot(_word_scores(among, context))
    words[~earlier] = 0
    files = np.zeros(len(slots), np.float32)
    for path in context.files:
        files[among.slots_marked(terms.file_mark(path))] += 1 / len(context.files)
    quick = words / (words.max() or 1) + _WEIGHTS["files"] * files
    if vector is not None:
        quick += _WEIGHTS["meaning"] * among.best_per_slot(among.vectors.rough_cosines(vector)) * slots.embedded
    quick[~earlier] = -np.inf
    listed = top(quick, _SHORTLIST)
    meaning = among.vectors.at(slots.first_passage[listed]) @ vector if vector is not None else np.zeros(len(listed))
    in_session = slots.session[listed] == session
    built_on = dict(
        db.rows(
            f"""SELECT target_id, COUNT(*) FROM contexts_link WHERE target_id IN {db.numbers(slots.id[listed])}
            AND kind IN {kinds_sql(CAUSAL)} GROUP BY target_id"""
        )
    )
    signals = {
        "words": words[listed] / (words.max() or 1),
        "meaning": meaning,
        "files": files[listed],
        "session": in_session,
        "distance": np.log1p((at - slots.at[listed]) / 3600),
        "built_on": np.log1p([built_on.get(context_id, 0) for context_id in slots.id[listed].tolist()]),
    }
    similar = meaning >= np.where(in_session, _ENOUGH_MEANING_IN_SESSION, _ENOUGH_MEANING)
    same_words = words[listed] >= _ENOUGH_WORDS
    reasons = {
        "similar meaning": similar,
        "shared words": same_words,
        "shared files": files[listed] > 0,
        "same session": in_session,
        "often built on": signals["built_on"] > 1,
    }
    scores = np.sum([weight * signals[name] for name, weight in _WEIGHTS.items()], axis=0)
    scores[~(similar | same_words | reasons["shared files"])] = -np.inf
    return [
        Guess(
            int(slots.id[listed[place]]), float(scores[place]), ", ".join(why for why in reasons if reasons[why][place])
        )
        for place in top(scores, 2 * MOST_LINKS)
    ]


def _word_scores(among: index.ProjectIndex, context: Context) -> np.ndarray:
    """Search with the context's most telling terms: frequent in it, rare in the project, yet not its alone."""
    terms, counts = postings.terms_of(context.terms)
    weights = np.sqrt(counts) * among.rarity(terms)
    is_shared = among.postings.frequencies(terms) > (context.id in among.slot_of)
    key = top(np.where(is_shared, weights, -np.inf), _KEY_TERMS)
    # Scaled by all that the text says, so that one common word in common does not look like a full match.
    share = weights[key].sum() / (np.sort(weights)[-_KEY_TERMS:].sum() or 1)
    return among.word_scores([terms[place] for place in key], weights[key]) * np.float32(share)
