"""What is being worked on in a repository."""

import os

from wakeiq_client.repository import Repository

_MOST_FILES = 100


def relative(repository: Repository, folder: str, paths: list[str]) -> list[str]:
    """Those of the paths that lie inside the repository, named from its root. `folder` is where they were named."""
    prefix = os.path.join(repository.root, "")
    whole = (os.path.realpath(os.path.join(folder, path)) for path in paths)
    inside = [path.removeprefix(prefix).replace(os.sep, "/") for path in whole if path.startswith(prefix)]
    return list(dict.fromkeys(inside))[:_MOST_FILES]


def changed_files(repository: Repository, patience: float) -> list[str]:
    """In the working tree, or on this branch since it left the default one. None if git takes too long."""
    if not repository.is_git:
        return []
    import subprocess

    from wakeiq_client import manifests
    from wakeiq_client.git_settings import git_environment

    base = manifests.default_branch(repository.root) or "HEAD"
    command = ["git", "--no-optional-locks", "diff", "--name-only", "--no-renames", "-z", "--merge-base", base, "--"]
    try:
        done = subprocess.run(
            command, cwd=repository.root, env=git_environment(), capture_output=True, timeout=patience
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    return done.stdout.decode(errors="replace").split("\0")[:-1][:_MOST_FILES]
