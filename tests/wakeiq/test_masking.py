import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import masking as labelled
from wakeiq_client.masking import MASK, is_labelled_secret, mask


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
        "ghp_" + "a" * 36,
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
        ("line\\nghp_" + "a1" * 18, "line\\n[masked]"),
        ("\x1b[1mpassword\x1b[0m: maple2024", "\x1b[1mpassword\x1b[0m: [masked]"),
        ("curl -s \\\n -u ci:maple2024 \\\n url", "curl -s \\\n -u ci:[masked] \\\n url"),
        ("İİ password=ab%20cd1234&user=dana", "İİ password=[masked]&user=dana"),
        ("| user | password |\n|-|-|\n| dana7 | maple2024 |", "| user | password |\n|-|-|\n| dana7 | [masked] |"),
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


def test_few_of_the_tuning_secrets_are_missed():
    assert labelled.misses("tuning")[0] <= 0.02


def test_few_of_the_tuning_look_alikes_are_changed():
    assert len(labelled.wrongly_masked("tuning")) <= 2


@pytest.mark.parametrize(
    ("key", "value", "is_secret"),
    [
        ("DB_PASSWORD", "swordfish", True),
        ("clientSecret", "Wq7kLm29xTz4Rb", True),
        ("token", "per request", False),
        ("design_token", "color-blue-500", False),
        ("key", "3f2a9c1d" * 5, False),
        ("password", MASK, False),
        ("password", None, False),
    ],
)
def test_a_mappings_key_is_a_label(key, value, is_secret):
    assert is_labelled_secret(key, value) == is_secret


PIECES = ["password", "token", " is ", ": ", "=", '"', " ", "\n", "\\n", "%20", "İ", "|", "://", "@", "Wq7kLm29xTz4Rb"]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_all_but_the_secrets_is_kept_in_order(text):
    masked, kinds = mask(text)
    at = 0
    for kept in masked.split(MASK):
        at = text.index(kept, at) + len(kept)
    assert bool(kinds) == (masked != text)
