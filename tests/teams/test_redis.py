"""A Redis behind TLS, and one that other programs use too."""

import shutil
import subprocess
import sys

import pytest
from redis import Redis as Client

from tests.doors import missing
from tests.services import Redis, TlsRedis

# Neither client opens the database, whose address only turns Redis on.
USES_BOTH_CLIENTS = """
import asyncio, django
django.setup()
from channels.layers import get_channel_layer
from wakeiq.jobs import schedule

def send_a_job():
    schedule.run_job.apply_async(["tidy_up"])

def tell_the_pages():
    asyncio.run(get_channel_layer().group_send("workspace.1", {"type": "changed"}))

for send in (send_a_job, tell_the_pages):
    try:
        print(send() or "sent")
    except Exception as error:
        print(error)
"""


def started(redis):
    return redis.start() if shutil.which("redis-server") else missing("Redis is not installed")


@pytest.fixture
def outcomes(install):
    """How it went for the jobs' client, and for that of the live pages."""

    def run(url, **more):
        wakeiq = install(DATABASE_URL="postgres://127.0.0.1/unused", REDIS_URL=url, **more)
        environment = wakeiq.environment | {"DJANGO_SETTINGS_MODULE": "wakeiq.settings"}
        command = [sys.executable, "-c", USES_BOTH_CLIENTS]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout.splitlines()

    return run


@pytest.fixture
def tls(tmp_path):
    server = started(TlsRedis(tmp_path))
    yield server
    server.stop()


@pytest.fixture
def redis():
    server = started(Redis())
    yield server
    server.stop()


def test_a_certificate_that_nobody_vouches_for_is_refused(tls, outcomes):
    assert ["CERTIFICATE_VERIFY_FAILED" in outcome for outcome in outcomes(tls.url)] == [True, True]


def test_a_certificate_for_another_name_is_refused(tls, outcomes):
    url = f"rediss://127.0.0.1:{tls.port}/0?ssl_ca_certs={tls.certificate}"
    assert ["mismatch" in outcome for outcome in outcomes(url)] == [True, True]


def test_a_certificate_is_taken_from_an_authority_of_the_system_or_of_the_address(tls, outcomes):
    assert outcomes(tls.url, SSL_CERT_FILE=str(tls.certificate)) == ["sent", "sent"]
    assert outcomes(f"{tls.url}?ssl_ca_certs={tls.certificate}") == ["sent", "sent"]


def test_the_address_can_turn_the_check_off(tls, outcomes):
    assert outcomes(f"{tls.url}?ssl_cert_reqs=none") == ["sent", "sent"]


def test_jobs_stay_apart_from_those_of_another_celery_program(redis, outcomes):
    theirs = f"redis://127.0.0.1:{redis.port}/1"
    assert outcomes(redis.url, CELERY_BROKER_URL=theirs) == ["sent", "sent"]
    with Client.from_url(redis.url) as ours, Client.from_url(theirs) as others:
        assert ours.llen("wakeiq:wakeiq") == 1
        assert [key for key in ours.scan_iter() if not key.startswith(b"wakeiq:")] == others.keys() == []
