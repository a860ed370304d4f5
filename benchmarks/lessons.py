"""Print the pitfalls in each team's transcripts, and what learning costs as the first team's history grows."""

import argparse
import os
import re
import tarfile
import time
import uuid
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import embedded

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
_BETWEEN_COPIES = timedelta(days=7)
_ERROR = "unknown flag: --stat"
_REPEATS = 20


def _cpu_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    began = time.thread_time()
    for _ in range(repeats):
        work()
    return (time.thread_time() - began) / repeats


def _import(caller: Any, folder: Path, project: str, *, no_errors: bool = False) -> None:
    from brain.transfer import imports
    from brain.transfer.items import Options, Report

    options = Options(caller.zone, project=project, no_errors=no_errors)
    imports.run(caller, folder, options, Report(on_skip=lambda why: None))


def _later_copy(folder: Path, into: Path, number: int) -> Path:
    """Under new ids and at other times, so that it is no fork."""

    def changed(text: str) -> str:
        text = _UUID.sub(lambda found: str(uuid.uuid5(uuid.UUID(found[0]), str(number))), text)
        return _TIME.sub(lambda found: (datetime.fromisoformat(found[0]) + number * _BETWEEN_COPIES).isoformat(), text)

    into.mkdir()
    for file in folder.rglob("*.jsonl"):
        (into / changed(file.name)).write_text(changed(file.read_text(encoding="utf-8")), encoding="utf-8")
    return into


def _grow(caller: Any, folder: Path, scratch: Path, copies: int) -> None:
    from brain.lessons import fixes, telling
    from wakeiq import projects

    plain = _later_copy(folder, scratch / "plain", copies + 1)
    print(f"\nImported without errors: {_cpu_seconds(partial(_import, caller, plain, 'plain', no_errors=True)):.1f} s")
    for number in range(1, copies + 1):
        seconds = _cpu_seconds(partial(_import, caller, _later_copy(folder, scratch / str(number), number), "grown"))
        project = projects.find(caller, "grown")
        briefing = _cpu_seconds(partial(telling.for_briefing, caller, project), _REPEATS)
        at_error = _cpu_seconds(partial(fixes.for_error, caller, project, _ERROR, ()), _REPEATS)
        print(
            f"{project.sessions.count():,} sessions: the latest copy took {seconds:.1f} s, "
            f"a briefing's pitfalls {1000 * briefing:.1f} ms, a fix {1000 * at_error:.1f} ms",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with sessions/*.tar.xz, and perhaps teams/*.tar.xz")
    parser.add_argument("--copies", type=int, default=10, help="0 leaves the second part out")
    options = parser.parse_args()
    os.environ["WAKEIQ_EMBEDDING_MODEL"] = "none"
    caller = embedded.start()
    from brain.lessons import after_import
    from wakeiq.jobs import background

    background.stop()
    with TemporaryDirectory() as scratch:
        folders = []
        for archive in sorted([*options.data.glob("sessions/*.tar.xz"), *options.data.glob("teams/*.tar.xz")]):
            folders.append(folder := Path(scratch, archive.name.partition(".")[0]))
            with tarfile.open(archive) as packed:
                packed.extractall(folder, filter="data")
            _import(caller, folder, folder.name)
            print("\n".join(after_import.lines(caller, [folder.name])), flush=True)
        if options.copies:
            _grow(caller, folders[0], Path(scratch), options.copies)


if __name__ == "__main__":
    main()
