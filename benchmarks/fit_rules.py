"""Fit the reading of habits to model-labelled sentences of teams' transcripts and to model-written ones.

It writes the weights, and prints how many labelled rules of each team are found when that team is left out of the fit.
"""

import argparse
import csv
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import combinations
from pathlib import Path
from random import Random

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks import embedded, regression, teams

CALLER = embedded.start()

from brain.lessons import ids  # noqa: E402
from brain.lessons.rules import grouping, hearing  # noqa: E402
from wakeiq import projects  # noqa: E402
from wakeiq.jobs import background  # noqa: E402
from wakeiq.language import habits, reader  # noqa: E402
from wakeiq.language.habits import Reading  # noqa: E402
from wakeiq.text.terms import term_ids  # noqa: E402

_LABELLED = Path(__file__).with_name("labelled")
_WRITTEN = "written"
_NO_TIME = datetime.fromtimestamp(0, UTC)
_LOOSENESS = {"habit": 0.5, "clear": 1.0, "lifts": 2.0, "again": 1.0}  # scikit-learn's C
_WEIGHT_OF_A_YES = {"habit": 2, "clear": 2, "lifts": 5, "again": 5}
_WEIGHT_OF_WRITTEN = {"habit": 0.2, "clear": 0.4, "lifts": 1.0, "again": 1.0}
_FORMS_FOR_EACH = 3
_VECTOR_SCALE = 4.0
_FRAMING_DIRECTIONS = 12
_PLACES_FOR_EACH_RULE = 2


@dataclass(frozen=True)
class Example:
    text: str
    prompt: str
    team: str
    kinds: frozenset[str]
    rules: frozenset[str] = frozenset()  # the labelled ones that it states
    cue: str = ""
    session: str = ""
    at: datetime = _NO_TIME
    # Of a written one
    form: str = "{}"
    filling: str = ""


def plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def labelled_rules(data: Path) -> list[dict]:
    return [json.loads(line) for line in (data / "teams/rules.jsonl").read_text(encoding="utf-8").splitlines()]


def typed(data: Path) -> Iterator[Example]:
    """Every sentence that the teams typed. One with no label counts as none of the kinds."""
    with (_LABELLED / "rule_sentences.tsv").open(encoding="utf-8") as file:
        labels = {(row["team"], row["key"]): row["kinds"].split() for row in csv.DictReader(file, delimiter="\t")}
    for team, archive in teams.archives(data).items():
        if not projects.lookup(CALLER, team):
            embedded.import_transcripts(CALLER, archive, team)
        phrases = [
            (plain(one), rule["rule"]) for rule in labelled_rules(data) if rule["team"] == team for one in rule["said"]
        ]
        for turn in hearing.typed_among(projects.find(CALLER, team).contexts.all()).order_by("id"):
            for text in habits.typed_sentences(turn.content):
                words = plain(text)
                rules = frozenset(rule for phrase, rule in phrases if phrase in words)
                kinds = frozenset([*labels.get((team, ids.of_rule(text)), []), *(["habit"] if rules else [])])
                yield Example(text, turn.content, team, kinds, rules, turn.cue, turn.session, turn.timestamp)


def written() -> Iterator[Example]:
    random = Random(0)
    for name in ("reader_written.txt", "rules_written.txt"):
        for line in (_LABELLED / name).read_text(encoding="utf-8").splitlines():
            label, _, listed = line.partition(": ")
            if line.startswith("["):
                heading, forms = set(line.strip("[]").split()), ["{}"]
                kinds = frozenset(heading | {"habit", "clear"} if "rule" in heading else heading)
            elif label == "forms":
                forms = listed.split(" | ")
            elif line and not line.startswith("#") and not heading & {"agent", "note", "pasted"}:
                some = min(len(forms), _FORMS_FOR_EACH)
                for filling in listed.split(" | "):
                    for form in random.sample(forms, some):
                        text = form.format(filling)
                        sentence = next(iter(habits.typed_sentences(text)), text)
                        yield Example(sentence, text, _WRITTEN, kinds, form=form, filling=filling)


def vocabulary(examples: list[Example]) -> frozenset[str]:
    """Words of one team alone are its subjects, which no other project shares."""
    teams_of, counts = defaultdict(set), Counter[str]()
    for one in examples:
        for word in set(reader.words_of(one.text)):
            teams_of[word].add(one.team)
            counts[word] += 1
    return frozenset(word for word, own in teams_of.items() if len(own) >= 3 or (_WRITTEN in own and counts[word] > 1))


def write_weights(examples: list[Example], vectors: dict[str, np.ndarray], model_name: str) -> None:
    examples = list({(one.team, plain(one.text)): one for one in reversed(examples)}.values())
    words, vectorizer = vocabulary(examples), DictVectorizer()
    features = [habits.features(one.text, one.prompt, one.cue, words) for one in examples]
    vectorizer.restrict((vectorizer.fit_transform(features) > 0).sum(axis=0).A1 >= 2)
    table, names = sparse.csr_matrix(vectorizer.transform(features)), vectorizer.feature_names_
    scaled = _VECTOR_SCALE * np.array([vectors[one.text] for one in examples])
    with_vector = _regress(examples, sparse.hstack([table, scaled], format="csr"))
    framing_terms, framing = _framing(examples, vectors)
    measures, is_same = _pairs(examples, vectors, framing_terms, framing)
    by_words, with_vectors = (LogisticRegression(C=10).fit(measures[:, :count], is_same) for count in (1, 2))
    np.savez_compressed(
        habits.WEIGHTS_FILE,
        model=model_name,
        words=np.frombuffer("\n".join(sorted(words)).encode(), np.uint8),
        features=np.frombuffer("\n".join(names).encode(), np.uint8),
        alone=_regress(examples, table).round(2).astype(np.float16),
        beside_vector=with_vector[: len(names)].round(2).astype(np.float16),
        of_vector=(with_vector[len(names) :] * _VECTOR_SCALE).astype(np.float16),
        framing_terms=sorted(framing_terms),
        framing=framing.astype(np.float16),
        alike_by_words=np.r_[by_words.intercept_, by_words.coef_[0]].round(2),
        alike_with_vectors=np.r_[with_vectors.intercept_, with_vectors.coef_[0]].round(2),
    )
    habits.weights.cache_clear()


