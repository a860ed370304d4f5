"""Throwaway PostgreSQL and Redis servers, from the programs on this machine."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psycopg

from tests.doors import Installation, eventually, unused_port


class Postgres:
    _numbers = itertools.count()

    @staticmethod
    def programs():
        found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
        return next((Path(path).resolve().parent for path in found if path), None)

    def __init__(self):
        self.folder, self.port = tempfile.mkdtemp(prefix="wakeiq-postgres-"), unused_port()
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "--username=tests", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")

    def _run(self, program, *arguments):
        command = [self.programs() / program, "-D", self.folder, *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        # -F: no test cuts the power, so none needs to wait for the disk.
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -N 200 -F"
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", options)
        return self

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def remove(self):
        with suppress(subprocess.CalledProcessError):
            self.stop()
        shutil.rmtree(self.folder)

    def new_database(self, template="template0"):
        server, name = f"postgres://tests@127.0.0.1:{self.port}", f"wakeiq_{next(self._numbers)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return f"{server}/{name}"

    def migrated_database(self):
        with psycopg.connect(address := self.new_database(self._migrated_template)) as connection:
            # Installations are told apart by when they were first migrated.
            connection.execute("UPDATE django_migrations SET applied = now()")
        return address

    @cached_property
    def _migrated_template(self):
        address = self.new_database()
        with tempfile.TemporaryDirectory() as folder:
            Installation(folder, DATABASE_URL=address).run("token", "list")
        return address.rpartition("/")[2]


class Redis:
    def __init__(self):
        self.port = unused_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._listening = ["--port", str(self.port)]

    def start(self):
        command = ["redis-server", *self._listening, "--bind", "127.0.0.1", "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
        eventually(self._listens)
        return self

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self._process.kill()
        self._process.wait()


class TlsRedis(Redis):
    """With a certificate for `localhost` that it signed itself."""

    def __init__(self, folder):
        super().__init__()
        self.url = f"rediss://localhost:{self.port}/0"
        self.certificate, key = folder / "redis.crt", folder / "redis.key"
        request = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
        files = ["-keyout", key, "-out", self.certificate]
        subprocess.run(["openssl", *request, *names, *files], check=True, capture_output=True)
        self._listening = ["--port", "0", "--tls-port", str(self.port), "--tls-auth-clients", "no"]
        self._listening += ["--tls-cert-file", self.certificate, "--tls-key-file", key]
