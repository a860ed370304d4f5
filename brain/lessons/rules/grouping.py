"""Sort one person's remarks into rules, the likeliest first. It reads no database, so the fitter measures it too."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from wakeiq.language import contrasts, habits
from wakeiq.language.habits import Reading
from wakeiq_client.shared import guards

MOST_RULES = 100
_MOST_WORDINGS = 600  # the work grows with their square
# All in log odds. They were chosen on teams that the weights had not been fitted to.
LEAST_WEIGHT = -3.0  # of a remark that counts at all
_LEAST_HABIT = -1.75  # of one that a rule begins with
_SAME = 2.3  # two remarks say the same
_RELATED = 0.0  # they are on one subject
_MAY_PERMIT = -1.5
_LIFTS = 0.0
_CLEAR = 0.0
_AGAIN = -1.0
_TOLD_FROM = 1.6  # the clarity of the remark that would be told
_SECONDED_FROM = -2.0  # the clarity of one in another session
_SURE_FROM = 0.5  # a score
# What it adds to a score that other sessions said the like, by the logarithm of their number.
_REPETITION = 0.4
_UNREPEATED = 0.1


@dataclass(frozen=True)
class Said:
    id: int
    key: str
    text: str
    session: str
    at: datetime
    reading: Reading
    vector: np.ndarray | None


@dataclass
class Group:
    said: list[Said]  # the clearest first
    score: float
    permits: bool
    is_taken_back: bool
    is_clear: bool = False
    is_sure: bool = False
    wording: int = field(default=0, repr=False)  # the number of the first remark's


def weight_of(reading: Reading) -> float:
    return max(reading.habit, reading.lifts, reading.again)


def group(remarks: Iterable[Said], decided: Collection[str] = ()) -> list[Group]:
    """`decided` has the keys of wordings that were kept, reworded or dismissed. Each goes on leading its rule."""
    if not (wordings := _wordings(remarks, decided)):
        return []
    firsts = [same[0] for same in wordings]
    vectors = [one.vector for one in firsts if one.vector is not None]
    alike = habits.likeness([one.text for one in firsts], np.array(vectors) if len(vectors) == len(firsts) else None)
    scores = _scores(wordings, alike)
    is_free, groups = np.ones(len(wordings), bool), list[Group]()
    for centre in np.argsort(-scores, kind="stable").tolist():
        has_room = len(groups) < MOST_RULES and firsts[centre].reading.habit >= _LEAST_HABIT
        if not is_free[centre] or not (has_room or firsts[centre].key in decided):
            continue
        near = [one for one in np.flatnonzero(is_free & (alike[centre] >= _SAME)).tolist() if one != centre]
        members = [centre, *(one for one in near if not _disagree(firsts[centre], firsts[one]))]
        members.sort(key=lambda one: (firsts[one].key not in decided, -_clarity(firsts[one])))
        members[1:] = [one for one in members[1:] if firsts[one].key not in decided or one == centre]
        is_free[members] = False
        said, leader = [remark for one in members for remark in wordings[one]], firsts[members[0]]
        related = [remark for one in np.flatnonzero(alike[members[0]] >= _RELATED) for remark in wordings[one]]
        groups.append(
            Group(said, scores[centre], _may_permit(leader), _is_taken_back(said, related), wording=members[0])
        )
    _pick_the_best(groups, alike, decided)
    return groups


def _wordings(remarks: Iterable[Said], decided: Collection[str]) -> list[list[Said]]:
    """Remarks in the same words, for the weightiest wordings."""
    by_key = defaultdict(list)
    for remark in sorted(remarks, key=lambda one: (one.key not in decided, -weight_of(one.reading), one.id)):
        if remark.key in decided or weight_of(remark.reading) >= LEAST_WEIGHT:
            by_key[remark.key].append(remark)
    return list(by_key.values())[:_MOST_WORDINGS]


def _scores(wordings: list[list[Said]], alike: np.ndarray) -> np.ndarray:
    """A wording is likelier to be a rule for each other session that has something like it."""
    habit = np.array([same[0].reading.habit for same in wordings])
    echoes = np.where(alike >= _RELATED, _chance(alike - _SAME) * _chance(habit), 0)
    by_session = defaultdict(list)
    for number, same in enumerate(wordings):
        for remark in same:
            by_session[remark.session].append(number)
    own_session, support = np.array([same[0].session for same in wordings]), np.full(len(wordings), _UNREPEATED)
    for session, numbers in by_session.items():
        support += echoes[:, numbers].max(axis=1) * (own_session != session)
    return habit + _REPETITION * np.log(support)


def _pick_the_best(groups: list[Group], alike: np.ndarray, decided: Collection[str]) -> None:
    """Of several on one subject, only one is told and one put up for review. None is, once one has been decided."""
    told = [one.wording for one in groups if one.said[0].key in decided]
    put_up = told.copy()
    for one in groups:
        if one.is_taken_back:
            continue
        leader, is_decided = one.said[0], one.said[0].key in decided
        is_repeated = any(other.session != leader.session and _seconds(other) for other in one.said)
        if is_repeated and not one.permits and leader.reading.clear >= _CLEAR and _clarity(leader) >= _TOLD_FROM:
            one.is_clear = is_decided or not (alike[one.wording, told] >= _RELATED).any()
            told.append(one.wording)
        if one.is_clear or one.score >= _SURE_FROM or leader.reading.clear + is_repeated >= _CLEAR:
            one.is_sure = one.is_clear or is_decided or not (alike[one.wording, put_up] >= _RELATED).any()
            put_up.append(one.wording)


def _is_taken_back(said: list[Said], related: list[Said]) -> bool:
    """By something on its subject that came after it was last said."""
    last_said = max(remark.at for remark in said)
    later = [one for one in related if one.at > last_said and max(one.reading.lifts, one.reading.clear) >= _CLEAR]
    return any(_disagree(said[0], one) for one in later)


def _disagree(one: Said, other: Said) -> bool:
    if (one.reading.lifts >= _LIFTS) != (other.reading.lifts >= _LIFTS):
        return True
    # "You used npm again" only seems to be against "never use npm".
    return not (_complains(one) or _complains(other)) and contrasts.are_opposed(one.text, other.text)


def _complains(said: Said) -> bool:
    return said.reading.again >= _AGAIN


def _seconds(said: Said) -> bool:
    """An order for one task, such as "commit now", does not repeat a rule."""
    return _clarity(said) >= _SECONDED_FROM or _complains(said)


def _may_permit(said: Said) -> bool:
    return said.reading.lifts >= _MAY_PERMIT or guards.is_unsafe_advice(said.text)


def _clarity(said: Said) -> float:
    return said.reading.habit + said.reading.clear


def _chance(log_odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(log_odds / 2)) / 2
