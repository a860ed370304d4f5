"""An empty SQLite database with every migration applied. That takes seconds, so it is kept until one changes."""

import hashlib
import tempfile
from pathlib import Path

from filelock import FileLock

from tests.doors import Installation

ROOT = Path(__file__).parent.parent


def database(cache):
    sources = [ROOT / "uv.lock", *sorted(ROOT.glob("*/migrations/*.py"))]
    path = cache / f"{hashlib.sha256(b''.join(map(Path.read_bytes, sources))).hexdigest()[:16]}.sqlite3"
    with FileLock(cache / "lock"), tempfile.TemporaryDirectory(dir=cache) as folder:
        if not path.exists():
            wakeiq = Installation(folder)
            wakeiq.run("migrate", "--skip-checks")
            wakeiq.database.chmod(0o600)
            wakeiq.database.rename(path)
    return path
