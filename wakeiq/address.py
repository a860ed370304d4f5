"""Where the local server listens. `serve` writes it down, for commands that run beside it."""

import json
from pathlib import Path

DEFAULT_PORT = 8765


def record(data_dir: Path, url: str, pid: int) -> None:
    (data_dir / "server.json").write_text(json.dumps({"url": url, "pid": pid}))


def last_url(data_dir: Path) -> str:
    try:
        return json.loads((data_dir / "server.json").read_text())["url"]
    except (OSError, ValueError):
        return f"http://127.0.0.1:{DEFAULT_PORT}"
