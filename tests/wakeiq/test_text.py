from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wakeiq.api.replies import Layout
from wakeiq.text.dates import named_periods
from wakeiq.text.diffs import word_diff
from wakeiq.text.masking import mask
from wakeiq.text.passages import PASSAGE_CHARS, passages

WEDNESDAY = datetime(2026, 4, 15, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("query", "first", "after"),
    [
        ("what broke yesterday", "2026-04-14", "2026-04-15"),
        ("deploys last week", "2026-04-06", "2026-04-13"),
        ("in the past 3 days", "2026-04-12", "2026-04-16"),
        ("two months ago", "2026-02-01", "2026-03-01"),
        ("last Friday", "2026-04-10", "2026-04-11"),
        ("in March", "2026-03-01", "2026-04-01"),
        ("on 9th of March, 2024", "2024-03-09", "2024-03-10"),
        ("Dec 24 2025", "2025-12-24", "2025-12-25"),
        ("2025-07-01 outage", "2025-07-01", "2025-07-02"),
        ("since December 20", "2025-12-20", "2026-04-16"),
        ("what did we do since Monday", "2026-04-13", "2026-04-16"),
        ("flaky before last week", "2016-04-08", "2026-04-06"),
        ("the day before 2025-07-01", "2025-07-01", "2025-07-02"),
        ("during 2023", "2023-01-01", "2024-01-01"),
    ],
)
def test_dates_in_a_query(query, first, after):
    start, end = named_periods(query, WEDNESDAY)[0][0]
    assert (f"{start:%F}", f"{end:%F}") == (first, after)


@pytest.mark.parametrize("query", ["We may retry", "port 8080", "port 2049", "30 February", "a week of work"])
def test_what_is_no_date(query):
    assert named_periods(query, WEDNESDAY) == ([], query)


@pytest.mark.parametrize(
    "secret",
    [
        "AKIA" + "B" * 16,
        "ghp_" + "a1" * 18,
        "sk-ant-api03-" + "Ab3" * 12,
        "xoxb-" + "12-ab" * 5,
        "eyJ" + "a" * 12 + ".eyJ" + "b" * 12 + "." + "c" * 12,
        "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\nMIIEow\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN PRIVATE KEY-----\n" + "Qw9" * 20,
    ],
)
def test_credentials_are_masked(secret):
    assert mask(f"before {secret} after")[0] == "before [masked] after"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("redis://:p@ss@cache:6379/0", "redis://:[masked]@cache:6379/0"),
        ("DB_PASSWORD=hunter2hunter2", "DB_PASSWORD=[masked]"),
        ("password=summer.Fun_2024", "password=[masked]"),
        ("token: hvs.CAESIJ_9X2-aB8kLmN0pQrStUv", "token: [masked]"),
        ("password=Xk29fj/Qp7zr.ab", "password=[masked]"),
        ("postgres://admin:2024#Secret@db:5432/x", "postgres://admin:[masked]@db:5432/x"),
        ("password=Ab3$xyzLMN99", "password=[masked]"),
        ('PASSWORD="S3cr3t(pass)word"', 'PASSWORD="[masked]"'),
        ("DB_PASSWORD=correcthorsebattery", "DB_PASSWORD=[masked]"),
        ("postgres://app:pa/ss123@db/x", "postgres://app:[masked]@db/x"),
        ('{"api_key": "abcd1234efgh"}', '{"api_key": "[masked]"}'),
        ("Authorization: Bearer abcdef0123456789abcd", "Authorization: Bearer [masked]"),
    ],
)
def test_the_label_of_a_credential_stays(text, masked):
    assert mask(text)[0] == masked
    assert mask(masked) == (masked, set())


@pytest.mark.parametrize(
    "text",
    [
        "commit " + "3f2a9c1d" * 5,
        "id 550e8400-e29b-41d4-a716-446655440000",
        "http://localhost:8080/users/@me",
        "postgres://app:${DB_PASSWORD}@db/app",
        "api_key = settings.S3_API_KEY, token: src/auth/oauth2.py, DB_PASSWORD=$DB_PASSWORD_2",
        "docker://node:20@sha256:3f2a9c1d http://localhost:3000?email=a@b.com",
        "file://C:/Users/me/node_modules/react@18.2.0/index.js http://[::1]:8080/u/bob@example.com/x",
        "connect(PASSWORD=db_password,HOST=h) EMPTY_PASSWORD=false&&make JWT_SECRET=/run/secrets/jwt",
        "the task-runner-for-background-jobs-2 service",
        "password: required, token = sha256digest(value)",
    ],
)
def test_hashes_ids_and_prose_are_left_alone(text):
    assert mask(text) == (text, set())


@given(st.lists(st.sampled_from(["word ", "\n", ". ", "x" * 300, "缓存", "\n\n"]), max_size=200).map("".join))
def test_passages_cover_a_text(text):
    assert "".join(passages(text)) == text
    assert max(map(len, passages(text))) <= PASSAGE_CHARS


@given(st.lists(st.text(max_size=900), max_size=9), st.lists(st.text(max_size=400), max_size=2), st.integers(500, 3000))
def test_a_reply_never_passes_its_budget(blocks, notes, budget):
    assert len(Layout(UTC, budget).fit([block * 9 for block in blocks], notes)) <= budget


@given(st.text("ab \n.", max_size=60), st.text("ab \n.", max_size=60))
def test_a_diff_holds_both_texts(before, after):
    pieces = word_diff(before, after)
    assert "".join(text for tag, text in pieces if tag != "ins") == before
    assert "".join(text for tag, text in pieces if tag != "del") == after
