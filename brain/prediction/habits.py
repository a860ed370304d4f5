"""Signals from the history of use, for every member. They read only episodes before `upto`, so a replay is fair."""

import numpy as np

from brain.prediction.history import History
from wakeiq.index.columns import Columns, top

_HALF_LIVES = {"used_just_now": 3, "used_lately": 20, "used_often": 200}  # in sessions
_FADING_EPISODES = 400
_SIMILAR_TASKS = 40
_SEEDS = 5


class Habits:
    """Each array has a value per member, and a last one that stands for any context that was never used."""

    def __init__(self, history: History, upto: int) -> None:
        self._history, self._upto = history, upto
        self._width = len(history.members) + 1
        self._episode, self._member = self._before(history.used)
        episodes = history.episodes
        # An episode that used fifty contexts says little about any one of them.
        self._weight = 1 / np.sqrt(np.maximum(episodes.size[:upto], 1))
        self._fade = np.exp2(np.arange(-upto, 0) / _FADING_EPISODES)
        self._sessions_ago = (episodes.session[upto - 1] + 1 - episodes.session[:upto]) if upto else np.zeros(0)
        self._faded_uses = self._per_member(self._fade) + 1
        self.last_episode = np.full(self._width, -1)
        self.last_episode[self._member] = self._episode

    def of_use(self) -> dict[str, np.ndarray]:
        signals = {
            name: np.log1p(
                self._per_member(self._weight * np.exp2(-self._sessions_ago / half_life)) * 200 / half_life**0.5
            )
            for name, half_life in _HALF_LIVES.items()
        }
        sessions_since = np.append(self._sessions_ago, np.inf)[self.last_episode]
        signals["last_used"] = np.log(1000 / np.minimum(sessions_since, 1000))
        history, recent = self._history, np.exp2(-self._sessions_ago / 20)
        signals["built_on"] = np.log1p(self._count(history.cited, np.ones(self._upto)))
        signals["unhelpful"] = np.log1p(self._count(history.unhelpful, np.exp2(-self._sessions_ago / 200)))
        signals["ignored"] = np.log1p(
            np.maximum(self._count(history.offered, recent) - 5 * self._per_member(recent), 0)
        )
        return signals

    def served_before(self, terms: list[int], vector: np.ndarray | None) -> dict[str, np.ndarray]:
        """Shares from 0 to 1: how much of the earlier tasks like this one each member served."""
        history, upto = self._history, self._upto
        which, episodes, _ = history.task_terms.lookup(terms)
        which, episodes = which[episodes < upto], episodes[episodes < upto]
        rarity = np.log((upto + 1) / (np.bincount(which, minlength=len(terms)) + 0.5))
        overlap = np.bincount(episodes, rarity[which], upto) / np.sqrt(history.episodes.task_length[:upto] + 3)
        # For each word: of the tasks that had it, the share that used the member. Rare words count more.
        per_word = rarity / (rarity.sum() or 1) / (np.bincount(which, self._fade[episodes], len(terms)) + 1)
        closeness = np.zeros(upto)
        if vector is not None and len(vector) == history.task_vectors.size and upto:
            near = top(history.task_vectors.rough_cosines(vector)[:upto], 3 * _SIMILAR_TASKS)
            closeness[near] = np.maximum(history.task_vectors.at(near) @ vector, 0)
        return {
            "served_same_words": self._vote(overlap**2, 1e-9),
            "served_same_meaning": self._vote(closeness**4, 0.01),
            "served_each_word": self._per_member(
                np.bincount(episodes, per_word[which], upto) * self._weight * self._fade
            ),
        }

    def used_with(self, likely: np.ndarray) -> np.ndarray:
        """How often each member was used together with the few likeliest."""
        seeds = np.zeros(self._width)
        best = top(likely, _SEEDS)
        seeds[best] = likely[best]
        return self._per_member(self._episodes_with(seeds) * self._weight**2 * self._fade)

    def used_after(self, current: int | None) -> np.ndarray:
        """How often each member came in the episode after the current member, or after what was used last."""
        seeds = np.zeros(self._width)
        seeds[self._member[self._episode == self._upto - 1] if current is None else current] = 1
        following = np.append(0, self._episodes_with(seeds))[: self._upto]
        return self._per_member(following * self._weight * self._fade)

    def _episodes_with(self, seeds: np.ndarray) -> np.ndarray:
        return np.bincount(self._episode, (seeds / (seeds.sum() or 1) / self._faded_uses)[self._member], self._upto)

    def _vote(self, similarity: np.ndarray, doubt: float) -> np.ndarray:
        votes = np.zeros(self._upto)
        best = top(similarity, _SIMILAR_TASKS)
        votes[best] = similarity[best] * self._fade[best]
        return self._per_member(votes * self._weight / (votes.sum() + doubt))

    def _per_member(self, episode_values: np.ndarray) -> np.ndarray:
        return np.bincount(self._member, episode_values[self._episode], self._width).astype(float, copy=False)

    def _count(self, pairs: Columns, episode_values: np.ndarray) -> np.ndarray:
        episode, member = self._before(pairs)
        return np.bincount(member, episode_values[episode], self._width)

    def _before(self, pairs: Columns) -> tuple[np.ndarray, np.ndarray]:
        end = pairs.episode.searchsorted(self._upto)
        return pairs.episode[:end], pairs.member[:end]
