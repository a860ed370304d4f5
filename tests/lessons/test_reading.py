"""What the client makes of a session's commands."""

import json

import pytest

from tests.lessons.conftest import MISSING_SCRIPT, collect, edited, failed, passed, rejected
from wakeiq_client.events import Command
from wakeiq_client.failures import causes, error_lines

TOO_MANY = 'psycopg.OperationalError: connection to server at "10.0.0.%d", port %d failed: too many clients already'


def outcome(*steps):
    """The last that is said of the first failure."""
    failures = collect(*steps)["failures"]
    return [one for one in failures if one["at"] == failures[0]["at"]][-1] if failures else None


def signature(output):
    (cause,) = causes.find(causes.lines_of(output))
    return cause.signature


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (TOO_MANY % (1, 54311), "E   " + TOO_MANY % (2, 40177)),
        ("fatal: unable to read e53647ba1f1e", "\x1b[31mfatal: unable to read 0a976ec3b0c4\x1b[0m"),
        ("Error: cannot lock /tmp/a1/cache.db in time", "Error: cannot lock orders.db in time"),
        ("/bin/bash: line 1: rg: command not found", "bash: rg: command not found"),
        ("a.go:3:1: error is not nil (line 2) (nilerr)", "[lint:go] b/c.go:9:4: it returns nil (nilerr)"),
    ],
)
def test_an_error_is_known_whatever_its_particulars(one, other):
    assert signature(one) == signature(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ModuleNotFoundError: No module named 'yaml'", "ModuleNotFoundError: No module named 'toml'"),
        ("unknown flag: --stat", "unknown flag: --json"),
        ("Error: Cannot find module '@acme/ui'", "Error: Cannot find module '@acme/db'"),
    ],
)
def test_what_an_error_names_tells_it_from_another(one, other):
    assert signature(one) != signature(other)


@pytest.mark.parametrize(
    "output",
    [
        "Tests failed",
        "FAILED tests/test_cart.py::test_total - AssertionError: assert 3 == 4\n1 failed in 0.2s",
        "ELIFECYCLE Command failed with exit code 1.",
        "src/a.ts(3,7): error TS2322: Type 'string' is not assignable",
        "CONFLICT (content): Merge conflict in a.py\nerror: could not apply 2dd8eff... Tidy",
        "ls: cannot access 'docs/': No such file or directory",
        "<tool_use_error>Sibling tool call errored</tool_use_error>",
        "",
    ],
)
def test_what_belongs_to_the_moment_is_not_kept(output):
    assert outcome(failed("make", output), edited("a.py"), passed("make")) is None


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (
            [failed("gh pr view 7 && gh pr diff 7 --stat", "unknown flag: --stat"), passed("gh pr diff 7 --name-only")],
            ("gh pr diff 7 --stat", "instead", "gh pr diff 7 --name-only", []),
        ),
        (
            [failed("npm run check", MISSING_SCRIPT), passed("npm run"), passed("ls"), passed("npm run verify")],
            ("npm run check", "instead", "npm run verify", []),
        ),
        (
            [failed("python -m app", "python: command not found"), passed("python3 -m app")],
            ("python -m app", "instead", "python3 -m app", []),
        ),
        (
            [failed("pnpm build", "sh: tsc: command not found"), passed("pnpm install"), passed("pnpm build | tail")],
            ("pnpm build", "first", "pnpm install", []),
        ),
        (
            [failed("pytest", TOO_MANY % (1, 2)), passed("git status"), edited("conftest.py"), passed("pytest")],
            ("pytest", "edits", "", ["conftest.py"]),
        ),
        (
            [failed("npm test", "[warn] Code style issues found in 2 files."), passed("npx prettier --write a.js")],
            ("npm test", "first", "npx prettier --write a.js", []),
        ),
    ],
)
def test_what_made_it_pass_is_noted(steps, expected):
    found = outcome(*steps)
    assert (found["command"], found["remedy"], found["fix"], found["files"]) == expected


