"""Fit the roles on model-labelled rows of teams' transcripts and on model-written examples, and write their weights.

It prints how well each role is told in a team that was left out of the fit. Run it after `fit_reader`.
"""

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from random import Random

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks import embedded, regression, teams

embedded.start()


from wakeiq.language import dates, reader, roles, statements  # noqa: E402
from wakeiq.language.reader import Speaker  # noqa: E402
from wakeiq.language.roles import Role  # noqa: E402
from wakeiq.language.statements import Statement  # noqa: E402

_LABELLED = Path(__file__).with_name("labelled")
_WRITTEN = "written"
_OF_STATEMENTS = (Role.RESULT, Role.OPEN, Role.REASON)
_QUESTIONS = (Role.ASKS_OVERVIEW, Role.ASKS_OPEN)
_LOOSENESS = 3.0  # scikit-learn's C
_WRITTEN_WEIGHT = 3.0
_TRAIT_SCALE = 0.4  # holds back the weights of what is not a word, since teams differ most in that
_LEAST_WEIGHT = 0.04
_FILLED = 5
_PLACES = 6
_SHORT_PROMPT = 120
_PRESUMED_MESSAGES = 3000
_PRESUMED_WEIGHT = 0.2


@dataclass(frozen=True)
class Example:
    role: Role
    is_so: bool
    source: str  # a team, or "written"
    text: str
    speaker: Speaker = Speaker.PERSON
    statement: Statement | None = None
    weight: float = 1.0

    def features(self, words: frozenset[str]) -> dict[str, float]:
        if self.statement:
            return roles.statement_features(self.statement, words)
        return roles.turn_features(self.text, self.speaker, words)


