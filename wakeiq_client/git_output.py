"""Ask git about a repository's history."""

import subprocess

from wakeiq_client.git_settings import git_environment


def git(root: str, *arguments: str, given: str = "") -> bytes:
    command = ["git", "-C", root, *arguments]
    environment = git_environment() | {"GIT_NO_LAZY_FETCH": "1"}  # a partial clone must not download its history
    return subprocess.run(command, input=given.encode(), capture_output=True, env=environment, check=True).stdout


def fields(output: bytes) -> list[str]:
    """Of what was printed with -z."""
    return [field for field in output.decode(errors="replace").split("\0") if field.strip()]
