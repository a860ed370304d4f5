"""`wakeiq import --sessions` for a member whose agents use a server elsewhere."""

import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from wakeiq_client import adapters, transport
from wakeiq_client.capture import PIECE_BYTES
from wakeiq_client.connection import Connection, ServerError, profiles
from wakeiq_client.consent import Consent
from wakeiq_client.failures import permission
from wakeiq_client.repository import Repository, remote_path
from wakeiq_client.transcripts import auto_memory, files, past

_ABOUT_THIS_FILE = (403, 413, 422)


@dataclass(frozen=True)
class Choices:
    project: str = ""
    dry_run: bool = False
    capture_conversations: bool = False
    yes: bool = False
    no_errors: bool = False


def upload(connection: Connection, choices: Choices, remarks: past.Remarks) -> str:
    """Returns what to tell the person. Nothing is sent to another machine until they have seen the projects."""
    is_near = transport.is_loopback(connection.url)
    found = files.known_transcripts()
    if not (is_near or choices.capture_conversations):
        found = _of_consenting_agents(connection, found, remarks)
    consent = Consent(connection.folder, remembers=not choices.dry_run, errors_since=None if choices.no_errors else 0)
    if not choices.no_errors:
        remarks.notice(permission.NOTICE_OF_AN_IMPORT)
    for folder in auto_memory.known_folders():
        remarks.notice(f"{folder} is left out, as every member would read it. {connection.url}/settings/data takes it.")
    if choices.dry_run or not is_near:
        unremembered = Consent(connection.folder, remembers=False)
        counts = _count_by_project(found, unremembered, choices, remarks if choices.dry_run else past.SILENT)
        listed = "".join(f"\n  {name}: {count:,}" for name, count in sorted(counts.items())) or " none"
        plan = f"Past sessions to send to {connection.url}, by project:{listed}"
        if choices.dry_run:
            return plan
        print(plan)
        if counts and not choices.yes:
            _confirm()
    added = Counter[str]()
    for recording in past.recordings(found, consent, remarks, by_path=True):
        try:
            added += _send(connection, recording, consent, choices, remarks)
        except ServerError as error:
            if error.status not in _ABOUT_THIS_FILE:
                raise
            remarks.skip(recording.name, str(error))
    by_project = ", ".join(f"{count:,} in `{name}`" for name, count in sorted(added.items()))
    learned = "" if choices.no_errors else f" What they teach is at {connection.url}/playbooks."
    return f"Turns added at {connection.url}: {by_project or 'none'}.{learned}"


def _of_consenting_agents(connection: Connection, found: list[Path], remarks: past.Remarks) -> list[Path]:
    agreed: set[Path] = set()
    for name, profile in profiles(connection.folder).items():
        is_there = transport.server_of(profile.get("url", "")) == connection.url
        if name in adapters.BY_NAME and is_there and profile.get("conversations_since") is not None:
            agreed.update(files.of_agent(adapters.BY_NAME[name]))
    if not agreed:
        sys.exit(f"Your agents use {connection.url}. To send past conversations there, add --capture-conversations.")
    if left := len(found) - len(agreed):
        remarks.notice(f"Transcripts of your other agents are left out: {left:,}. --capture-conversations sends them.")
    return [file for file in found if file in agreed]


def _count_by_project(found: list[Path], consent: Consent, choices: Choices, remarks: past.Remarks) -> Counter[str]:
    sessions = set()
    for recording in past.recordings(found, consent, remarks, by_path=True):
        piece = next(past.pieces(recording, consent, remarks, PIECE_BYTES), None)
        if piece and (project := _project_of(piece, consent, choices)):
            sessions.add((project["project"], piece.stretch.session))
    return Counter(project for project, _ in sessions)


def _confirm() -> None:
    try:
        answer = input("They stay private to you there, but its operator can read them. Send them? [y/N] ")
    except EOFError:
        answer = ""
    if answer.strip().lower() not in ("y", "yes"):
        sys.exit("Nothing was sent. To leave a repository out, run `git config wakeiq.capture false` in it.")


def _send(
    connection: Connection, recording: past.Recording, consent: Consent, choices: Choices, remarks: past.Remarks
) -> Counter[str]:
    added = Counter[str]()
    for piece in past.pieces(recording, consent, remarks, PIECE_BYTES):
        if not (project := _project_of(piece, consent, choices)):
            remarks.skip(recording.name, "it does not say where it ran. Give --project.")
            break
        if piece.stretch.client in permission.declined_for(connection.folder):
            piece.stretch.attempts.drop_news()
        for arguments in piece.stretch.requests(piece.root):
            taken = connection.post("/sessions/capture", project | arguments)
            added[taken["project"]] += taken["added"]
    return added


def _project_of(piece: past.Piece, consent: Consent, choices: Choices) -> dict | None:
    """The arguments that name it."""
    if choices.project:
        return {"project": choices.project}
    if not piece.checkout:
        return None
    if not Path(piece.checkout.home).is_dir() and (remote := remote_path(piece.stretch.remote_url)):
        return {"project": remote}
    return Repository(piece.checkout.home, consent.cache_dir).identity()
