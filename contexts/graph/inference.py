"""Guess which earlier contexts one follows from. Such links are labelled, and protect or flag nothing."""

from collections import Counter
from dataclasses import asdict, dataclass

import numpy as np

from contexts import queries, search
from contexts.models import Context, Link, LinkKind, Origin
from contexts.search import Filters, Surroundings
from wakeiq.index.columns import top
from wakeiq.models import Project
from wakeiq.storage import hot_rows

MOST_LINKS = 5
_SHORTLIST = 40
_WEIGHTS = {"words": 1.0, "meaning": 2.5, "files": 0.8, "session": 0.3, "distance": -0.05, "built_on": 0.1}
# Time and session only order candidates. Without one of these, or a shared file, the two are unrelated work.
_ENOUGH_MEANING, _ENOUGH_MEANING_IN_SESSION, _ENOUGH_WORDS = 0.35, 0.25, 0.15


@dataclass(frozen=True, slots=True)
class Guess:
    target_id: int
    score: float
    reason: str


def infer(project: Project, context: Context, surroundings: Surroundings) -> list[Guess]:
    """Best first."""
    if not surroundings.is_here:
        return []
    # What everyone reads follows only from what everyone can read, and a note never from a mere turn.
    kept = Filters((context.member_id or 0) if context.private else 0, context.origin == Origin.CAPTURED, state="kept")
    guesses = _guesses(context, surroundings, kept)
    if context.cross_project:
        for other in Project.objects.filter(workspace_id=project.workspace_id, deleted=False).exclude(id=project.id):
            with search.around(other, context, surroundings.vector) as elsewhere:
                guesses += _guesses(context, elsewhere, kept)
    return sorted(guesses, key=lambda guess: -guess.score)


def replace(guesses: dict[int, list[Guess]]) -> None:
    """Inside a transaction: make the best of these the contexts' inferred links."""
    Link.objects.filter(context_id__in=guesses, kind=LinkKind.INFERRED).delete()
    targets = {guess.target_id for own in guesses.values() for guess in own}
    # Meanwhile a target may have been erased, or a person may have settled the link.
    alive = set(Context.objects.filter(id__in=targets).values_list("id", flat=True))
    settled = set(Link.objects.filter(context_id__in=guesses).values_list("context_id", "target_id"))
    new = []
    for source, own in guesses.items():
        open_guesses = [one for one in own if one.target_id in alive and (source, one.target_id) not in settled]
        new += [Link(context_id=source, kind=LinkKind.INFERRED, **asdict(one)) for one in open_guesses[:MOST_LINKS]]
    hot_rows.insert(new)


def _guesses(context: Context, surroundings: Surroundings, filters: Filters) -> list[Guess]:
    at, earlier = context.timestamp.timestamp(), surroundings.selection(filters)
    earlier.keep_before(at, context.id)
    sharing = Counter(one for path in context.files for one in earlier.newest(_SHORTLIST, f"file:{path}"))
    nominated = surroundings.nearest(filters, _SHORTLIST, earlier=True)
    if not (listed := earlier.among(nominated + [one for one, _ in sharing.most_common(_SHORTLIST)]).tolist()):
        return []

    facts, words, meaning = earlier.facts(listed), surroundings.words(listed), surroundings.meaning(listed, 1)
    in_session = facts.session == (earlier.facts([context.id]).session[0] if surroundings.is_here else None)
    built_on = queries.times_built_on(listed)
    signals = {
        "words": words / (words.max() or 1),
        "meaning": meaning,
        "files": np.array([sharing[one] for one in listed]) / max(len(context.files), 1),
        "session": in_session,
        "distance": np.log1p((at - facts.at) / 3600),
        "built_on": np.log1p([built_on.get(one, 0) for one in listed]),
    }
    similar = meaning >= np.where(in_session, _ENOUGH_MEANING_IN_SESSION, _ENOUGH_MEANING)
    same_words = words >= _ENOUGH_WORDS
    reasons = {
        "similar meaning": similar,
        "shared words": same_words,
        "shared files": signals["files"] > 0,
        "same session": in_session,
        "often built on": signals["built_on"] > 1,
    }
    scores = np.sum([weight * signals[name] for name, weight in _WEIGHTS.items()], axis=0)
    scores[~(similar | same_words | reasons["shared files"])] = -np.inf
    return [
        Guess(listed[place], float(scores[place]), ", ".join(why for why in reasons if reasons[why][place]))
        for place in top(scores, 2 * MOST_LINKS)
    ]
