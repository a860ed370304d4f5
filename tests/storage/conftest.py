import pytest

from tests.services import Postgres


@pytest.fixture(params=["sqlite", "postgresql"])
def anywhere(request, install):
    """An installation on each kind of database."""
    if request.param == "sqlite":
        return install()
    wakeiq = install(DATABASE_URL=request.getfixturevalue("postgres").migrated_database())
    wakeiq.environment["PATH"] = f"{Postgres.programs()}:{wakeiq.environment['PATH']}"
    return wakeiq
