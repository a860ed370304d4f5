"""Claude Code's auto memory, where `import --sessions` found it and nobody named it."""

from pathlib import Path

from brain.transfer import imports
from brain.transfer.items import Options, Report
from wakeiq.accounts.access import Caller
from wakeiq.config import config
from wakeiq.errors import Refused
from wakeiq.models import Member
from wakeiq_client.shared import Consent, auto_memory


def take(caller: Caller, folders: list[Path], options: Options, report: Report) -> None:
    """It becomes notes, which are not private as turns are. So with colleagues, the person has to ask for it."""
    report.source = "Claude Code memory"
    checkouts = Consent(str(config.data_dir), remembers=False).checkouts
    has_colleagues = Member.objects.filter(workspace_id=caller.workspace_id).exclude(id=caller.member_id).exists()
    for folder in folders:
        by_name = f"`wakeiq import {folder} --project NAME` brings it in."
        if not (subject := auto_memory.subject_of(folder)):
            report.on_notice(f"{folder} is left out, as the folder that it is about is gone. {by_name}")
        elif not (checkout := checkouts.at(subject)).allows:
            report.on_notice(f"{folder} is left out, as wakeiq.capture is false in {checkout.root}")
        elif has_colleagues:
            report.on_notice(f"{folder} is left out, as your colleagues would read it. {by_name}")
        else:
            try:
                imports.run(caller, folder, options, report)
            except (Refused, OSError) as error:
                report.skip(str(folder), error)
