"""The real settings, on a throwaway data folder."""

import atexit
import os
import shutil
import tempfile

for _name in list(os.environ):
    if _name.startswith(("WAKEIQ_", "OPENAI_", "LMSTUDIO_", "LLM_", "ACE_")) or _name in ("DATABASE_URL", "REDIS_URL"):
        del os.environ[_name]
os.environ.update(WAKEIQ_DATA_DIR=tempfile.mkdtemp(prefix="wakeiq-test-"), OPENBLAS_NUM_THREADS="1")
atexit.register(shutil.rmtree, os.environ["WAKEIQ_DATA_DIR"], ignore_errors=True)

from wakeiq.settings import *  # noqa: E402, F403
