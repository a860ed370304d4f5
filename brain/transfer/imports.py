"""Import a file or folder, in batches. What is there already is recognised, so a rerun finishes the job."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from brain.transfer import sources
from brain.transfer.archive import loader
from brain.transfer.items import Bullets, Note, Notice, Options, Reading, Report, Skipped
from brain.transfer.stores import notes, readings
from playbooks import imports as bullets
from wakeiq import limits
from wakeiq.accounts.access import Caller
from wakeiq.config import config
from wakeiq.errors import Conflict, Refused
from wakeiq.projects.operations import InProject
from wakeiq.storage import db

_BATCH = 500


def run(caller: Caller, path: Path, options: Options, report: Report) -> None:
    caller.require_write()
    path = path.expanduser().resolve()
    if not path.exists():
        raise Refused(f"{path} does not exist.")
    if path.stat().st_size > limits.IMPORT_BYTES:
        raise Refused(f"{path.name} is larger than the limit of 2 GiB. Split it.")
    try:
        with _alone(caller):
            if loader.is_export(path):
                return loader.load(caller, path, options, report)
            source = sources.recognise(path, options)
            report.source = source.name
            return _take(caller, source, options, report)
    except UnicodeDecodeError as error:
        raise Refused(
            f"{path.name} is not {error.encoding} all the way through. Save it as UTF-8, and import it again."
        ) from None


@contextmanager
def _alone(caller: Caller) -> Iterator[None]:
    """Two imports of one file would each take the other's rows for new ones."""
    name, busy = f"import-{caller.workspace_id}", Conflict("Another import is running. Try again when it has ended.")
    try:
        lock = FileLock(config.data_dir / f"{name}.lock").acquire(timeout=0)
    except Timeout:
        raise busy from None
    with lock, db.exclusively(name) as is_ours:
        if not is_ours:
            raise busy
        yield


def _take(caller: Caller, source: sources.Source, options: Options, report: Report) -> None:
    def project_of(item: Note | Reading | Bullets) -> str:
        return InProject.parse({"project": options.project or getattr(item, "project", "") or source.project}).project

    taker, observer = notes.Taker(caller, options, report), readings.Taker(caller, options, report)
    has_links, rule_files = False, defaultdict[str, list[Bullets]](list)
    for batch in db.write_batches(source.items(), _BATCH):
        found_notes, found_readings = defaultdict(list), defaultdict(list)
        for item in batch:
            if isinstance(item, Skipped):
                report.skip(item.place, item.why)
            elif isinstance(item, Notice):
                report.on_notice(f"{item.place}: {item.what}")
            elif isinstance(item, Note):
                found_notes[project_of(item)].append(item)
                has_links |= bool(item.links)
            elif isinstance(item, Reading):
                found_readings[project_of(item)].append(item)
            else:
                _take_bullets(caller, project_of(item), item, options, report)
                if item.rule_file:
                    rule_files[project_of(item)].append(item)
        for project, own_notes in found_notes.items():
            taker.take(project, own_notes)
        for project, own_readings in found_readings.items():
            observer.take(project, own_readings)
        report.on_progress(len(batch))
    for project, files in rule_files.items():  # last, since a rule may have moved to another file
        keys = {file.rule_file for file in files}
        rules = {fields["content"] for file in files for _, fields in file.entries if isinstance(fields, dict)}
        taker.withdraw_dropped_sections(project, keys)
        report.withdrawn += bullets.withdraw(caller, project, keys, rules, dry_run=options.dry_run)
    if has_links and not options.dry_run:  # a second pass, since a link may point forward
        for linked in db.write_batches((item for item in source.items() if isinstance(item, Note) and item.links), 100):
            taker.link([(project_of(note), note) for note in linked])


def _take_bullets(caller: Caller, project: str, item: Bullets, options: Options, report: Report) -> None:
    taken = bullets.take(caller, project, item.entries, rule_file=item.rule_file, dry_run=options.dry_run)
    report.added["bullet"] += taken.added
    report.known += taken.known
    report.projects.update([project] * bool(taken.added))
    for why in taken.skipped:
        report.skip(item.place, why)
