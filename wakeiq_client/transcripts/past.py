"""Reading past sessions whole, a piece at a time, as far as consent goes. A bad file loses only itself."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from wakeiq_client import local
from wakeiq_client.checkouts import Checkout
from wakeiq_client.consent import Consent
from wakeiq_client.transcripts import database, files, formats
from wakeiq_client.transcripts.reader import Reader
from wakeiq_client.transcripts.stretch import Stretch

_HEAD_BYTES = 1000


class Piece(NamedTuple):
    stretch: Stretch
    checkout: Checkout | None  # where the session began, if it says
    is_the_last: bool

    @property
    def root(self) -> str:
        return self.checkout.root if self.checkout else ""


class Remarks(NamedTuple):
    """Where to say what was not taken, each as its place and why, and what was left out on purpose."""

    skip: Callable[[str, str], object]
    notice: Callable[[str], object]


SILENT = Remarks(skip=lambda place, why: None, notice=lambda what: None)


class Recording(NamedTuple):
    """A transcript, or one of the sessions in a database."""

    file: Path
    name: str  # for messages
    version: str  # changes when there is more to read
    reader: Reader | None = None  # of a database. A transcript's is looked for when it is read.


def recordings(
    found: Iterable[Path], consent: Consent, remarks: Remarks, *, by_path: bool = False
) -> Iterator[Recording]:
    """Each can be read until the next is asked for. With `by_path`, messages give a file's whole path."""
    outranked = set()
    for file in found:
        name = str(file) if by_path else file.name
        with _reporting(name, remarks):
            if database.is_a_database(file):
                for listed, recording in _in_database(file, name, consent, remarks):
                    if listed.outranks_its_transcript:
                        outranked.add(listed.session)
                    yield recording
            elif file.stem not in outranked:
                yield Recording(file, name, f"{file.parent.name}/{file.name} {file.stat().st_size}")


def count_on_this_machine() -> int:
    consent = Consent(local.data_dir(), remembers=False)
    own = (file for file in files.known_transcripts() if not files.is_subagents(file))
    return sum(1 for _ in recordings(own, consent, SILENT))


def _in_database(
    file: Path, name: str, consent: Consent, remarks: Remarks
) -> Iterator[tuple[database.Listed, Recording]]:
    with database.opened(file) as opened:
        if not (reader_class := files.database_reader(opened)):
            remarks.skip(name, "its tables are not ones that WakeIQ knows")
            return
        for listed in reader_class.sessions(opened, file):
            reader = reader_class({"session": str(listed.session)}, consent).begin(opened, listed)
            version = f"{file.name} {listed.session} {listed.version}"
            yield listed, Recording(file, f"{name}, session {listed.session}", version, reader)


@contextmanager
def _reporting(name: str, remarks: Remarks) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remarks.skip(name, f"it cannot be read ({error.strerror})")
    except sqlite3.Error as error:
        remarks.skip(name, f"it cannot be read ({error})")
    except (LookupError, TypeError, AttributeError):
        remarks.skip(name, "its shape is not one that WakeIQ knows")


def pieces(recording: Recording, consent: Consent, remarks: Remarks, piece_bytes: int) -> Iterator[Piece]:
    with _reporting(recording.name, remarks):
        if reader := recording.reader or _reader_of(recording, consent, remarks):
            yield from _read(recording, reader, consent, remarks, piece_bytes)


def _reader_of(recording: Recording, consent: Consent, remarks: Remarks) -> Reader | None:
    if reader_class := formats.reader_for(str(recording.file)):
        return reader_class(consent=consent)
    with recording.file.open("rb") as file:
        head = file.read(_HEAD_BYTES).strip()
    if formats.is_compressed(recording.file):
        remarks.skip(recording.name, "it is compressed. Unpack it with `zstd -d`, and import again.")
    elif head.startswith(b"{"):
        remarks.notice(f"{recording.name} holds no conversation in a form that WakeIQ knows")
    elif head:
        remarks.skip(recording.name, "it is damaged, or in no format that WakeIQ knows")
    return None


def _read(
    recording: Recording, reader: Reader, consent: Consent, remarks: Remarks, piece_bytes: int
) -> Iterator[Piece]:
    name, has_ended, has_given = recording.name, False, False
    while not has_ended:
        has_ended = reader.read(str(recording.file), piece_bytes)
        stretch = reader.stretch
        _report_problems(name, reader, remarks)
        if stretch.session and (stretch.has_news or not stretch.refused_by):
            has_given |= stretch.has_news
            checkout = (
                consent.checkouts.at(stretch.folder, stretch.remote_url, stretch.branch) if stretch.folder else None
            )
            yield Piece(stretch, checkout, has_ended and not stretch.refused_by)
        if stretch.refused_by:
            what = f"The rest of {name}" if has_given else name
            remarks.notice(f"{what} is left out, as wakeiq.capture is false in {stretch.refused_by}")
            return
        reader = reader.going_on()


def _report_problems(name: str, reader: Reader, remarks: Remarks) -> None:
    """Each cause once, since a newer format may have thousands of rows of one new type."""
    problems = reader.stretch.problems
    first_places = {why: place for place, why in reversed(problems)}
    for why, count in Counter(why for _, why in problems).items():
        more = f" and {count - 1} more" if count > 1 else ""
        remarks.skip(f"{name}, {first_places[why]}{more}", why)
    if reader.has_open_row:
        remarks.skip(f"{name}, line {reader.line + 1}", "it is cut short, or still being written")
