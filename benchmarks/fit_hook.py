"""Fit the chance that what the prompt hook could say would help, and the order in which it quotes.

It learns from questions whose answers are known, from prompts of other teams, and from real prompts whose replies are
model-labelled. It prints how the hook does on each team, and on each set of notes, when that is left out of the fit.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks import embedded, regression, weight_files

CALLER = embedded.start()

from benchmarks import hook_occasions, questions  # noqa: E402
from benchmarks.hook_occasions import Occasion  # noqa: E402
from brain.recall import items, offers, prompts  # noqa: E402
from brain.recall.offers import Offer  # noqa: E402
from wakeiq.api.replies import Layout  # noqa: E402

_LOOSENESS = 0.1  # scikit-learn's C
_FOLDS_OF_QUESTIONS = 5
_ABOUT_TRANSCRIPTS = ("question", "loose question", "task", "abroad", "ending")
# How much one example of each kind counts, if it would help and if it would not.
_COUNTS = {
    "real": (1.5, 1.5),
    "routine": (0.0, 0.5),  # or one that follows on from its own session
    "unjudged": (0.0, 0.2),  # most real prompts need nothing
    "stranger": (0.0, 1.0),
    "unrelated": (0.0, 1.0),
    "question": (1.5, 1.5),
    "loose question": (2.0, 2.0),
    "task": (2.0, 1.0),
    "abroad": (0.5, 0.5),
    "ending": (4.0, 0.0),
    "note": (1.5, 0.15),  # another note than the labelled one may help too
    "few notes": (3.0, 0.5),
    "few turns": (4.0, 0.5),
    "error": (3.0, 0.5),
}


@dataclass(frozen=True)
class Example:
    occasion: Occasion
    offer: Offer
    kind: str
    helps: bool
    holds_the_answer: bool
    chars: int


def fit_quotes(occasions: list[Occasion]) -> dict[str, float]:
    """Which of the quotes that a search has found holds the answer."""
    tables, targets = [], []
    for one in occasions:
        if one.has_model and one.asked.kind in _ABOUT_TRANSCRIPTS:
            quotes = [(quote, card) for card in one.found.cards for quote in card.quotes]
            if (holds := np.array([_holds(quote.text, one) for quote, _ in quotes])).any():
                signs = [offers.quote_signs(quote, card, one.prompt) for quote, card in quotes]
                tables.append(np.array([[own[name] for name in offers.QUOTE_SIGNS] for own in signs], float))
                targets.append(holds / holds.sum())
    least = [-np.inf] * len(offers.QUOTE_SIGNS)
    weights = regression.choice(tables, targets, np.ones((len(targets), 1)), least)[0]
    return dict(zip(offers.QUOTE_SIGNS, weights.round(2).tolist(), strict=True))


def examples_of(occasions: list[Occasion]) -> Iterator[Example]:
    judged, kinds = _labels("hook_replies.tsv", "helps"), _labels("reader_rows.tsv", "kinds")
    for one in occasions:
        asked = one.asked
        for offer in offers.gather(one.prompt, one.found):
            said = items.fitted(offer.cards, Layout(UTC, prompts.MOST_CHARS - 100))[0]
            text = " ".join(block.text for block in said)
            kind, holds = asked.kind, _holds(text, one)
            # Where the transcripts have the answer, what is said on its subject is taken to help.
            helps = bool(asked.answers) if kind in _ABOUT_TRANSCRIPTS else holds
            if kind == "real" and asked.uuid in judged:
                helps = judged[asked.uuid] == "yes"
            elif kind == "real" and {"routine", "follow_up"} & set(kinds.get(asked.uuid, "").split()):
                kind = "routine"
            elif kind == "real":
                kind = "unjudged"
            yield Example(one, offer, kind, helps, holds, len(text))


def _labels(name: str, column: str) -> dict[str, str]:
    with (hook_occasions.LABELLED / name).open(encoding="utf-8") as file:
        return {row["uuid"]: row[column] for row in csv.DictReader(file, delimiter="\t")}


def _holds(text: str, occasion: Occasion) -> bool:
    return bool(occasion.asked.answers) and any(map(questions.plain(text).__contains__, occasion.asked.answers))


def fit_chance(examples: list[Example]) -> dict[str, float]:
    names = list(examples[0].offer.signs)
    table = np.array([[one.offer.signs[name] for name in names] for one in examples], float)
    centre, spread = table.mean(axis=0), table.std(axis=0) + 1e-6
    counts = [_COUNTS[one.kind][0 if one.helps else 1] for one in examples]
    model = LogisticRegression(C=_LOOSENESS, max_iter=500)
    model.fit((table - centre) / spread, [one.helps for one in examples], counts)
    weights = dict(zip(names, model.coef_[0] / spread, strict=True))
    weights["bias"] = model.intercept_[0] - centre @ (model.coef_[0] / spread)
    return {name: round(float(weight), 3) for name, weight in weights.items()}


def spoken_when_left_out(examples: list[Example]) -> Iterator[tuple[Example, bool]]:
    """Only one team has questions, so those are left out a fifth at a time, each in all of its wordings."""
    answers = dict.fromkeys(one.occasion.asked.row for one in examples if one.occasion.asked.row)
    folds = {row: number % _FOLDS_OF_QUESTIONS for number, row in enumerate(answers)}
    parts = [folds.get(one.occasion.asked.row, one.occasion.asked.source) for one in examples]
    for part in dict.fromkeys(parts):
        weights = fit_chance([one for one, own in zip(examples, parts, strict=True) if own != part])
        for one, own in zip(examples, parts, strict=True):
            if own == part:
                yield one, sum(weights[name] * value for name, value in one.offer.signs.items()) >= 0


def figures(occasions: list[Occasion], examples: list[Example]) -> dict[str, str]:
    spoken = defaultdict(list)
    for one, is_spoken in spoken_when_left_out(examples):
        if is_spoken:
            spoken[id(one.occasion)].append(one)
    shares: dict[str, list[float]] = defaultdict(list)
    for occasion in occasions:
        asked, said = occasion.asked, spoken[id(occasion)]
        if asked.kind == "real":
            what = "error" if asked.is_error else "prompt"
            shares[f"speaks on a real {what}"].append(bool(said))
            shares[f"characters for a real {what}"].append(sum(one.chars for one in said))
            judged = [one.helps for one in said if one.kind == "real"]
            shares[f"helps with a real {what}"] += judged
            shares[f"helps with a real {what} of {asked.source}"] += judged * (not asked.is_error)
        elif asked.answers:
            shares[f"gives the answer: {asked.kind}"].append(any(one.holds_the_answer for one in said))
        else:
            shares[f"is silent: {asked.kind}"].append(not said)
    return {name: f"{np.mean(values):.2f} of {len(values)}" for name, values in sorted(shares.items()) if values}


def fit(occasions: list[Occasion]) -> tuple[dict[str, dict[str, float]], dict[str, dict[str, str]]]:
    fitted, left_out = {"quotes": fit_quotes(occasions)}, {}
    offers.weights()["quotes"] = fitted["quotes"]
    for name, has_model in (("by meaning", True), ("by words", False)):
        own = [one for one in occasions if one.has_model == has_model]
        examples = [one for one in examples_of(own) if one.offer.by_meaning == has_model]
        fitted[name], left_out[name] = fit_chance(examples), figures(own, examples)
    return fitted, left_out


def main() -> None:
    parser = weight_files.fitter_options(__doc__)
    parser.add_argument("--without", default="", help="a team to leave out of the weights that are written")
    options = parser.parse_args()
    occasions = [one for one in hook_occasions.collect(CALLER, options.data) if one.asked.source != options.without]
    weight_files.report(offers.WEIGHTS_FILE, *fit(occasions), write=options.write)


if __name__ == "__main__":
    main()
