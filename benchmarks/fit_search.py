"""Refit what search ranks by, quotes by and is sure by, and report each on questions that the fit has not seen."""

import argparse
import json
from pathlib import Path

from benchmarks import embedded


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the weights that ship")
    parser.add_argument("--each-feature", action="store_true", help="also score the ranking without each feature")
    parser.add_argument("--keep", type=Path, help="a folder to keep the stored data in, for the next run")
    options = parser.parse_args()
    caller = embedded.start(options.keep)
    from benchmarks import questions, search_fits
    from contexts.search import weights

    examples = search_fits.collect(caller, questions.load(caller, options.data))
    names = list(weights.RANKING)
    print("recall@10, whole conversations left out:", search_fits.recall_by_groups(examples, names))
    print("recall@10, whole data sets left out:", search_fits.recall_by_sets(examples, names))
    for name in names if options.each_feature else ():
        print(f"  without {name}:", search_fits.recall_by_groups(examples, [one for one in names if one != name]))
    ranking = search_fits.fit_ranking(examples, names)
    search_fits.rank_all(examples, names, ranking)
    fitted = {
        "ranking": dict(zip(names, ranking.T.round(2).tolist(), strict=True)),
        "quotes": search_fits.fit_quotes(examples, list(weights.QUOTES)),
        "clarity": search_fits.fit_clarity(examples, [name for name in weights.CLARITY if name != "bias"]),
    }
    blocks = [
        f'  "{part}": {{\n' + ",\n".join(f'    "{name}": {json.dumps(value)}' for name, value in own.items()) + "\n  }"
        for part, own in fitted.items()
    ]
    text = "{\n" + ",\n".join(blocks) + "\n}\n"
    print(text)
    if options.write:
        weights.FILE.write_text(text)


if __name__ == "__main__":
    main()
