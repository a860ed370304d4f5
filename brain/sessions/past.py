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
from wakeiq.config import config
from wakeiq.errors import Refused
from wakeiq.storage import db
from wakeiq_client.shared import Consent, past_transcripts, permission

_PIECE_BYTES = 8 * 2**20


def take(caller: Caller, files: Iterable[Path], options: Options, report: Report, *, by_path: bool = False) -> None:
    """With `by_path`, messages give a file's whole path."""
    report.source = "Transcripts"
    importer = _Importer(caller, options, report)
    for recording in past_transcripts.recordings(files, importer.consent, importer.remarks, by_path=by_path):
        try:
            importer.take(recording)
        except (Refused, OSError) as error:
            if getattr(error, "status", 0) >= 500:  # the database, not this file
                raise
            report.skip(recording.name, error)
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
        self.remarks = past_transcripts.Remarks(report.skip, report.on_notice)
        self._project = cache(self._project_of)
        # An upload's folders are those of another machine.
        self.consent = Consent(str(config.data_dir), remembers=options.by_operator and not options.dry_run)
        self.consent.errors_since = None if options.no_errors else 0
        self._without_errors = permission.declined_for(str(config.data_dir)) if options.by_operator else []

    def take(self, recording: past_transcripts.Recording) -> None:
        # A file that was read without its failed commands is read again with them.
        kept = "" if self.options.no_errors else f"errors but {self._without_errors} "
        digest = saves.fingerprint(f"{kept}{self.options.project} {recording.version}")
        if digest in self._imported and not self.options.with_erased:
            self.report.known += 1
        else:
            self._read(recording, digest)

    def _read(self, recording: past_transcripts.Recording, digest: str) -> None:
        turns, session = Counter[str](), ""
        for piece in past_transcripts.pieces(recording, self.consent, self.remarks, _PIECE_BYTES):
            turns += self._store(recording, piece, digest if piece.is_the_last else "")
            session = piece.stretch.session
        if turns["added"]:
            if session not in self._grown:
                self.report.added["session"] += 1
            self._grown.add(session)
        elif turns["known"]:
            self.report.known += 1
        elif turns["erased"]:  # not as `erased`, which --with-erased would bring back
            self.report.deleted_here += 1

    def _store(self, recording: past_transcripts.Recording, piece: past_transcripts.Piece, digest: str) -> Counter[str]:
        """Returns how many of its turns were added, known and erased."""
        keeps_errors = not self.options.no_errors and piece.stretch.client not in self._without_errors
        if not keeps_errors:
            piece.stretch.attempts.drop_news()
        told = piece.stretch.arguments(piece.root)
        turns = []
        for turn in told.pop("turns"):
            try:
                turns.append(Turn.parse(turn, self.caller.zone, masking=False))  # the reader has masked it
            except Refused as error:
                self.report.skip(f"{recording.name}, a turn", error)
        facts = SessionFacts.parse(told)
        home = piece.checkout.home if piece.checkout else ""
        project = self.options.project or self._project(home, piece.stretch.remote_url)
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
            if taken.session and keeps_errors:
                self._note_learning(taken.project)
            if taken.session:
                use.note_from_work(self.caller, taken.session, facts.files_changed, taken.added)
                if home and Path(home, ".git").exists():
                    self.repositories.add((taken.project, home))
            counts.update(added=len(taken.added), known=taken.known, erased=taken.erased)
            self.report.add("turn", len(taken.added), taken.project)
        return counts

    def _note_learning(self, project: str) -> None:
        if not self.report.learned_in:
            self.report.on_notice(permission.NOTICE_OF_AN_IMPORT)
            if self.options.by_operator:
                permission.begin(str(config.data_dir))
        self.report.learned_in.add(project)

    def _project_of(self, folder: str, remote_url: str) -> str:
        if not folder:
            raise Refused("it does not say where it ran. Give --project.")
        return projects.for_folder(
            self.caller, folder, remote_url=remote_url, remember=not self.options.dry_run
        ).own_name
