"""Import past transcripts. Each is read a piece at a time, and one that has not changed is not read again."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from brain.models import Session
from brain.sessions import capture, fates, use
from brain.sessions.schemas import SessionFacts, Turn
from brain.transfer.items import Options, Report
from contexts import saves
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.errors import Refused
from wakeiq.storage import db
from wakeiq_client.shared import Reader, Repository, Stretch, formats

_PIECE_BYTES = 8 * 2**20
_FILES_TRIED = 50


def transcripts_at(path: Path) -> list[Path]:
    """The file, or a folder's JSON Lines files, if any of the first few is a transcript."""
    if (path / ".git").exists() or (path / ".obsidian").exists():  # a transcript in there is only a test's file
        return []
    files = sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]
    return files if any(formats.reader_for(str(file)) for file in files[:_FILES_TRIED]) else []


def take(caller: Caller, files: Iterable[Path], options: Options, report: Report) -> None:
    report.source = "Transcripts"
    importer = _Importer(caller, options, report)
    for file in files:
        try:
            importer.take(file)
        except (Refused, OSError) as error:
            if getattr(error, "status", 0) >= 500:  # the database, not this file
                raise
            report.skip(file.name, error)
        report.on_progress(1)
    for name, root in importer.repositories:
        fates.judge_here(caller, projects.find(caller, name), root)


class _Importer:
    def __init__(self, caller: Caller, options: Options, report: Report) -> None:
        self.caller, self.options, self.report = caller, options, report
        own = Session.objects.within(caller).filter(member_id=caller.member_id)
        self._imported = {digest for digests in own.values_list("transcripts", flat=True) for digest in digests}
        self._grown: set[str] = set()  # the sessions that have gained a turn; each subagent has a file of its own
        self.repositories: set[tuple[str, str]] = set()  # the projects that were added to, with their roots
        self._repository, self._project = cache(Repository), cache(self._project_of)

    def take(self, file: Path) -> None:
        digest = saves.fingerprint(f"{self.options.project} {file.parent.name}/{file.name} {file.stat().st_size}")
        if digest in self._imported and not self.options.with_erased:
            self.report.known += 1
        elif reader_class := formats.reader_for(str(file)):
            self._read(file, reader_class(), digest)
        elif file.stat().st_size:
            self.report.on_notice(f"{file.name} holds no conversation")

    def _read(self, file: Path, reader: Reader, digest: str) -> None:
        turns, has_ended = Counter[str](), False
        while not has_ended:
            has_ended = reader.read(str(file), _PIECE_BYTES)
            stretch = reader.stretch
            self._report_problems(file, stretch)
            if stretch.session:
                if not self._repository(stretch.folder).captures(True):
                    self.report.on_notice(f"{file.name} is left out, as wakeiq.capture is false in {stretch.folder}")
                    return
                turns += self._store(file, stretch, digest if has_ended else "")
            reader = type(reader)(reader.state())
        if turns["added"]:
            if stretch.session not in self._grown:
                self.report.added["session"] += 1
            self._grown.add(stretch.session)
        elif turns["known"]:
            self.report.known += 1
        elif turns["erased"]:  # not as `erased`, which --with-erased would bring back
            self.report.deleted_here += 1

    def _store(self, file: Path, stretch: Stretch, digest: str) -> Counter[str]:
        """Returns how many of its turns were added, known and erased."""
        told = stretch.arguments(self._repository(stretch.folder).root)
        turns = []
        for turn in told.pop("turns"):
            try:
                turns.append(Turn.parse(turn, self.caller.zone, masking=False))  # the reader has masked it
            except Refused as error:
                self.report.skip(f"{file.name}, a turn", error)
        facts = SessionFacts.parse(told)
        project = self.options.project or self._project(stretch.folder, stretch.remote_url)
        counts, batches = Counter[str](), list(db.batches(turns)) or [[]]
        for batch in batches:
            transcript = digest if batch is batches[-1] else ""
            taken = capture.take(
                self.caller,
                project,
                facts,
                batch,
                transcript=transcript,
                dry_run=self.options.dry_run,
                with_erased=self.options.with_erased,
            )
            if taken.session:
                use.note_from_work(self.caller, taken.session, facts.files_changed, taken.added)
                if (repository := self._repository(stretch.folder)).is_git:
                    self.repositories.add((taken.project, repository.root))
            counts.update(added=len(taken.added), known=taken.known, erased=taken.erased)
            self.report.add("turn", len(taken.added), taken.project)
        return counts

    def _project_of(self, folder: str, remote_url: str) -> str:
        if not folder:
            raise Refused("it does not say where it ran. Give --project.")
        return projects.for_folder(
            self.caller, folder, remote_url=remote_url, remember=not self.options.dry_run
        ).own_name

    def _report_problems(self, file: Path, stretch: Stretch) -> None:
        """Each cause once, since a newer format may have thousands of rows of one new type."""
        counts = Counter(why for _, why in stretch.problems)
        first_places = {why: place for place, why in reversed(stretch.problems)}
        for why, count in counts.items():
            more = f" and {count - 1} more" if count > 1 else ""
            self.report.skip(f"{file.name}, {first_places[why]}{more}", why)
