"""`wakeiq observe`: record values from a pipe, or the versions in a repository's files."""

import argparse
import os
import sys

from wakeiq_client import commands, manifests
from wakeiq_client.connection import Connection, for_a_command
from wakeiq_client.masking import mask
from wakeiq_client.output import while_it_is_read
from wakeiq_client.repository import Repository

# A tool's summary comes last, and this much fits the server's limit in any script.
_LAST_CHARS = 250_000


def observe(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "wakeiq observe", description="Record observations, as in: pytest | wakeiq observe"
    )
    parser.add_argument("--project", help="default: this repository's")
    parser.add_argument("--manifests", action="store_true", help="record the versions in lock and version files")
    parser.add_argument("--command", default="", help='what printed the text, such as "node --version"')
    options = parser.parse_args(arguments)
    if not options.manifests and sys.stdin.isatty():
        parser.error("pipe some output in, or give --manifests")
    connection = for_a_command()
    repository = Repository(".", cache_dir=connection.folder)
    text = "" if options.manifests else _pass_through()
    project = options.project or connection.post("/projects/resolve", repository.identity())["project"]
    if options.manifests:
        lines = _record_versions(connection, project, manifests.versions(repository))
    else:
        lines = _record_output(connection, project, text, commands.reportable(options.command, ".") or options.command)
    print(f"wakeiq, project {project}:", *lines, sep="\n  ", file=sys.stderr)


def _record_versions(connection: Connection, project: str, versions: dict[str, str]) -> list[str]:
    rows = [
        {"entity": name, "observation_type": "state", "value": version, "source": "manifest"}
        for name, version in versions.items()
    ]
    batch = {"project": project, "observations": rows, "skip_misfits": True}
    result = connection.post("/observations", batch) if rows else {}
    summary = f"{len(rows)} exact versions on the default branch; {result.get('recorded', 0)} are new."
    return [summary, *result.get("notes", ())]


def _record_output(connection: Connection, project: str, text: str, command: str) -> list[str]:
    arguments = {"project": project, "text": mask(text)[0], "source": "command", "command": mask(command)[0]}
    result = connection.post("/observations/extract", arguments) if text.strip() else {}
    lines = [f"{one['entity']}: {one['value']} {one['unit']}".strip() for one in result.get("observations", ())]
    return [*lines, *result.get("notes", ())] or [
        "nothing recognised, beyond versions that the repository's files settle"
    ]


def _pass_through() -> str:
    """The output still reaches the terminal, or the next command in the pipe."""
    kept = b""
    while chunk := os.read(0, 2**16):
        with while_it_is_read(sys.stdout):
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
        kept = (kept + chunk)[-_LAST_CHARS:]
    return kept.decode(errors="replace")
