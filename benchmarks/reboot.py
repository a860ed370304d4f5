"""The first session after a reboot, whose hook has to start the server: how long its briefing and prompts take."""

import argparse
import os
import random
import shutil
import subprocess
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import corpus, large
from benchmarks.corpus import PROJECT
from benchmarks.hooks import Machine
from benchmarks.server import Server

_chance = random.Random(4)


def _first_session(server: Server, machine: Machine, number: int) -> list[float]:
    """Seconds for the start, and for a prompt that follows at once."""
    transcript = machine.home / f"{number}.jsonl"
    try:
        start = machine.fire(transcript, "SessionStart", source="startup")
        prompt = machine.fire(transcript, "UserPromptSubmit", prompt=corpus.question(_chance))
        status = server.command("status")
    finally:
        server.command("stop")
    assert start and prompt
    if "ctx_" not in start.printed or "gave up" in status:
        raise RuntimeError(f"A hook ran out of time: {status}")
    return [start.wall, prompt.wall]


def _measure(folder: Path, rounds: int) -> str:
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # The machine's home is made up, but the model stays where it is.
        models = os.environ.get("HF_HOME") or str(Path.home() / ".cache/huggingface")
        server = Server(shutil.copytree(folder, Path(scratch, "data")), HF_HOME=models)
        server.start()
        (home := Path(scratch, "home")).mkdir()
        machine = Machine(server, home)
        subprocess.run(["git", "-C", machine.repository, "config", "wakeiq.project", PROJECT], check=True)
        server.client().await_index(PROJECT)
        server.stop()
        server.environment["WAKEIQ_HOOK_TIMEOUT"] = "60"
        _first_session(server, machine, 0)  # compiles the modules
        del server.environment["WAKEIQ_HOOK_TIMEOUT"]
        starts, prompts = zip(*(_first_session(server, machine, 1 + number) for number in range(rounds)), strict=True)
    return f"the briefing after {median(starts):.2f} s, and the first prompt in {1000 * median(prompts):.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder that keeps the filled installations between runs")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    for size in (10_000, 100_000):
        print(
            f"{size:,} contexts, mostly turns:", _measure(large.prepared(options.cache, size, "turns"), options.rounds)
        )


if __name__ == "__main__":
    main()
