"""Fit the limits from which a point is unusual, and score each series with limits that were fitted without it."""

import argparse
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import series
from benchmarks.series import Series
from timeline.alerts.novelty import LIMITS, Distances, Incidents, Signals

# None is so high that a signal would be switched off for want of incidents of its kind in the data.
_CANDIDATES = (0.02, 0.03, 0.04, 0.06, 0.08, 0.11, 0.15, 0.2, 0.3)
_START = Distances(*[0.11] * len(Distances._fields))
_FOLDS, _ROUNDS = 5, 2
_A_TIE = 0.3  # of the score


class Measured:
    """A series with its distances, which do not depend on the limits."""

    def __init__(self, labelled: Series) -> None:
        self.series, signals = labelled, Signals({})
        self.distances = np.array(list(map(signals.measure, labelled.values, labelled.times)))
        self.points = cache(self._points)

    def raised(self, limits: Distances) -> list[int]:
        surprises, incidents = (self.distances / limits).max(axis=1), Incidents()
        return [row for row in np.flatnonzero(surprises > 1).tolist() if incidents.begins_one(row + 1, surprises[row])]

    def _points(self, limits: Distances) -> float:
        return series.nab_points(self.raised(limits), self.series.incidents, len(self.distances))


def scores(judged: list[tuple[Measured, Distances]]) -> dict[str, float]:
    """By family."""
    points: dict[str, float] = defaultdict(float)
    incidents: dict[str, int] = defaultdict(int)
    for one, limits in judged:
        points[one.series.family] += one.points(limits)
        incidents[one.series.family] += len(one.series.incidents)
    return {family: round(series.nab_score(points[family], incidents[family]), 1) for family in points}


def fit(training: list[Measured]) -> Distances:
    """One limit at a time, for the best mean over the families. The lowest wins a tie, since a miss costs most."""
    limits = _START
    for name in Distances._fields * _ROUNDS:
        tried = [limits._replace(**{name: candidate}) for candidate in _CANDIDATES]
        merits = [_merit(training, these) for these in tried]
        limits = next(these for these, merit in zip(tried, merits, strict=True) if merit >= max(merits) - _A_TIE)
    return limits


def _merit(training: list[Measured], limits: Distances) -> float:
    """Limits a little lower and higher count too, so that a lucky fit to one incident does not win."""
    nearby = [Distances(*(limit * factor for limit in limits)) for factor in (0.7, 1, 1.4)]
    return fmean(score for these in nearby for score in scores([(one, these) for one in training]).values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="folders that each hold nab/windows.json")
    labelled = [one for folder in parser.parse_args().data for one in series.real(folder)]
    measured = [Measured(one) for one in (*labelled, *series.synthetic(1), *series.synthetic(2))]
    left_out = []
    for fold in range(_FOLDS):
        limits = fit([one for place, one in enumerate(measured) if place % _FOLDS != fold])
        left_out += [(one, limits) for one in measured[fold::_FOLDS]]
    print("Each series left out of its fit:", scores(left_out))
    fitted = fit(measured)
    print("Fitted on all:", fitted, scores([(one, fitted) for one in measured]))
    print("In use:", LIMITS, scores([(one, LIMITS) for one in measured]))


if __name__ == "__main__":
    main()
