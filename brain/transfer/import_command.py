import sys
from argparse import RawDescriptionHelpFormatter
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from brain.lessons import after_import
from brain.transfer import imports, memory_folders
from brain.transfer.items import Options, Report
from wakeiq.errors import Refused
from wakeiq.management import base
from wakeiq_client.shared import (
    Connection,
    auto_memory,
    claude_mem,
    elsewhere,
    known_transcripts,
    past_transcripts,
    upload,
)


class Command(base.Command):
    help = """Bring in a file or folder, with its dates. Running it again adds only what is new. It recognises:

  a git repository      its decision records, changelogs, rule files and commit log
  Markdown              notes, decision records, changelogs, Claude Code's memory, AGENTS.md, CLAUDE.md, .mdc
  other memory tools    claude-mem, mem0, mcp-memory-service, the MCP memory server, Wake Intelligence
  playbooks             ACE's JSON and text forms, ace-framework, or a .txt of one rule a line
  CSV                   observations, with a time column
  transcripts           of Claude Code, Codex, Gemini CLI, Copilot CLI, OpenCode or Cursor
  WakeIQ's own export"""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.formatter_class = RawDescriptionHelpFormatter
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("path", type=Path, nargs="?")
        what.add_argument("--sessions", action="store_true", help="find the agents' past sessions and memory")
        parser.add_argument("--project", default="", help="default: what the source says, else its own name")
        parser.add_argument("--dry-run", action="store_true", help="report, and store nothing")
        parser.add_argument("--date-order", choices=["dmy", "mdy"], help="for dates such as 03/04/2026")
        parser.add_argument("--decimal", choices=[".", ","], help="for numbers such as 1,234")
        parser.add_argument("--with-erased", action="store_true", help="also bring back what was erased here")
        parser.add_argument("--no-errors", action="store_true", help="leave out the failed commands of sessions")
        sending = parser.add_argument_group("with --sessions, where your agents use a server on another machine")
        sending.add_argument("--capture-conversations", action="store_true", help="agree to send conversations there")
        sending.add_argument("--yes", action="store_true", help="do not ask after listing the projects")
        base.add_user_option(parser)

    def handle(self, path: Path | None, user: str | None, **given: Any) -> None:
        transcripts = [] if path else known_transcripts()
        memories = [] if path else auto_memory.known_folders()
        report = Report(
            on_skip=lambda why: print(f"Not taken: {why}", file=sys.stderr),
            on_notice=lambda what: print(f"Note: {what}", file=sys.stderr),
        )
        if not path and (database := claude_mem.default_file()).exists():
            report.on_notice(f"claude-mem's database is left out. `wakeiq import {database}` brings it in.")
        if not (path or transcripts or memories):
            agents = "Claude Code, Codex, Gemini CLI, Copilot CLI, OpenCode or Cursor"
            self.stdout.write(f"This machine has no transcripts of {agents}.")
            return
        if not user and (server := elsewhere.server()):
            if not path:
                self._upload(server, given, report)
                return
            report.on_notice(f"your agents use {server.url}, and will not see this. Its /settings/data takes files.")
        caller = base.caller_named(user)
        chosen = {name: given[name] for name in ("project", "dry_run", "date_order", "decimal", "with_erased")}
        options = Options(caller.zone, by_operator=True, no_errors=given["no_errors"], **chosen)
        try:
            with base.progress("Importing") as report.on_progress:
                if path:
                    imports.run(caller, path, options, report)
                else:
                    imports.run_transcripts(caller, transcripts, options, report)
        except KeyboardInterrupt:
            raise CommandError(
                f"Stopped. {report.summary(options.dry_run)} Run it again to finish.", returncode=130
            ) from None
        except Refused as error:
            raise Refused(
                f"{error} So far, {report.summary(options.dry_run)}" if report.added.total() else error
            ) from None
        if memories:
            of_memories = Report(report.on_skip, report.on_notice)
            memory_folders.take(caller, memories, options, of_memories)
            self.stdout.write(of_memories.summary(options.dry_run))
        if report.has_failed:
            raise Refused(report.summary(options.dry_run))
        self.stdout.write(report.summary(options.dry_run))
        if report.learned_in:
            self.stdout.write("\n".join(map(base.printable, after_import.lines(caller, report.learned_in))))

    def _upload(self, server: Connection, given: dict[str, Any], report: Report) -> None:
        if given["with_erased"]:
            raise Refused(f"Your agents use {server.url}. Only its operator can bring back what was erased there.")
        server.ensure_token()
        choices = upload.Choices(**{field.name: given[field.name] for field in fields(upload.Choices)})
        self.stdout.write(upload.upload(server, choices, past_transcripts.Remarks(report.skip, report.on_notice)))
