"""Score search, inferred links, priming, deduplication and alerts on public data, through a running server."""

import argparse
import csv
import json
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

import numpy as np

from benchmarks import data, series
from benchmarks.server import Client, running

_UNSCORED_COMMITS, _REFIT_EVERY = 500, 250


def _share_found(wanted: Iterable[str], listed: list[data.Row]) -> float:
    distinct = set(wanted)
    return len(distinct & {one["id"] for one in listed}) / len(distinct)


def search(client: Client, folder: Path) -> Iterator[str]:
    shares = defaultdict(list)
    for name, project, contexts, questions in data.conversations(folder):
        ids = dict(zip(contexts, client.save_all(project, list(contexts.values())), strict=True))
        client.await_index(project)
        for one in questions:
            found = client.result("search_context", project=project, query=one["question"])["contexts"]
            shares[name].append(_share_found(map(ids.__getitem__, one["evidence"]), found))
    return (f"search, {name}: recall@10 {np.mean(own):.3f} on {len(own)} questions" for name, own in shares.items())


def links(client: Client, folder: Path) -> Iterator[str]:
    for path in sorted((folder / "decisions").glob("*.jsonl")):
        records = data.json_lines(path)
        contexts = [
            {"content": f"{one['title']}\n\n{one['text']}", "action_type": "decision", "timestamp": one["created"]}
            for one in records
        ]
        ids, earlier, shares = client.save_all(path.stem, contexts), dict[str, str](), []
        client.await_index(path.stem)
        for record, own_id in zip(records, ids, strict=True):
            named = {*record["requires"], *record["supersedes"], *record["cites"]} & earlier.keys()
            if named:
                inferred = client.result("reconstruct_reasoning", snapshot_id=own_id)["inferred"]
                shares.append(_share_found(map(earlier.__getitem__, named), inferred[:5]))
            earlier[record["id"]] = own_id
        yield f"links, {path.stem}: recall@5 {np.mean(shares):.3f} on {len(shares)} records"


def priming(client: Client, folder: Path) -> Iterator[str]:
    for project, commits in data.traces(folder):
        ids, shares = dict[str, str](), []
        for number, commit in enumerate(commits):
            where = {"project": project, "session": f"commit {number}"}
            if ids and not number % _REFIT_EVERY:
                client.await_index(project)
                client.tool("update_predictions", project=project)
            primed = client.result("prime_context", task=commit["message"], limit=10, **where) if ids else {}
            unseen = [path for path in commit["files"] if path not in ids]
            ids |= {path: client.result("save_context", content=path, **where)["id"] for path in unseen}
            touched = [ids[path] for path in commit["files"]]
            client.tool("record_use", task=commit["message"], snapshot_ids=touched[:100], **where)
            shares.append(_share_found(touched, primed.get("contexts", [])))
        scored = np.array(shares[_UNSCORED_COMMITS:])
        yield f"priming, {project}: recall@10 {scored.mean():.3f}, hit@10 {(scored > 0).mean():.3f}"


def duplicates(client: Client, folder: Path) -> Iterator[str]:
    outcomes = defaultdict[str, Counter](Counter)
    for number, pair in enumerate(data.json_lines(folder / "pairs.jsonl")):
        book = {"context_id": f"pair {number}"}
        both = [{"operation": "ADD", "bullet": text} for text in (pair["a"], pair["b"])]
        queued = client.result("ace_update_playbook", delta_operations=both, **book)["suggestions"]
        kept = len(client.result("ace_get_playbook", **book)["bullets"])
        outcomes[pair["label"]]["merged" if kept == 1 else "queued" if queued else "left"] += 1
    return (f"duplicates, {label}: {dict(counts)}" for label, counts in outcomes.items())


def alerts(client: Client, folder: Path) -> Iterator[str]:
    labels = json.loads((folder / "nab/windows.json").read_text())
    points, total = 0.0, sum(map(len, labels.values()))
    for name, spans in labels.items():
        rows = list(csv.DictReader((folder / "nab" / name).read_text().splitlines()))
        metric = {"entity": name, "observation_type": "metric"}
        values = [metric | {"value": row["value"], "observed_at": f"{row['timestamp']}Z"} for row in rows]
        client.rest("POST", "/observations", project="nab", observations=values)
        times = [datetime.fromisoformat(row["timestamp"]) for row in rows]

        def row_at(moment: str, times: list[datetime] = times) -> int:
            return bisect_left(times, datetime.fromisoformat(moment).replace(tzinfo=None))

        raised = client.rest("GET", "/observations/unusual", project="nab", entity=name)["observed_at"]
        points += series.nab_points(sorted(map(row_at, raised)), [(row_at(a), row_at(b)) for a, b in spans], len(rows))
    yield f"alerts: NAB score {50 * (points / total + 1):.1f} on {total} incidents"


def main() -> None:
    scorers = {scorer.__name__: scorer for scorer in (search, links, priming, duplicates, alerts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=scorers, default=scorers)
    options = parser.parse_args()
    for name in options.only:
        with running(TZ="UTC") as server:
            print(*scorers[name](server.client(), options.data), sep="\n")


if __name__ == "__main__":
    main()
