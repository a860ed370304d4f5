"""Run the `wakeiq` command in a fork of a process that has loaded the libraries, which is most of a start's time.

Nothing of WakeIQ is loaded ahead, so each fork reads its own settings as a new process would.
"""

import gc
import multiprocessing
import os
import sys
import time

_LIBRARIES = """
    a2wsgi axes celery.beat celery.app.task channels.auth channels.generic.websocket dj_database_url
    django.contrib.admin django.core.handlers.wsgi django.core.management django.db.backends.sqlite3.base
    django.db.migrations.loader django.forms django.template.defaulttags django.test filelock httpx2 markdown_it
    mcp.server.lowlevel numpy prometheus_client psycopg pydantic_settings pytest starlette.routing uvicorn uvloop yaml
"""
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([__name__, *_LIBRARIES.split()])


class Fork:
    """As much of `subprocess.Popen` as the tests use. Output is appended to the files at the given paths."""

    def __init__(self, arguments, environment, folder, stdout, stderr):
        self._process = _forks.Process(target=_main, args=(arguments, environment, folder, stdout, stderr))
        self._process.start()
        self.pid, self.kill, self.terminate = self._process.pid, self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout):
        self._process.join(timeout)
        if self.poll() is None:
            self.kill()
            raise TimeoutError(f"It was still running after {timeout} seconds.")
        return self.poll()


def _main(arguments, environment, folder, stdout, stderr):
    gc.freeze()  # or a collection would walk, and so copy, all that was loaded ahead
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    os.chdir(folder)
    for stream, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
    sys.argv = ["wakeiq", *arguments]
    from django.db import connections

    from wakeiq import cli

    try:
        cli.main()
    finally:
        connections.close_all()  # a fork ends without Python's tidying up, which would empty SQLite's log
