import pytest

from tests.doors import missing
from tests.services import Postgres


@pytest.fixture(scope="session")
def postgres():
    server = Postgres().start() if Postgres.programs() else missing("PostgreSQL is not installed")
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgresql"])
def anywhere(request, install):
    """An installation on each kind of database."""
    if request.param == "sqlite":
        return install()
    wakeiq = install(DATABASE_URL=request.getfixturevalue("postgres").new_database())
    wakeiq.environment["PATH"] = f"{Postgres.programs()}:{wakeiq.environment['PATH']}"
    return wakeiq
