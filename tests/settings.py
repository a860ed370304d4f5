"""The real settings, on a throwaway data folder. With TEST_POSTGRES=1, on a throwaway PostgreSQL."""

import atexit
import gc
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests.services import Postgres

for _name in list(os.environ):
    if _name.startswith(("WAKEIQ_", "OPENAI_", "LMSTUDIO_", "LLM_", "ACE_")) or _name in ("DATABASE_URL", "REDIS_URL"):
        del os.environ[_name]
# Or each process that a test starts would compile the project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
gc.set_threshold(100_000)  # at Python's 700, looking for garbage is a good part of the time
# No test cuts the power, and on a disk SQLite's commits take a third of the time.
_IN_MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() and shutil.disk_usage("/dev/shm").free > 2**30 else None
os.environ.update(WAKEIQ_DATA_DIR=tempfile.mkdtemp(prefix="wakeiq-test-", dir=_IN_MEMORY), OPENBLAS_NUM_THREADS="1")
atexit.register(shutil.rmtree, os.environ["WAKEIQ_DATA_DIR"], ignore_errors=True)
if os.environ.get("TEST_POSTGRES") and Postgres.programs():
    _postgres = Postgres().start()
    atexit.register(_postgres.remove)
    os.environ["DATABASE_URL"] = _postgres.new_database()

from wakeiq.settings import *  # noqa: E402, F403
