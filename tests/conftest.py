"""One real server runs inside the test process. Each test gets a workspace of its own on it.

It embeds and pairs contexts only when a test calls `agent.indexed()`, so no result depends on how soon a job runs.
Servers in their own processes, from `install`, do that by themselves.
"""

import copy
import gc
import itertools
import os
import shutil
import socket
import threading
from dataclasses import replace

import pytest
import uvicorn
from django.test import Client
from hypothesis import HealthCheck, settings

from brain import indexing
from contexts.models import Context
from tests import migrated
from tests.doors import Agent, Installation, eventually, missing
from tests.receivers import LlmServer, Receiver
from tests.services import Postgres
from wakeiq.accounts import sign_in_links
from wakeiq.accounts.access import caller_for_user
from wakeiq.config import config
from wakeiq.index import embedding
from wakeiq.jobs.schedule import all_jobs
from wakeiq.models import Workspace
from wakeiq.team import members, tokens
from wakeiq.upkeep import installation

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
_numbers = itertools.count()


# The first uses no database, and what Chromium adds to the tests of a page is the same on any.
collect_ignore = ["test_growth.py", "browser"] if os.environ.get("TEST_POSTGRES") else []


def pytest_collection_modifyitems(items):
    if os.environ.get("TEST_POSTGRES"):
        # Those with their own processes bring their own database, and run in the other pass.
        on_the_server = [item for item in items if "port" in item.fixturenames and "install" not in item.fixturenames]
        items[:] = [item for item in on_the_server if item.path.parent.name != "browser"]


@pytest.fixture(scope="session")
def migrated_database(pytestconfig):
    return migrated.database(pytestconfig.cache.mkdir("migrated"))


@pytest.fixture(scope="session")
def port(django_db_blocker, migrated_database):
    if os.environ.get("TEST_POSTGRES") and not config.database_url:
        missing("PostgreSQL is not installed")
    django_db_blocker.unblock()
    if not config.database_url:
        shutil.copy(migrated_database, config.data_dir / "wakeiq.sqlite3")
    installation.prepare()
    embedding.load()
    from wakeiq.asgi import application

    listener = socket.create_server(("127.0.0.1", 0))
    jobs = all_jobs()
    jobs["index_contexts"] = replace(jobs["index_contexts"], function=lambda: None)
    Agent.indexers[listener.getsockname()[1]] = indexing.work_through_pending
    indexing.work_through_pending()  # its first run looks at every context
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(uvicorn.Config(application, log_config=None, timeout_graceful_shutdown=2))
    gc.freeze()  # as `wakeiq serve` does: full collections need not walk the loaded code
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    eventually(lambda: server.started)
    yield listener.getsockname()[1]
    server.should_exit = True
    thread.join()


class Team:
    """A workspace with its owner."""

    def __init__(self, port):
        number = next(_numbers)
        self.port = port
        self.member = members.create_workspace(f"team-{number}", f"owner-{number}")
        self.set(time_zone="UTC")
        self.agent = self.token("agent")

    @property
    def caller(self):
        return caller_for_user(self.member.user)

    def set(self, **values):
        Workspace.objects.filter(id=self.member.workspace_id).update(**values)

    def token(self, name, **reach):
        return Agent(self.port, tokens.create_token(self.caller, tokens.NewToken(name=name, **reach)))

    def add_member(self, name=None, role="editor"):
        """The same workspace as another of its members has it."""
        colleague = copy.copy(self)
        colleague.member = members.add(self.member.workspace, name or f"member-{next(_numbers)}", role)
        colleague.agent = colleague.token("agent")
        return colleague

    def signed_in(self):
        client = Client()
        client.get(sign_in_links.create(self.member.user))
        return client


@pytest.fixture
def new_team(port):
    yield lambda: Team(port)
    Context.objects.filter(pending=True).update(pending=False)  # or the next test would wait for them


@pytest.fixture
def team(new_team):
    return new_team()


@pytest.fixture
def agent(team):
    return team.agent


@pytest.fixture
def person(team):
    return team.signed_in()


@pytest.fixture
def needs_model(port):
    if not embedding.current():
        missing(embedding.notices()[0])


@pytest.fixture
def receiver():
    """Not started yet."""
    made = Receiver()
    yield made
    made.stop()


@pytest.fixture
def llm(monkeypatch):
    server = LlmServer().start()
    for name, value in {"llm_provider": "lmstudio", "lmstudio_base_url": server.address, "llm_timeout": 0.5}.items():
        monkeypatch.setattr(config, name, value)
    yield server
    server.stop()


@pytest.fixture(scope="session")
def postgres():
    server = Postgres().start() if Postgres.programs() else missing("PostgreSQL is not installed")
    yield server
    server.remove()


@pytest.fixture(scope="session")
def first_database(tmp_path_factory, migrated_database):
    """As the first command leaves it, with a workspace and its owner."""
    wakeiq = Installation(tmp_path_factory.mktemp("template"))
    wakeiq.begin_with(migrated_database)
    wakeiq.run("token", "list")
    return wakeiq.database


@pytest.fixture
def install(tmp_path, first_database):
    """Makes installations that run in their own processes, with no embedding model unless one is named.

    Each starts with an empty, migrated SQLite database, unless `first_run` is set or its data is elsewhere.
    """
    made = []

    def make(first_run=False, **environment):
        wakeiq = Installation(tmp_path / f"install-{len(made)}", **{"WAKEIQ_EMBEDDING_MODEL": "none"} | environment)
        if not first_run and environment.keys().isdisjoint({"DATABASE_URL", "WAKEIQ_DATA_DIR", "TZ"}):
            wakeiq.begin_with(first_database)
        made.append(wakeiq)
        return wakeiq

    yield make
    for one in made:
        one.stop(kill=True)
