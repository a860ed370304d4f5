from contextlib import closing, contextmanager

import pytest

from tests.clients.agents import PROGRAMS
from tests.clients.machine import Machine
from tests.clients.model import ScriptedModel


@pytest.fixture(scope="session")
def new_machine(tmp_path_factory):
    if not PROGRAMS.exists():
        pytest.fail("The agents are not installed. `make test-clients` installs them and runs these tests.")

    @contextmanager
    def make():
        with ScriptedModel() as model, closing(Machine(tmp_path_factory.mktemp("machine"), model)) as machine:
            yield machine

    return make


@pytest.fixture
def machine(new_machine):
    with new_machine() as made:
        yield made