def labelled_rows(said: dict[str, teams.Said]) -> Iterator[Example]:
    with (_LABELLED / "roles_rows.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if not (one := said.get(row["uuid"])):
                continue
            label = (Role(row["role"]), row["is so"] == "yes", one.team)
            if not row["start"]:
                yield Example(*label, one.text, Speaker.PERSON if one.by_person else Speaker.AGENT)
            for statement in statements.of(one.text) if row["start"] else ():
                if statement.start == int(row["start"]):
                    yield Example(*label, statement.text, Speaker.AGENT, statement)


def written() -> Iterator[Example]:
    random, fillers = Random(0), [""]
    for line in (_LABELLED / "roles_written.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            name, answer = line.strip("[]").split()
        elif line.startswith("fillers: "):
            fillers = line.removeprefix("fillers: ").split(" | ")
        elif line and not line.startswith("#"):
            for form in line.split(" | "):
                texts = [form.replace("{}", one) for one in random.sample(fillers, _FILLED)] if "{}" in form else [form]
                yield from (_as_written(Role(name), answer == "yes", text, 1 / len(texts) ** 0.5) for text in texts)


def _as_written(role: Role, is_so: bool, text: str, share: float) -> Example:
    statement = statements.of(text.replace(" >> ", ":\n- "))[-1] if role in _OF_STATEMENTS else None
    if statement:  # it may stand anywhere in a message
        statement = replace(statement, place=len(text) % _PLACES)
    text = dates.named_periods(text, datetime.now(UTC))[1] if role == Role.ASKS_OVERVIEW else text
    return Example(role, is_so, _WRITTEN, text, statement=statement, weight=share * _WRITTEN_WEIGHT)


def presumed(labelled: list[Example], said: dict[str, teams.Said]) -> Iterator[Example]:
    """Texts drawn at random and taken to lack a role, since few have it. The labelled ones were sought out."""
    random, known = Random(0), {one.text for one in labelled}
    prompts = {one.text: one.team for one in said.values() if one.by_person and len(one.text) < _SHORT_PROMPT}
    for text, team in list(prompts.items())[::3]:
        yield from (Example(role, False, team, text) for role in _QUESTIONS)
    for one in random.sample([one for one in said.values() if not one.by_person], _PRESUMED_MESSAGES):
        unknown = [statement for statement in statements.of(one.text) if statement.text not in known]
        for statement in unknown[random.randrange(4) :: 4][:4]:
            for role in (Role.OPEN, Role.REASON):
                yield Example(role, False, one.team, statement.text, Speaker.AGENT, statement, _PRESUMED_WEIGHT)


def vocabulary(examples: list[Example]) -> frozenset[str]:
    """Words of one or two teams are their subjects, which no other project shares."""
    sources = defaultdict(set)
    for one in examples:
        for word in reader.words_of(f"{one.statement.lead_in if one.statement else ''} {one.text}"):
            sources[word].add(one.source)
            if one.source == _WRITTEN and one.is_so and one.role in _QUESTIONS:
                sources[word].update(_QUESTIONS)
    return frozenset(word for word, own in sources.items() if len(own) >= (2 if _WRITTEN in own else 3))


def fit(examples: list[Example], words: frozenset[str]) -> dict[str, float]:
    """For one role."""
    vectorizer = DictVectorizer()
    table = vectorizer.fit_transform([one.features(words) for one in examples])
    is_so = np.array([one.is_so for one in examples])
    is_written = np.array([one.source == _WRITTEN for one in examples])
    counts = (table != 0).sum(axis=0).A1 + (table[is_written] != 0).sum(axis=0).A1
    is_trait = [name.startswith("<") and not name.startswith(("<under", "<read")) for name in vectorizer.feature_names_]
    scales = (counts >= 2) * np.where(is_trait, _TRAIT_SCALE, 1)
    scales = scales * regression.telling(table, is_so)
    model = LogisticRegression(C=_LOOSENESS, fit_intercept=False, max_iter=300)
    model.fit(table.multiply(scales).tocsr(), is_so, [one.weight for one in examples])
    weights = zip(vectorizer.feature_names_, (model.coef_[0] * scales).tolist(), strict=True)
    return {name: round(weight, 2) for name, weight in weights if abs(weight) >= _LEAST_WEIGHT}


def left_out(examples: list[Example], labelled: list[Example]) -> Iterator[str]:
    chances: dict[Role, list[tuple[bool, float]]] = defaultdict(list)
    for team in sorted({one.source for one in labelled}):
        others = [one for one in examples if one.source != team]
        words = vocabulary(others)
        for role in (Role.REQUEST, *_OF_STATEMENTS):
            weights = fit([one for one in others if one.role == role], words)
            own = [one for one in labelled if (one.source, one.role) == (team, role)]
            chances[role] += [(one.is_so, roles.chance(one.features(words), weights)) for one in own]
    for role, pairs in chances.items():
        is_so, chance = map(np.array, zip(*pairs, strict=True))
        at = [f"from {bar}: {is_so[chance >= bar].sum()} of {(chance >= bar).sum()}" for bar in (0.3, 0.5, 0.7)]
        scores = f"AUC {roc_auc_score(is_so, chance):.2f}, AP {average_precision_score(is_so, chance):.2f}"
        yield f"{role}: {is_so.sum()} of {len(is_so)} are so. {scores}. Right {', '.join(at)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with sessions/*.tar.xz and teams/*.tar.xz")
    parser.add_argument("--without", default="", help="a team to leave out of the weights that are written")
    parser.add_argument("--no-figures", action="store_true")
    options = parser.parse_args()
    said = teams.everything_said(options.data)
    labelled = list(labelled_rows(said))
    examples = [*labelled, *written(), *presumed(labelled, said)]
    kept = [one for one in examples if one.source != options.without]
    words = vocabulary(kept)
    weights = {role: fit([one for one in kept if one.role == role], words) for role in Role}
    stored = {"words": " ".join(sorted(words)), "weights": weights}
    roles.WEIGHTS_FILE.write_text(json.dumps(stored, ensure_ascii=False) + "\n", encoding="utf-8")
    if not options.no_figures:
        print(*left_out(examples, labelled), sep="\n")


if __name__ == "__main__":
    main()
