"""Fit the reader on model-labelled rows of teams' transcripts and on model-written examples, and write its weights.

It prints how well it reads each team when that team is left out of the fit, and each language likewise.
"""

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks import embedded, regression, rewording, teams

embedded.start()

from wakeiq.index import embedding  # noqa: E402
from wakeiq.language import reader  # noqa: E402
from wakeiq.language.reader import KINDS_OF, Kind, Speaker  # noqa: E402

_LABELLED = Path(__file__).with_name("labelled")
_LONGEST_PROMPT = 1500  # as the hook cuts it
_LOOSENESS = 1.5  # scikit-learn's C
_VECTOR_SCALE = 3.0
_RARE_KINDS_LIFT = 0.35  # 0 weighs every example alike, and 1 every kind's two sides
_FEWEST_TO_SCORE = 8
_FORMS_FOR_EACH = 3


@dataclass(frozen=True)
class Example:
    text: str
    speaker: Speaker
    kinds: frozenset[Kind]
    source: str  # a team, or the language of a written one
    is_written: bool = False
    is_reworded: bool = False
    is_scored: bool = True
    cue: str = ""
    is_first: bool | None = None


@dataclass(frozen=True)
class Fit:
    words: frozenset[str]
    vectorizer: DictVectorizer
    alone: np.ndarray
    with_vector: np.ndarray  # the features' rows, and then the vector's


