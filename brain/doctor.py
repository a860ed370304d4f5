"""The checks of `wakeiq doctor`. Each returns what it found, or raises with how to mend what is wrong."""

import os
import secrets
import shutil
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from django.utils import timezone
from pydantic import BaseModel

from brain.erasures import erase_sample
from brain.hooks.health import hooks
from brain.notes.operations.saves import save_context
from brain.recall.operations.search import search_context
from contexts import search
from contexts.models import Context
from wakeiq import llm
from wakeiq.config import config
from wakeiq.errors import Refused
from wakeiq.index import embedding
from wakeiq.jobs import schedule
from wakeiq.management.base import caller_named
from wakeiq.models import Project
from wakeiq.storage import db
from wakeiq.upkeep import backups, installation
from wakeiq_client.shared import Connection

_LEAST_FREE_MB = 200
_SAMPLE = 500
_OLDEST_BACKUP = timedelta(days=7)


def data_folder() -> str:
    free_mb = shutil.disk_usage(config.data_dir).free // 2**20
    if free_mb < _LEAST_FREE_MB:
        raise Refused(f"Only {free_mb} MB are free in {config.data_dir}. Make room, or move WAKEIQ_DATA_DIR.")
    if os.name == "posix" and config.data_dir.stat().st_mode & 0o077:
        raise Refused(f"Other users can open {config.data_dir}. Run: chmod 700 {config.data_dir}")
    return f"{config.data_dir}, {free_mb:,} MB free"


def database() -> str:
    installation.prepare()
    if db.IS_SQLITE and (verdict := db.rows("PRAGMA integrity_check(1)")[0][0]) != "ok":
        raise Refused(f"It is damaged ({verdict}). Run `wakeiq restore` on the newest file in {backups.FOLDER}.")
    return f"{'SQLite' if db.IS_SQLITE else 'PostgreSQL'}, {Context.objects.count():,} contexts"


def embedding_model() -> str:
    if model := embedding.load():
        return model.name
    if not embedding.ENABLED:
        return "turned off, so search goes by words"
    raise Refused(f"{embedding.notices()[0]} Check the network, or set WAKEIQ_EMBEDDING_MODEL to a folder.")


def saving_and_searching() -> str:
    caller, name = caller_named(None), f"wakeiq-doctor-{secrets.token_hex(4)}"
    saved = save_context(caller, project=name, content="The lighthouse keeper winds the clock.")
    try:
        if [card.id for card in search_context(caller, project=name, query="lighthouse").contexts] != [saved.id]:
            raise Refused("A saved context was not found. Please report this, with the server's log.")
    finally:
        erase_sample(caller, name)
    return "a test context was saved, found and erased"


def index() -> str:
    for context in Context.objects.order_by("-id")[:_SAMPLE]:
        if bytes(context.terms) != search.packed_terms(context):
            raise Refused(f"The words of {context.uid} do not match its text. Export, and import into a new folder.")
    return f"{Context.objects.filter(pending=True).count():,} contexts await the server"


def background_jobs() -> str:
    if ahead := schedule.dated_ahead().first():
        raise Refused(
            f"{ahead.name} last ran at {ahead.succeeded_at:%Y-%m-%d %H:%M} UTC, which is in the future. "
            "Check this machine's clock. If it is right now, the server runs the job again by itself."
        )
    for job, run in schedule.health():
        if run and run.is_failing:
            raise Refused(f"{job.name} failed: {run.error} It is tried again every few minutes.")
    return schedule.check_broker() if config.uses_redis else "none is failing"


def backup() -> str:
    if not (made := backups.existing()):
        return "none yet; the server makes one soon after the first save, and then one a day"
    if backups.is_dated_ahead(made[0]):
        raise Refused(f"{made[0].name} is dated in the future. Check this machine's clock, then run `wakeiq backup`.")
    age = timezone.now() - datetime.fromtimestamp(made[0].stat().st_mtime, UTC)
    if Project.objects.exists() and age > _OLDEST_BACKUP:
        raise Refused(f"The newest is {age.days} days old. Run `wakeiq backup`.")
    return made[0].name


def server() -> str:
    connection = Connection()
    if not connection.is_up():
        return f"not running at {connection.url}; `wakeiq serve` starts it"
    if connection.token:
        try:
            connection.post("/projects/resolve", {"project": "any"}, 10)
        except OSError as error:
            raise Refused(f"It refused a client's token ({error})") from None
    return f"running at {connection.url}"


def language_model() -> str:
    class Greeting(BaseModel):
        greeting: str

    if not llm.is_configured():
        return "none is configured, and none is needed"
    llm.ask("Say hello.", {}, Greeting)
    return f"{config.llm_provider} answers"


CHECKS: list[Callable[[], str]] = [
    data_folder,
    database,
    embedding_model,
    saving_and_searching,
    index,
    background_jobs,
    backup,
    server,
    hooks,
    language_model,
]
