"""All that the server may use of the client. `make lint` refuses any other way in."""

from wakeiq_client import (
    PROTOCOL,
    adapters,
    agent_status,
    elsewhere,
    fates,
    local,
    processes,
    sketches,
    suite_runs,
    written,
)
from wakeiq_client.agent_status import AgentStatus, HookStatus
from wakeiq_client.branches import SHARED_BRANCHES, worked_on
from wakeiq_client.commands import commands
from wakeiq_client.connection import Connection, ServerError, ready_for_a_command
from wakeiq_client.consent import Consent
from wakeiq_client.failures import attempts, causes, guards, permission, steps
from wakeiq_client.git_output import git
from wakeiq_client.git_settings import git_environment
from wakeiq_client.history import plain_subject
from wakeiq_client.limits import NAME_CHARS, REPLY_CHARS
from wakeiq_client.manifests import default_branch
from wakeiq_client.masking import MASK, is_labelled_secret, mask
from wakeiq_client.member import acting, rule_file
from wakeiq_client.member import lessons as lessons_command
from wakeiq_client.member import review as review_command
from wakeiq_client.member import rules as rules_command
from wakeiq_client.member import sessions as sessions_command
from wakeiq_client.private import without_private
from wakeiq_client.repository import Repository, remote_path
from wakeiq_client.suite_runs import COLOURS, SuiteRun
from wakeiq_client.transcripts import auto_memory, claude_mem, upload
from wakeiq_client.transcripts import past as past_transcripts
from wakeiq_client.transcripts.files import known_transcripts, transcripts_at
from wakeiq_client.wording import clip, counted, one_line, printable
from wakeiq_client.wrappers import defused, defused_json

__all__ = [
    "COLOURS",
    "MASK",
    "NAME_CHARS",
    "PROTOCOL",
    "REPLY_CHARS",
    "SHARED_BRANCHES",
    "AgentStatus",
    "Connection",
    "Consent",
    "HookStatus",
    "Repository",
    "ServerError",
    "SuiteRun",
    "acting",
    "adapters",
    "agent_status",
    "attempts",
    "auto_memory",
    "causes",
    "claude_mem",
    "clip",
    "commands",
    "counted",
    "default_branch",
    "defused",
    "defused_json",
    "elsewhere",
    "fates",
    "git",
    "git_environment",
    "guards",
    "is_labelled_secret",
    "known_transcripts",
    "lessons_command",
    "local",
    "mask",
    "one_line",
    "past_transcripts",
    "permission",
    "plain_subject",
    "printable",
    "processes",
    "ready_for_a_command",
    "remote_path",
    "review_command",
    "rule_file",
    "rules_command",
    "sessions_command",
    "sketches",
    "steps",
    "suite_runs",
    "transcripts_at",
    "upload",
    "without_private",
    "worked_on",
    "written",
]