def labelled_rows(data: Path) -> Iterator[Example]:
    said = teams.everything_said(data)
    with (_LABELLED / "reader_rows.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if not (one := said.get(row["uuid"])):
                continue
            kinds = frozenset(Kind(name) for name in row["kinds"].split() if name != "none")
            # Examples of rare kinds were also sought out. They would flatter the figures.
            labelled = Example(one.text, Speaker.AGENT, kinds, one.team, is_scored=row["drawn"] == "random")
            if one.by_person:
                text = one.text[:_LONGEST_PROMPT]
                yield replace(labelled, text=text, speaker=Speaker.PERSON, cue=one.cue, is_first=one.is_first)
            else:
                start, end = map(int, row["characters"].split("-"))
                yield replace(labelled, text=one.text[start:end])


def written() -> Iterator[Example]:
    random = Random(0)
    for line in (_LABELLED / "reader_written.txt").read_text(encoding="utf-8").splitlines():
        label, _, listed = line.partition(": ")
        if line.startswith("["):
            speaker, *kinds = line.strip("[]").split()
            forms = ["{}"]
        elif label == "forms":
            forms = listed.split(" | ")
        elif line and not line.startswith("#"):
            for text in listed.split(" | "):
                for form in random.sample(forms, min(len(forms), _FORMS_FOR_EACH)):
                    said = form.format(text)
                    yield Example(said, Speaker(speaker), frozenset(map(Kind, kinds)), label, is_written=True)


def written_notes() -> Iterator[Example]:
    """Those that the hook is tuned on. They are longer than the other written notes, as real ones are."""
    labelled = json.loads((_LABELLED / "prompts_tuning.json").read_text(encoding="utf-8"))
    for number, text in enumerate(labelled["contexts"]):
        kinds = {Kind.FINDING, *(Kind(name) for name, numbers in labelled["kinds"].items() if number in numbers)}
        yield Example(text, Speaker.NOTE, frozenset(kinds), "en", is_written=True)


def with_rewordings(examples: list[Example]) -> list[Example]:
    """Each prompt comes again in other words, and without what the transcript shows, which a caller may not know."""
    random = Random(0)
    return examples + [
        replace(one, text=rewording.reworded(one.text, random), is_reworded=True, cue="", is_first=None)
        for one in examples
        if one.speaker == Speaker.PERSON
    ]


def vocabulary(examples: list[Example]) -> frozenset[str]:
    """Words of one team alone are its subjects, which no other project shares."""
    teams_of, texts_of = defaultdict(set), defaultdict(set)
    for one in examples:
        for word in () if one.is_reworded else reader.words_of(one.text):
            teams_of[word].add("written" if one.is_written else one.source)
            texts_of[word].add(one.text)
    everywhere = {word for word, sources in teams_of.items() if len(sources) >= 3}
    return frozenset(
        everywhere | {word for word in teams_of if "written" in teams_of[word] and len(texts_of[word]) > 1}
    )


def fit(examples: list[Example], vectors: np.ndarray) -> Fit:
    words, vectorizer = vocabulary(examples), DictVectorizer()
    table = vectorizer.fit_transform(_features(examples, words))
    is_original = np.array([not one.is_reworded for one in examples])
    vectorizer.restrict((table[is_original] > 0).sum(axis=0).A1 >= 2)
    alone, with_vector = _tables(examples, vectors, words, vectorizer)
    return Fit(words, vectorizer, _regress(examples, alone), _regress(examples, with_vector))


def _features(examples: list[Example], words: frozenset[str]) -> list[dict[str, float]]:
    return [reader.features(one.text, one.speaker, words, one.cue, one.is_first) for one in examples]


def _tables(
    examples: list[Example], vectors: np.ndarray, words: frozenset[str], vectorizer: DictVectorizer
) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    table = sparse.csr_matrix(vectorizer.transform(_features(examples, words)))
    return table, sparse.hstack([table, vectors * _VECTOR_SCALE], format="csr")


def _regress(examples: list[Example], table: sparse.csr_matrix) -> np.ndarray:
    columns = []
    for kind in Kind:
        rows = [row for row, one in enumerate(examples) if kind in KINDS_OF[one.speaker]]
        is_so = np.array([kind in examples[row].kinds for row in rows])
        lift = ((1 - is_so.mean()) / is_so.mean()) ** _RARE_KINDS_LIFT
        # The speaker's own feature is the intercept.
        model = LogisticRegression(C=_LOOSENESS, fit_intercept=False, class_weight={True: lift, False: 1}, tol=1e-3)
        scales = regression.telling(table[rows], is_so)
        columns.append(model.fit(table[rows] @ sparse.diags(scales), is_so).coef_[0] * scales)
    return np.array(columns).T


def left_out(examples: list[Example], vectors: np.ndarray, groups: list[set[str]]) -> dict[str, dict[str, object]]:
    """Each group of sources is read by weights that were fitted without it."""
    tested: list[Example] = []
    scores: dict[str, list[np.ndarray]] = {"words": [], "vector": []}
    for group in groups:
        others = [row for row, one in enumerate(examples) if one.source not in group]
        own = [row for row, one in enumerate(examples) if one.source in group and one.is_scored and not one.is_reworded]
        fitted = fit([examples[row] for row in others], vectors[others])
        tables = _tables([examples[row] for row in own], vectors[own], fitted.words, fitted.vectorizer)
        scores["words"].append(tables[0] @ fitted.alone)
        scores["vector"].append(tables[1] @ fitted.with_vector)
        tested += [examples[row] for row in own]
    figures: dict[str, dict[str, object]] = {}
    for speaker, kinds in KINDS_OF.items():
        rows = [row for row, one in enumerate(tested) if one.speaker == speaker]
        for kind in kinds:
            is_so = np.array([kind in tested[row].kinds for row in rows], bool)
            if min(is_so.sum(), (~is_so).sum()) >= _FEWEST_TO_SCORE:
                column = list(Kind).index(kind)
                by = {name: _scored(is_so, np.concatenate(parts)[rows, column]) for name, parts in scores.items()}
                figures[f"{speaker} {kind}"] = {"are so": int(is_so.sum()), "of": len(rows), **by}
    return figures


def _scored(is_so: np.ndarray, log_odds: np.ndarray) -> str:
    hits = (is_so & (log_odds >= 0)).sum()
    return (
        f"AUC {roc_auc_score(is_so, log_odds):.2f}, AP {average_precision_score(is_so, log_odds):.2f}, "
        f"precision {hits / max((log_odds >= 0).sum(), 1):.2f}, recall {hits / is_so.sum():.2f}"
    )


def write(fitted: Fit, model_name: str, path: Path) -> None:
    names = fitted.vectorizer.feature_names_
    np.savez_compressed(
        path,
        model=model_name,
        words=np.frombuffer("\n".join(sorted(fitted.words)).encode(), np.uint8),
        features=np.frombuffer("\n".join(names).encode(), np.uint8),
        alone=fitted.alone.round(2).astype(np.float16),
        beside_vector=fitted.with_vector[: len(names)].round(2).astype(np.float16),
        of_vector=(fitted.with_vector[len(names) :] * _VECTOR_SCALE).astype(np.float16),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with sessions/*.tar.xz and teams/*.tar.xz")
    parser.add_argument("--without", default="", help="a team to leave out of the weights that are written")
    parser.add_argument("--no-figures", action="store_true", help="they take several times as long as the fit")
    options, model = parser.parse_args(), embedding.load()
    assert model, "The embedding model could not be loaded."
    examples = with_rewordings([*labelled_rows(options.data), *written(), *written_notes()])
    examples = [one for one in examples if one.source != options.without]
    vectors = np.array([one.vector for one in model.embed([one.text for one in examples])])
    write(fit(examples, vectors), model.name, reader.WEIGHTS_FILE)
    if options.no_figures:
        return
    team_names = sorted({one.source for one in examples if not one.is_written})
    languages = sorted({one.source for one in examples if one.is_written} - {"en"})
    figures = {
        "each team left out": left_out(examples, vectors, [{team} for team in team_names]),
        "a third of the languages left out": left_out(examples, vectors, [set(languages[at::3]) for at in range(3)]),
    }
    reader.WEIGHTS_FILE.with_name("reader_figures.json").write_text(json.dumps(figures, indent=1) + "\n")
    for name, kinds in figures.items():
        print(name, *(f"  {kind}: {' | '.join(map(str, row.values()))}" for kind, row in kinds.items()), sep="\n")


if __name__ == "__main__":
    main()
