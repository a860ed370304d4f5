"""Guess which earlier contexts one follows from. Such links are labelled, and protect or flag nothing."""

from collections import Counter
from dataclasses import asdict, dataclass

import numpy as np

from contexts import queries, search
from contexts.graph import weights
from contexts.models import Context, Link, LinkKind, Origin
from contexts.search import Filters, Surroundings
from wakeiq.index.columns import top
from wakeiq.models import Project
from wakeiq.storage import hot_rows

MOST_LINKS = 5
_SHORTLIST = 40
# No data set has both links and these, so they cannot be fitted.
_BY_JUDGEMENT = {"files": 2.4, "session": 0.9, "built_on": 0.3, "given": 2.4, "branch": 0.9, "work": 0.9}
_HINTS = {"given": "the agent had been given it", "branch": "same branch", "work": "work on the same files"}
# Time, session and hints only order candidates. Without one of these, or a shared file, the two are unrelated work.
_ENOUGH_MEANING, _ENOUGH_MEANING_NEARBY, _ENOUGH_WORDS = 0.3, 0.25, 0.15

# What the work around a note points to: the ids of other contexts, by the name of the hint.
Hints = dict[str, list[int]]
Measured = tuple[list[int], dict[str, np.ndarray]]


@dataclass(frozen=True, slots=True)
class Guess:
    target_id: int
    score: float
    reason: str


def infer(project: Project, context: Context, surroundings: Surroundings, hints: Hints) -> list[Guess]:
    """Best first."""
    if not surroundings.is_here:
        return []
    # What everyone reads follows only from what everyone can read, and a note never from a mere turn.
    kept = Filters((context.member_id or 0) if context.private else 0, context.origin == Origin.CAPTURED, state="kept")
    guesses = _guesses(context, surroundings, kept, hints)
    if context.cross_project:
        for other in Project.objects.filter(workspace_id=project.workspace_id, deleted=False).exclude(id=project.id):
            with search.around(other, context, surroundings.vector) as elsewhere:
                guesses += _guesses(context, elsewhere, kept, {})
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


def measure(context: Context, surroundings: Surroundings, filters: Filters, hints: Hints) -> Measured:
    """The earlier contexts that are worth a look, and each signal for them."""
    at, earlier = context.timestamp.timestamp(), surroundings.selection(filters)
    earlier.keep_before(at, context.id)
    sharing = Counter(one for path in context.files for one in earlier.newest(_SHORTLIST, f"file:{path}"))
    nominated = surroundings.nearest(filters, _SHORTLIST, earlier=True)
    nominated += [one for one, _ in sharing.most_common(_SHORTLIST)] + [one for ids in hints.values() for one in ids]
    if not (listed := earlier.among(nominated).tolist()):
        return [], {}

    facts, words = earlier.facts(listed), surroundings.words(listed)
    in_session = facts.session == (earlier.facts([context.id]).session[0] if surroundings.is_here else None)
    built_on = queries.times_built_on(listed)
    return listed, {
        "words": words / (words.max() or 1),
        "meaning": surroundings.meaning(listed, 1),
        "named": surroundings.named(listed),
        "distance": np.log1p((at - facts.at) / 3600),
        "files": np.array([sharing[one] for one in listed]) / max(len(context.files), 1),
        "session": in_session,
        "built_on": np.log1p([built_on.get(one, 0) for one in listed]),
        **{name: np.isin(listed, hints.get(name, [])) for name in _HINTS},
    }


def _guesses(context: Context, surroundings: Surroundings, filters: Filters, hints: Hints) -> list[Guess]:
    listed, signals = measure(context, surroundings, filters, hints)
    if not listed:
        return []
    is_nearby = np.any([signals[name] for name in ("session", *_HINTS)], axis=0)
    reasons = {
        "similar meaning": signals["meaning"] >= np.where(is_nearby, _ENOUGH_MEANING_NEARBY, _ENOUGH_MEANING),
        "shared words": surroundings.words(listed) >= _ENOUGH_WORDS,
        "shared files": signals["files"] > 0,
    }
    scores = np.sum([weight * signals[name] for name, weight in (weights.LINKS | _BY_JUDGEMENT).items()], axis=0)
    scores[~np.any(list(reasons.values()), axis=0)] = -np.inf
    reasons |= {"same session": signals["session"], "often built on": signals["built_on"] > 1}
    reasons |= {words: signals[name] for name, words in _HINTS.items()}
    return [
        Guess(listed[place], float(scores[place]), ", ".join(why for why in reasons if reasons[why][place]))
        for place in top(scores, 2 * MOST_LINKS)
    ]