def _regress(examples: list[Example], table: sparse.csr_matrix) -> np.ndarray:
    columns = []
    for kind in Reading._fields:
        is_so = np.array([kind in one.kinds for one in examples])
        counts = np.array([_WEIGHT_OF_WRITTEN[kind] if one.team == _WRITTEN else 1 for one in examples])
        if kind == "again":  # a rule in so many words may be a complaint as well
            counts = counts * np.array(["clear" not in one.kinds for one in examples])
        scales = regression.telling(table, is_so)
        model = LogisticRegression(C=_LOOSENESS[kind], fit_intercept=False, tol=1e-4, max_iter=300)
        model.fit(table @ sparse.diags(scales), is_so, counts * np.where(is_so, _WEIGHT_OF_A_YES[kind], 1))
        columns.append(model.coef_[0] * scales)
    return np.array(columns).T


def _framing(examples: list[Example], vectors: dict[str, np.ndarray]) -> tuple[frozenset[int], np.ndarray]:
    """The terms of the forms that rules were written in, and the directions in which one rule's forms differ most."""
    in_forms = [one for one in examples if "habit" in one.kinds and one.form != "{}" and one.filling in one.text]
    by_filling = defaultdict(list)
    for one in in_forms:
        by_filling[one.filling].append(vectors[one.text])
    differences = np.concatenate([np.array(own) - np.mean(own, axis=0) for own in by_filling.values()])
    terms = frozenset(term for one in in_forms for term in term_ids(one.form))
    return terms, np.linalg.svd(differences, full_matrices=False)[2][:_FRAMING_DIRECTIONS]


def _pairs(
    examples: list[Example], vectors: dict[str, np.ndarray], framing_terms: frozenset[int], framing: np.ndarray
) -> tuple[np.ndarray, list[bool]]:
    """Of sentences with labelled rules: their shared words and their cosine, and whether it is one rule."""
    measures, is_same = [], []
    for team in sorted({one.team for one in examples if one.rules}):
        own = [one for one in examples if one.team == team and "habit" in one.kinds]
        shared = habits.shared_words([one.text for one in own], framing_terms)
        cosines = habits.cosines(np.array([vectors[one.text] for one in own]), framing)
        for (row, one), (column, other) in combinations([each for each in enumerate(own) if each[1].rules], 2):
            measures.append((shared[row, column], cosines[row, column]))
            is_same.append(bool(one.rules & other.rules))
    return np.array(measures), is_same


def suggested(examples: list[Example], vectors: dict[str, np.ndarray]) -> list[grouping.Group]:
    """A remark's id is its example's number."""
    remarks = []
    for number, one in enumerate(examples):
        reading = hearing.read(one.text, one.prompt, one.cue, vector := vectors.get(one.text))
        remarks.append(grouping.Said(number, ids.of_rule(one.text), one.text, one.session, one.at, reading, vector))
    return grouping.group(remarks)


def found_in(examples: list[Example], vectors: dict[str, np.ndarray], rules: list[dict]) -> set[str]:
    """A suggestion counts for one rule, by its first sentence."""
    found: set[str] = set()
    for one in suggested(examples, vectors)[: _PLACES_FOR_EACH_RULE * len(rules)]:
        found.update(sorted(examples[one.said[0].id].rules - found)[:1])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with sessions/*.tar.xz, teams/*.tar.xz and teams/rules.jsonl")
    parser.add_argument("--no-figures", action="store_true", help="they take several times as long as the fit")
    options, model = parser.parse_args(), embedded.model()
    background.stop()
    examples, rules = [*typed(options.data), *written()], labelled_rules(options.data)
    texts = sorted({one.text for one in examples})
    vectors = {text: one.vector for text, one in zip(texts, model.embed(texts), strict=True)}
    found = defaultdict[str, set[tuple[str, str]]](set)
    for team in () if options.no_figures else teams.archives(options.data):
        write_weights([one for one in examples if one.team != team], vectors, model.name)
        own, its_rules = [one for one in examples if one.team == team], [one for one in rules if one["team"] == team]
        for way, given in (("with vectors", vectors), ("by words alone", {})):
            found[way] |= {(team, rule) for rule in found_in(own, given, its_rules)}
    write_weights(examples, vectors, model.name)
    for way, named in found.items():
        hits = [((one["team"], one["rule"]) in named, one["sessions"] > 1) for one in rules]
        again = [hit for hit, is_repeated in hits if is_repeated]
        print(f"Each team left out, {way}: {len(named) / len(rules):.2f} of {len(rules)} rules,", end=" ")
        print(f"{np.mean(again):.2f} of the {len(again)} that were said again")


if __name__ == "__main__":
    main()
