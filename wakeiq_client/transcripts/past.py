"""Reading a past transcript whole, a piece at a time, as far as consent goes."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from wakeiq_client.checkouts import Checkout
from wakeiq_client.consent import Consent
from wakeiq_client.transcripts import formats
from wakeiq_client.transcripts.reader import Reader
from wakeiq_client.transcripts.stretch import Stretch


class Piece(NamedTuple):
    stretch: Stretch
    checkout: Checkout | None  # where the session began, if it says
    completes_the_file: bool

    @property
    def root(self) -> str:
        return self.checkout.root if self.checkout else ""


class Remarks(NamedTuple):
    """Where to say what was not taken, each as its place and why, and what was left out on purpose."""

    skip: Callable[[str, str], object]
    notice: Callable[[str], object]


def pieces(file: Path, consent: Consent, remarks: Remarks, piece_bytes: int) -> Iterator[Piece]:
    if formats.is_compressed(file):
        remarks.skip(file.name, "it is compressed. Unpack it with `zstd -d`, and import again.")
    elif reader_class := formats.reader_for(str(file)):
        yield from _read(file, reader_class(consent=consent), consent, remarks, piece_bytes)
    elif file.stat().st_size:
        remarks.notice(f"{file.name} holds no conversation")


def _read(file: Path, reader: Reader, consent: Consent, remarks: Remarks, piece_bytes: int) -> Iterator[Piece]:
    has_ended = has_given = False
    while not has_ended:
        has_ended = reader.read(str(file), piece_bytes)
        stretch = reader.stretch
        _report_problems(file, reader, remarks)
        if stretch.session and (stretch.has_news or not stretch.refused_by):
            has_given |= stretch.has_news
            checkout = (
                consent.checkouts.at(stretch.folder, stretch.remote_url, stretch.branch) if stretch.folder else None
            )
            yield Piece(stretch, checkout, has_ended and not stretch.refused_by)
        if stretch.refused_by:
            what = f"The rest of {file.name}" if has_given else file.name
            remarks.notice(f"{what} is left out, as wakeiq.capture is false in {stretch.refused_by}")
            return
        reader = reader.going_on()


def _report_problems(file: Path, reader: Reader, remarks: Remarks) -> None:
    """Each cause once, since a newer format may have thousands of rows of one new type."""
    problems = reader.stretch.problems
    first_places = {why: place for place, why in reversed(problems)}
    for why, count in Counter(why for _, why in problems).items():
        more = f" and {count - 1} more" if count > 1 else ""
        remarks.skip(f"{file.name}, {first_places[why]}{more}", why)
    if reader.has_open_row:
        remarks.skip(f"{file.name}, line {reader.line + 1}", "it is cut short, or still being written")
