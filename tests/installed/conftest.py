"""WakeIQ as people get it: built, and installed outside the checkout. `make test-installed` runs these."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.doors import commit

ROOT = Path(__file__).parents[2]
UV = os.environ.get("UV") or shutil.which("uv") or ROOT / ".tools/bin/uv"


@pytest.fixture(scope="session")
def uv(tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")

    def run(*arguments):
        done = subprocess.run([UV, *arguments], cwd=elsewhere, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A repository of the checkout as it is now, with what is not committed yet."""
    folder = tmp_path_factory.mktemp("source")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", ":!tests", ":!benchmarks"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return commit(folder, "WakeIQ", {})
