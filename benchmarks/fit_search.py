"""Refit what search ranks by, quotes by and is sure by, and report each on questions that the fit has not seen."""

from pathlib import Path
from typing import Any

from benchmarks import embedded, weight_files


def main() -> None:
    parser = weight_files.fitter_options(__doc__)
    parser.add_argument("--fewer-kinds", action="store_true", help="also score kinds of text that share weights")
    parser.add_argument("--each-feature", action="store_true", help="also score the ranking without each feature")
    parser.add_argument("--keep", type=Path, help="a folder to keep the stored data in, for the next run")
    options = parser.parse_args()
    caller = embedded.start(options.keep)
    from benchmarks import questions, search_fits
    from contexts.search import weights

    examples = search_fits.collect(caller, questions.load(caller, options.data))
    names = list(weights.RANKING)
    print("recall@10, as fitted:", search_fits.recall_as_fitted(examples, names))
    for name in names if options.each_feature else ():
        print(f"without {name}:", search_fits.recall_by_groups(examples, [one for one in names if one != name]))
    for name, groups in search_fits.FEWER_KINDS.items() if options.fewer_kinds else ():
        print(f"{name}, each data set left out:", search_fits.recall_by_sets(examples, names, groups))
    left_out: dict[str, Any] = {
        "recall@10, each conversation": search_fits.recall_by_groups(examples, names),
        "recall@10, each data set": search_fits.recall_by_sets(examples, names),
    }

    ranking = search_fits.fit_ranking(examples, names)
    search_fits.rank_all(examples, names, ranking)
    quotes, left_out["the answer is quoted, each session"] = search_fits.fit_quotes(examples, list(weights.QUOTES))
    evidence = [name for name in weights.CLARITY if name != "bias"]
    clarity, left_out["a match is clear, each question"] = search_fits.fit_clarity(examples, evidence)
    fitted = {
        "ranking": dict(zip(names, ranking.T.round(2).tolist(), strict=True)),
        "quotes": quotes,
        "clarity": clarity,
    }
    weight_files.report(weights.FILE, fitted, left_out, write=options.write)


if __name__ == "__main__":
    main()
