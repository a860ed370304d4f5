"""What runs of tests do to `tests failed`, `test time` and `failing tests`."""

import pytest

RED = ("pytest", "FAILED tests/test_a.py::test_b - boom\n3 failed, 400 passed in 90s", 1)
GREEN = ("pytest", "403 passed in 80s", 0)
CARGO_STOPPED = "test result: FAILED. {} passed; 1 failed\nerror: test failed, to rerun pass `--lib`"
JEST_NOT_LOADED = "Test Suites: 1 failed, 2 passed, 3 total\nTests:       400 passed, 400 total"
VITEST_NOT_LOADED = " Test Files  1 failed | 2 passed (3)\n      Tests  400 passed (400)"


def values_after(agent, *runs):
    for command, text, exit_status in runs:
        agent.extract_observations(text=text, command=command, exit_status=exit_status)
    return {one["name"]: one["value"] for one in agent.get_entity_history()["matches"]}


def test_a_first_clean_run_says_that_nothing_fails(agent):
    assert values_after(agent, GREEN) == {"tests failed": "0", "tests passed": "403", "test time": "80"}


def test_failing_tests_are_named_until_a_clean_run(agent):
    assert values_after(agent, RED)["failing tests"] == "tests/test_a.py::test_b"
    assert values_after(agent, GREEN)["failing tests"] == "none"


@pytest.mark.parametrize(
    "run",
    [
        ("pytest tests/test_a.py", "1 failed in 1s", 1),
        ("pytest -k 'not slow'", "401 passed, 2 deselected in 1s", 0),
        ("pytest", "12 passed in 1s", 0),
        ("pytest", "403 passed in 1s", 1),
        ("pytest -x", "!!!!! stopping after 1 failures !!!!!\n1 failed, 300 passed in 1s", 1),
        ("npm test | tail", "Tests: 403 passed, 403 total\nnpm error Lifecycle script `test` failed", 0),
        ("go test ./... | head -1", "ok  \texample.test/shop\t0.2s", 0),
        ("cd cart && go test", "ok  \texample.test/shop/cart\t0.2s", 0),
        ("cd cart && go test ./...", "ok  \texample.test/shop/cart\t0.2s", 0),
        ("rspec --fail-fast", "300 examples, 1 failure", 1),
        ("cargo test", CARGO_STOPPED.format(300), 101),
        ("", "1 failed in 1s", None),
        ("", "400 passed in 1s", None),
        ("", "Ran 0 tests in 0.000s\n\nOK", None),
    ],
    ids=lambda run: f"{run[0]} {run[1][:20]}",
)
def test_a_run_that_is_no_verdict_changes_nothing(agent, run):
    before = values_after(agent, RED)
    assert values_after(agent, run) == before


@pytest.mark.parametrize(
    ("runs", "failed"),
    [
        ([RED, ("", "400 passed, 3 skipped in 9s", None)], "0"),
        ([RED, ("pytest", "398 passed in 9s", 0)], "0"),
        ([RED, ("go test ./... | tail -5", "ok  \texample.test/shop\t(cached)", 0)], "0"),
        ([RED, ("cargo test", CARGO_STOPPED.format(402), 101)], "1"),
        ([RED, ("cargo test --no-fail-fast", CARGO_STOPPED.format(390), 101)], "1"),
        ([RED, ("./gradlew test", "BUILD SUCCESSFUL in 2s", 0)], "0"),
        ([("", "3 tests failed", None), ("", "All 43 tests pass now", None)], "0"),
        ([GREEN, ("npx jest", JEST_NOT_LOADED, None)], "1"),
        ([GREEN, ("npx vitest run", VITEST_NOT_LOADED, None)], "1"),
        ([GREEN, ("pytest", "!!!! Interrupted: 1 error during collection !!!!\n1 error in 0.05s", 2)], "1"),
        ([GREEN, ("tox", "1 failed, 402 passed in 9s\n403 passed in 9s", 1)], "1"),
        ([GREEN, ("pytest tests/test_a.py", "1 failed in 1s", 1)], "0"),
    ],
)
def test_the_count_of_failures(agent, runs, failed):
    assert values_after(agent, *runs)["tests failed"] == failed


def test_a_partial_run_stands_in_until_there_is_a_whole_one(agent):
    assert values_after(agent, ("pytest a.py", "2 passed in 1s", 0)) == {"tests passed": "2"}
    assert values_after(agent, ("pytest b.py", "1 failed, 2 passed in 1s", 1))["tests failed"] == "1"


def test_the_reply_says_why_nothing_was_recorded(agent):
    values_after(agent, GREEN)
    assert "partial" in agent.extract_observations(text="1 passed in 1s", command="pytest -k cart")["notes"][0]


def test_a_partial_run_clears_no_premise(agent):
    values_after(agent, RED)
    decision = agent.save("Run the suite before each commit", assumes="test time < 60 s")
    values_after(agent, ("pytest tests/test_a.py", "1 passed in 0.1s", 0))
    assert agent.get_context(snapshot_id=decision)["needs_review"]