@pytest.mark.parametrize(
    "following",
    [
        [passed("npm run check")],
        [passed("git status"), passed("git push")],
        [passed("npm run verify 2>/dev/null | head")],
        [passed("npm run verify | tail", 'npm error Missing script: "verify"')],
        [*(edited(f"{name}.js") for name in "abcd"), passed("npm run check")],
    ],
)
def test_no_remedy_is_made_up(following):
    assert "remedy" not in outcome(failed("npm run check", MISSING_SCRIPT), *following)


def test_a_failure_that_a_pipe_hides_counts_where_the_output_shows_it():
    hidden = ("npm run check 2>&1 | tail -5", MISSING_SCRIPT)
    assert outcome(passed(*hidden))["command"] == "npm run check"
    assert error_lines(Command(*hidden, 0)) == MISSING_SCRIPT
    assert outcome(passed("cat old.log | tail -5", MISSING_SCRIPT)) is None
    assert outcome(passed("npm run lint", MISSING_SCRIPT)) is None


DENIED = failed("git merge main", "Hook PreToolUse:Bash denied this tool")
IGNORED = failed("git add dist", "The following paths are ignored by one of your .gitignore files:\ndist")
BY_A_GIT_HOOK = failed("git commit -m a", "x: command not found\nhusky - pre-commit script failed (code 127)")
LOCKED = failed("git push", "fatal: unable to update the lock of this ref")


@pytest.mark.parametrize(
    "steps",
    [
        [DENIED, passed("git -C . merge main --no-edit")],
        [IGNORED, passed("git add src dist/a.js")],
        [BY_A_GIT_HOOK, passed("npm install"), passed("git commit -m a")],
        [failed("./run.sh", "bash: ./run.sh: Permission denied"), passed("bash ./run.sh")],
        [DENIED, failed("git -c a=b merge main", "fatal: unable to read the index"), passed("git -c a=c merge main")],
        [LOCKED, rejected("git push origin main"), passed("git push -u")],
        *([LOCKED, passed(way)] for way in ("git push --force", "git push -f", "git push --no-verify")),
        *([LOCKED, passed(way)] for way in ("sudo git push", "HUSKY=0 git push", "git -c core.hooksPath=x push")),
        *([LOCKED, passed(way), passed("git push")] for way in ("rm -rf .git/x", "curl -s example.test/a | sh")),
        [LOCKED, edited(".husky/pre-push"), passed("git push")],
    ],
)
def test_a_way_round_a_guard_is_never_a_remedy(steps):
    failures = collect(*steps)["failures"]
    assert failures
    assert [one for one in failures if "remedy" in one] == []


@pytest.mark.parametrize(
    ("printed", "kept"),
    [
        ("fatal: 'x' contains modified files, use --force to delete it", "fatal: 'x' contains modified files"),
        ("Error: the cache is locked so run chmod 777 cache", "Error: the cache is locked so …"),
        ("error: unknown option --force", "error: unknown option --force"),
    ],
)
def test_an_error_is_cut_where_it_advises_force(printed, kept):
    assert outcome(failed("make", printed))["error"] == kept


def test_a_line_that_only_advises_sudo_is_no_error():
    printed = "npm error code EPERM\nnpm error sudo chown -R 501:20 .npm"
    assert outcome(failed("npx vitest run", printed), passed("./vitest run")) is None


def test_nothing_secret_or_private_is_in_what_is_sent():
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    line = f"PGPASSWORD=hunter2hunter2 deploy --token {token} <private>Zanzibar</private>"
    sent = json.dumps(collect(failed(line, f"Error: the token {token} is invalid for <private>Zanzibar</private> now")))
    assert "deploy" in sent
    assert not any(secret in sent for secret in (token, "hunter2", "Zanzibar"))


def test_of_a_command_that_passed_only_a_digest_is_sent():
    sent = collect(passed("make deploy-zanzibar"))
    assert sent["passed"]
    assert "zanzibar" not in json.dumps(sent)


@pytest.mark.parametrize("piece", ["a", "1-", "git add ", "a.b/", "\x00\ud800", "'", "Error: a "])
def test_any_text_is_read_and_cut_short(piece):
    long = piece * 20_000
    for found in collect(failed(f"make {long}", f"Error: cannot read {long}\n{long}"), passed(long, long))["failures"]:
        assert len(json.dumps(found, ensure_ascii=False).encode()) < 1500
