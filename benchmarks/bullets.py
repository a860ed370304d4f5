"""A playbook of many real rules: the TF-IDF pass, one delta beside one save, and the bytes stored."""

import argparse
import random
import resource
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from benchmarks import corpus
from benchmarks.server import median_ms, running
from playbooks.duplicates.tfidf import similar_pairs


def _stored_bytes(database: sqlite3.Connection, tables: str) -> int:
    query = f"SELECT SUM(pgsize) FROM dbstat JOIN sqlite_master USING (name) WHERE {tables}"
    return database.execute(query).fetchone()[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    rules = (parser.parse_args().data / "playbooks/rule_bullets.txt").read_text().splitlines()
    similar_pairs(rules[:2], [0], 0.85, 5)  # loads scikit-learn
    began = time.perf_counter()
    pairs = len(similar_pairs(rules, range(len(rules)), 0.85, 5))
    taken, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"TF-IDF over {len(rules):,} bullets: {taken:.2f} s, {peak} MB for the process, {pairs} pairs")
    with running() as server, closing(sqlite3.connect(server.folder / "wakeiq.sqlite3")) as database:
        client, chance = server.client(), random.Random(0)

        def add(*texts: str) -> None:
            deltas = [{"operation": "ADD", "bullet": text} for text in texts]
            client.tool("ace_update_playbook", context_id="rules", delta_operations=deltas)

        for start in range(0, len(rules), 500):
            add(*rules[start : start + 500])
        while database.execute("SELECT 1 FROM playbooks_bullet WHERE pending").fetchone():
            time.sleep(0.5)
        count = database.execute("SELECT COUNT(*) FROM playbooks_bullet").fetchone()[0]
        for name, negation in (("bullets and their history", "NOT"), ("vectors", "")):
            size = _stored_bytes(database, f"tbl_name LIKE 'playbooks%' AND tbl_name {negation} LIKE '%vector'")
            print(f"{name}: {size / count:.0f} kB for 1,000")
        delta = median_ms(add, [corpus.note(chance) for _ in range(50)])
        notes = [corpus.note(chance) for _ in range(50)]
        save = median_ms(lambda text: client.tool("save_context", project="rules", content=text), notes)
        print(f"one ADD: {delta} ms; one save: {save} ms")


if __name__ == "__main__":
    main()
